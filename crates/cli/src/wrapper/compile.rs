//! Compiles one source to one object, with either compiler.

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::build::{Build, Unit, note};
use super::choice::{self, Compiler};

use super::line::{CommandLine, Input, Language, Stage};
use super::{device_part, faults, fortran, sections, translate};

/// Returns the object, which for a command that links is a temporary one.
pub fn compile(build: &Build, source: &Input, compiler: Compiler) -> Result<PathBuf> {
    let line = &build.line;
    let own_name = source.object_name();
    let named = line.output().unwrap_or(&own_name);
    let unit = Unit {
        source,
        object: match line.stage() {
            Stage::Link => build.new_folder()?.join(&own_name),
            _ => named.to_owned(),
        },
        dependency_flags: dependency_flags(line, named),
    };
    match compiler {
        Compiler::Gcc => with_gcc(build, &unit)?,
        Compiler::Llvm => with_llvm(build, &unit)?,
        Compiler::Both => with_both(build, &unit)?,
    }
    Ok(unit.object)
}

fn with_gcc(build: &Build, unit: &Unit) -> Result<()> {
    let loses_openmp = faults::must_lose_openmp(build, unit.source);
    let gcc = |first_flags: &[OsString], source: &Input| -> Result<Command> {
        let mut gcc = build.gcc(build.driver)?;
        gcc.args(first_flags)
            .args(build.line.compile_flags())
            .args(source.words());
        if loses_openmp {
            gcc.arg("-fno-openmp");
        }
        gcc.args(["-c", "-o"]).arg(&unit.object);
        Ok(gcc)
    };
    let original = |flags: &[&str]| {
        build.run(
            gcc(&[], unit.source)?
                .args(&unit.dependency_flags)
                .args(flags),
        )
    };
    let Some(copy) = sections::described(build, unit.source, Compiler::Gcc)? else {
        original(&[])?;
        return after_gcc(build, unit.source);
    };
    // The user's own text gives the dependencies, and is held to the user's standard.
    original(&["-fsyntax-only", "-w"])?;
    let mut described = gcc(&sections::folder_flags(unit.source, &copy), &copy)?;
    let mut flags = build.line.flags();
    if flags.any(|flag| matches!(&*flag.name, "-std=f95" | "-std=f2003" | "-std=f2008")) {
        described.arg("-std=gnu");
    }
    match build.holding_messages(|| build.run(&mut described)) {
        (Ok(()), messages) => std::io::stderr().write_all(messages.as_bytes())?,
        (Err(_), messages) => {
            original(&[])?;
            let cause = messages.lines().find_map(|it| it.strip_prefix("Error: "));
            let text = format!(
                "{}: its updates of strided sections will move whole columns, since gfortran \
                 rejects their description: {}",
                unit.source.path.display(),
                cause.unwrap_or(&messages)
            );
            note("warning", &text);
        }
    }
    after_gcc(build, unit.source)
}

/// For each source that GCC has compiled or checked.
pub fn after_gcc(build: &Build, source: &Input) -> Result<()> {
    let has_compiled = !build.show && build.line.stage() != Stage::Preprocess;
    match has_compiled && source.language == Some(Language::Fortran) {
        true => fortran::after_gfortran(build, source),
        false => Ok(()),
    }
}

fn with_llvm(build: &Build, unit: &Unit) -> Result<()> {
    let llvm = build.llvm()?;
    if unit.source.language == Some(Language::Fortran) {
        let flags = [llvm.offload_flags(), translate::flags(build, unit.source)?].concat();
        return faults::with_flang(build, flags, |flags| fortran::compile(build, unit, flags));
    }
    let mut clang = clang(build, unit.source, llvm.clang_flags())?;
    build.run(
        clang
            .args(&unit.dependency_flags)
            .args(["-c", "-o"])
            .arg(&unit.object),
    )
}

/// GCC's object is whole without LLVM's part, which only a moved kernel will miss.
fn with_both(build: &Build, unit: &Unit) -> Result<()> {
    // GCC refuses a routine with both marks, unless it takes OpenMP's for a comment.
    let mut line = build.line.clone();
    if !choice::in_text(build, unit.source).found.openmp {
        line.add("-fno-openmp");
        if unit.source.language != Some(Language::Fortran) {
            line.add("-Wno-unknown-pragmas");
        }
    }
    let build = &Build::new(line, build.driver, build.show);
    let second = Unit {
        source: unit.source,
        object: build.new_folder()?.join("device.o"),
        dependency_flags: Vec::new(),
    };
    let part =
        with_llvm(build, &second).and_then(|()| device_part::keep_only(build, &second.object));
    with_gcc(build, unit)?;
    match part {
        Ok(()) => device_part::attach(build, &second.object, &unit.object)?,
        Err(why) => {
            let name = unit.source.path.display();
            note(
                "warning",
                &format!("{name} stays with GCC, and LLVM's kernels cannot use it: {why:#}"),
            );
        }
    }
    Ok(())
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
