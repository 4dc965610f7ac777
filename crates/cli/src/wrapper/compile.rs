//! Compiles one source to one object, with either compiler.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::build::{Build, Unit};

use super::line::{CommandLine, Input, Language, Stage};
use super::{faults, fortran, translate};
use crate::toolchain::Compiler;

/// Returns the object, which for a command that links is a temporary one.
pub fn compile(build: &Build, source: &Input, compiler: Compiler) -> Result<PathBuf> {
    let line = &build.line;
    let own_name = Path::new(source.path.file_name().unwrap_or_default()).with_extension("o");
    let named = line.output().unwrap_or(&own_name);
    let unit = Unit {
        source,
        object: match line.stage() {
            Stage::Link => build.new_folder()?.join(&own_name),
            _ => named.to_owned(),
        },
        dependency_flags: dependency_flags(line, named),
    };
    let is_fortran = source.language == Some(Language::Fortran);
    let mut command = match compiler {
        Compiler::Llvm if is_fortran => {
            let flags = [
                build.llvm()?.offload_flags(),
                translate::flags(build, source)?,
            ]
            .concat();
            faults::with_flang(build, flags, |flags| fortran::compile(build, &unit, flags))?;
            return Ok(unit.object);
        }
        Compiler::Llvm => clang(build, source, build.llvm()?.clang_flags())?,
        Compiler::Gcc => {
            let mut gcc = build.gcc(build.driver)?;
            gcc.args(line.compile_flags()).args(source.words());
            if faults::must_lose_openmp(build, source) {
                gcc.arg("-fno-openmp");
            }
            gcc
        }
    };
    command.args(&unit.dependency_flags).args(["-c", "-o"]);
    build.run(command.arg(&unit.object))?;
    if is_fortran && !build.show {
        fortran::after_gfortran(build, source)?;
    }
    Ok(unit.object)
}

/// `-E`, `-M` or `-fsyntax-only` of one source. Only clang sees the headers that clang will use.
pub fn examine(build: &Build, source: &Input, compiler: Compiler) -> Result<()> {
    let mut command = if compiler == Compiler::Llvm && source.language != Some(Language::Fortran) {
        let flags = [vec!["-fopenmp".into()], build.llvm()?.header_flags()];
        clang(build, source, flags.concat())?
    } else {
        let mut gcc = build.gcc(build.driver)?;
        gcc.args(build.line.compile_flags()).args(source.words());
        gcc
    };
    let flags = build.line.flags();
    let results = flags.filter(|flag| flag.names_a_result() || flag.is_for_dependencies());
    build.run(command.args(results.flat_map(|flag| &flag.words)))
}

fn clang(build: &Build, source: &Input, offload_flags: Vec<OsString>) -> Result<Command> {
    let mut clang = build.llvm()?.clang()?;
    clang
        .args(offload_flags)
        .args(translate::flags(build, source)?);
    // For openacc.h and quadmath.h. LLVM's own headers come first.
    clang.arg("-idirafter").arg(build.gcc_file("include")?);
    if source.language == Some(Language::Cxx) && source.suffix() == "c" {
        clang.args(["-x", "c++"]);
    }
    clang.args(source.words());
    Ok(clang)
}

/// GCC names the file and its target after `output`, whatever the step at hand writes.
fn dependency_flags(line: &CommandLine, output: &Path) -> Vec<OsString> {
    let flags = line.flags().filter(|flag| flag.is_for_dependencies());
    let mut words: Vec<_> = flags.flat_map(|flag| flag.words.clone()).collect();
    if line.has("-MD") || line.has("-MMD") {
        if !line.has("-MF") {
            words.extend(["-MF".into(), output.with_extension("d").into()]);
        }
        if !line.has("-MT") && !line.has("-MQ") {
            words.extend(["-MQ".into(), output.into()]);
        }
    }
    words
}
