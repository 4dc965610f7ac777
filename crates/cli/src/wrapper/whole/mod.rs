//! `copresent cc --whole-program`: a C program whose `main` runs on the device.
//!
//! Its objects hold LLVM bitcode for the host, so they have the host's headers and layouts, and serve
//! either device. Only the link makes code for one.

mod gpu;
mod link;
mod loose_calls;
mod module;
mod rings;

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, bail, ensure};

use super::build::Build;
use super::line::{Argument, CommandLine, Input, Language, Stage};
use super::translate;
use crate::install::Installation;

pub const FLAG: &str = "--whole-program";

/// For the program and the device's library alike. A GPU has no type longer than `double`.
#[rustfmt::skip]
const DEVICE_FLAGS: &[&str] = &[
    "-flto", "-Xclang", "-mlong-double-64", "-fno-stack-protector", "-fno-vectorize",
    "-fno-slp-vectorize", "-U_FORTIFY_SOURCE", "-U__MMX__", "-U__SSE__", "-U__SSE2__",
    "-U__ARM_NEON",
    // The C library's inline functions look inside streams, which are the host's.
    "-D__NO_INLINE__", "-Wno-macro-redefined",
];

fn source_file(name: &str) -> Result<std::path::PathBuf> {
    Installation::find()?.shared_file(&format!("whole-program/{name}"))
}

fn clang_for_device(build: &Build, flags: impl IntoIterator<Item = OsString>) -> Result<Command> {
    let mut clang = build.llvm()?.clang()?;
    clang
        .arg("-ffp-contract=off")
        .args(flags)
        .args(DEVICE_FLAGS);
    clang.arg("-include").arg(source_file("program.h")?);
    Ok(clang)
}

/// The command for a source, without its stage and its output.
fn compiler(build: &Build, source: &Input) -> Result<Command> {
    let is_c = source.language == Some(Language::C)
        || (source.language.is_none() && build.line.stage() == Stage::Preprocess);
    ensure!(
        is_c,
        "{} is not C, which is all that {FLAG} compiles",
        source.path.display()
    );
    let is_portable = |flag: &OsString| !flag.as_encoded_bytes().starts_with(b"-m");
    let flags = translate::flags(build, source)?
        .into_iter()
        .filter(is_portable);
    let mut clang = clang_for_device(build, flags)?;
    // Otherwise `sin` and its like become instructions that a GPU lacks.
    clang.args([
        "-fmath-errno",
        "-Wno-error=return-type",
        "-Wno-error=return-mismatch",
    ]);
    if build.line.has_openmp() {
        clang
            .args(["-fopenmp", "-fnoopenmp-use-tls"])
            .args(build.llvm()?.header_flags());
    }
    // With host code around the bitcode, any `ar` can index the object.
    clang.args(["-ffat-lto-objects"]).args(source.words());
    Ok(clang)
}

fn is_source(input: &Input) -> bool {
    input.language.is_some() || matches!(input.suffix(), "s" | "S")
}

pub fn build(mut words: Vec<OsString>, show: bool) -> Result<()> {
    // CMake takes us for clang.
    (words.iter_mut().filter(|word| *word == "-fopenmp=libomp"))
        .for_each(|word| *word = "-fopenmp".into());
    // Our link always sees the whole program.
    words.retain(|word| !word.as_encoded_bytes().starts_with(b"-flto"));
    let build = Build::new(CommandLine::parse(&words, Language::C)?, Language::C, show);
    let line = &build.line;
    if line.inputs().next().is_none() {
        return build.run(build.llvm()?.clang()?.args(words));
    } else if let Some(flag) = ["-shared", "-r", "-fopenacc"]
        .into_iter()
        .find(|it| line.has(it))
    {
        bail!("{FLAG} cannot be used with {flag}");
    } else if line.stage() == Stage::Link {
        return compile_and_link(&build);
    }
    line.check_output()?;
    let results = line
        .flags()
        .filter(|flag| flag.names_a_result() || flag.is_for_dependencies());
    let results: Vec<_> = results.flat_map(|flag| &flag.words).collect();
    line.inputs()
        .try_for_each(|source| build.run(compiler(&build, source)?.args(&results)))
}

fn compile_and_link(build: &Build) -> Result<()> {
    let mut line = build.line.clone();
    for argument in &mut line.arguments {
        if let Argument::Input(source) = argument
            && is_source(source)
        {
            let object = build.new_folder()?.join(source.object_name());
            build.run(compiler(build, source)?.args(["-c", "-o"]).arg(&object))?;
            *source = Input::object(object);
        }
    }
    link::link(build, &line, line.output().unwrap_or(Path::new("a.out")))
}
