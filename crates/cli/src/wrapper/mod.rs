//! `copresent fc`, `cc` and `c++`: GCC's command line, with LLVM for OpenMP's target directives.

mod build;
mod choice;
mod compile;
mod device_part;
mod directives;
mod faults;
mod fortran;
mod line;
mod link;
mod response_files;
mod sections;
mod translate;
mod whole;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
use copresent_setup::warn_of_unknown_variables;

use self::build::{Build, Failed, INSIDE};
use self::choice::Compiler;
pub use self::line::Language;
use self::line::{Argument, CommandLine, Input, Stage};
use crate::toolchain::{Target, gcc};

/// As a compiler's.
pub const FAILED: u8 = 1;

/// The wrapper that the process's arguments call, and the words for it. They are GCC's, `--help`
/// and `--version` included, so our own parser never sees them.
pub fn called() -> Option<(Language, Vec<OsString>)> {
    let mut words = std::env::args_os();
    let program = words.next()?;
    let program = Path::new(&program).file_name()?.to_str()?;
    let name = match program.strip_prefix("copresent-") {
        Some("device-cc") => {
            return Some((
                Language::C,
                [whole::FLAG.into()].into_iter().chain(words).collect(),
            ));
        }
        Some("fc" | "gfortran") => "fc".into(),
        Some(name @ ("cc" | "c++")) => name.into(),
        _ => words.next()?,
    };
    let language = match name.to_str()? {
        "fc" => Language::Fortran,
        "cc" => Language::C,
        "c++" => Language::Cxx,
        _ => return None,
    };
    Some((language, words.collect()))
}

pub fn run(driver: Language, words: Vec<OsString>) -> Result<ExitCode> {
    wrap(driver, words)
        .map(|()| ExitCode::SUCCESS)
        .or_else(|error| {
            let Failed(status) = error.downcast()?;
            Ok(ExitCode::from(
                status.code().map_or(FAILED, |code| code as u8),
            ))
        })
}

fn wrap(driver: Language, mut words: Vec<OsString>) -> Result<()> {
    if let Ok(setting) = std::env::var(INSIDE) {
        bail!("the wrapper has called itself; set {setting} to GCC's own driver");
    }
    warn_of_unknown_variables();
    let show = words.extract_if(.., |word| word == "--show").count() > 0;
    if words.extract_if(.., |word| word == whole::FLAG).count() > 0 {
        ensure!(
            driver == Language::C,
            "{} is only for C; use copresent cc",
            whole::FLAG
        );
        return whole::build(words, show);
    }
    // fpm's way to name the modules' folder, for a compiler whose name it does not know.
    for word in words.iter_mut().filter(|word| *word == "-module") {
        *word = "-J".into();
    }
    let mut line = CommandLine::parse(&words, driver)?;
    let added = offload_flags(&line)?;
    words.extend(added.iter().map(OsString::from));
    added.iter().for_each(|flag| line.add(flag));

    let build = Build::new(line, driver, show);
    let line = &build.line;
    let compilers = line
        .inputs()
        .map(|input| choice::compiler_of(&build, input));
    let compilers = compilers.collect::<Result<Vec<_>>>()?;
    let has_source = line.inputs().any(|input| input.language.is_some());
    let is_described = |input| !matches!(sections::text_of(&build, input, Compiler::Gcc), Ok(None));
    let one_by_one = compilers.contains(&Compiler::Llvm)
        || (matches!(line.stage(), Stage::Object | Stage::Link)
            && (compilers.contains(&Compiler::Both) || line.inputs().any(is_described)))
        || (has_source && faults::has_both_models_for_gpu(line));
    if line.stage() == Stage::Link && (one_by_one || link::takes_llvm_objects(line)) {
        return compile_and_link(&build, &compilers);
    } else if !one_by_one {
        return leave_to_gcc(&build, &words);
    }

    line.check_output()?;
    for (source, compiler) in line.inputs().zip(compilers) {
        match line.stage() {
            Stage::Object => drop(compile::compile(&build, source, compiler)?),
            Stage::Assembly => bail!("-S cannot hold the kernels that LLVM compiles; use -c"),
            _ => compile::examine(&build, source, compiler)?,
        }
        if line.stage() == Stage::CheckSyntax {
            compile::after_gcc(&build, source)?;
        }
    }
    Ok(())
}

/// GCC's kernels are for the same device as LLVM's, unless the user's flags say otherwise.
fn offload_flags(line: &CommandLine) -> Result<Vec<String>> {
    let requested = Target::requested()?;
    let has_own = line.flags().any(|flag| flag.name.starts_with("-foffload="));
    if has_own || !(line.has_openacc() || line.has_openmp()) || line.inputs().next().is_none() {
        return Ok(Vec::new());
    }
    let device = requested.map_or_else(crate::device::automatic, Target::kind);
    let mut flags = gcc::compile_flags(device, requested);
    if line.stage() == Stage::Link {
        let is_fixed = ["-shared", "-pie", "-r"].iter().any(|flag| line.has(flag));
        flags.extend(gcc::link_flags(device, !is_fixed));
    }
    Ok(flags)
}

fn leave_to_gcc(build: &Build, words: &[OsString]) -> Result<()> {
    build.run(build.gcc(build.driver)?.args(words))?;
    let mut sources = build.line.inputs();
    sources.try_for_each(|source| compile::after_gcc(build, source))
}

/// Compiles the sources in their order, in which each module comes before its users.
fn compile_and_link(build: &Build, compilers: &[Compiler]) -> Result<()> {
    let mut line = build.line.clone();
    let inputs = (line.arguments.iter_mut()).filter_map(|argument| match argument {
        Argument::Input(input) => Some(input),
        Argument::Flag(_) => None,
    });
    let mut moved = Vec::new();
    for (input, &compiler) in inputs
        .zip(compilers)
        .filter(|(input, _)| input.language.is_some())
    {
        let object = compile::compile(build, input, compiler)?;
        if compiler == Compiler::Llvm {
            moved.push((object.clone(), input.language));
        }
        *input = Input::object(object);
    }
    link::link(build, line, &moved)
}
