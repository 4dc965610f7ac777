//! `copresent flags`: for rules of the user's own, in which LLVM's half is a shared library.

use std::ffi::OsString;
use std::io::Write;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use copresent_setup::warn_of_unknown_variables;

use crate::install::Installation;
use crate::toolchain::{Llvm, Target, gcc, joined, shell_line};

pub const FAILED: u8 = 1;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Driver {
    #[value(aliases = ["g++", "gfortran"])]
    Gcc,
    #[value(alias = "clang++")]
    Clang,
    #[value(alias = "flang-new")]
    Flang,
}

#[derive(clap::Args)]
pub struct Arguments {
    /// Whose flags to print, for COPRESENT_TARGET; gcc also serves g++ and gfortran
    compiler: Driver,

    /// Print the flags that link the program (gcc), or the library of kernels (clang, flang)
    #[arg(long)]
    link: bool,

    /// Print the C files that flang's kernels need in their library, for clang to compile
    #[arg(long, conflicts_with = "link")]
    support: bool,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    warn_of_unknown_variables();
    let target = Target::find()?;
    let words = if arguments.support {
        ensure!(
            arguments.compiler == Driver::Flang,
            "only flang needs --support"
        );
        let (names, tree) = (Llvm::find(target)?.flang_support(), Installation::find()?);
        let files = names.iter().map(|name| Ok(tree.shared_file(name)?.into()));
        files.collect::<Result<_>>()?
    } else if arguments.compiler == Driver::Gcc {
        gcc_flags(target, arguments.link)
    } else {
        llvm_flags(&Llvm::find(target)?, &arguments)?
    };
    writeln!(std::io::stdout(), "{}", shell_line(words))?;
    Ok(ExitCode::SUCCESS)
}

fn gcc_flags(target: Target, link: bool) -> Vec<OsString> {
    let mut flags = vec!["-fopenacc".to_owned()];
    flags.extend(gcc::compile_flags(target.kind(), Some(target)));
    if link {
        flags.extend(gcc::link_flags(target.kind(), true));
        flags.push(gcc::LIBGOMP_FIRST.into());
    }
    flags.into_iter().map(Into::into).collect()
}

fn llvm_flags(llvm: &Llvm, arguments: &Arguments) -> Result<Vec<OsString>> {
    let mut flags = match arguments.compiler {
        Driver::Clang => llvm.clang_flags(),
        _ => llvm.offload_flags(),
    };
    if arguments.link {
        // The RUNPATH serves this library alone, and its runtimes' own symbols stay inside it.
        flags.extend(["-shared", "-Wl,--exclude-libs,ALL,--enable-new-dtags"].map(Into::into));
        for folder in llvm.runtime_dirs()? {
            flags.extend([joined("-L", &folder), joined("-Wl,-rpath,", &folder)]);
        }
        flags.push("-lm".into());
    }
    Ok(flags)
}
