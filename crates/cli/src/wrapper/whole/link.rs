//! Joins a whole program's objects, the device's library and the loader.

use std::ffi::OsString;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use object::{Object, ReadCache};

use super::module::Module;
use super::{FLAG, clang_for_device, gpu, rings, source_file};
use crate::install::{Installation, LIBRARY};
use crate::toolchain::{Target, joined};
use crate::wrapper::build::{Build, note};
use crate::wrapper::line::{Argument, CommandLine, Flag};

/// The device's library stands for these.
const BUILT_IN: [&str; 9] = [
    "c", "m", "rt", "dl", "pthread", "gomp", "omp", "atomic", "gcc",
];

/// Whether it says which objects make the program, rather than how the loader is linked.
fn chooses_objects(flag: &Flag) -> bool {
    matches!(&*flag.name, "-L" | "-l" | "-u")
        || (flag.name.starts_with("-Wl,")
            && ["-group", "whole-archive"]
                .iter()
                .any(|it| flag.name.contains(it)))
}

fn require_bitcode(path: &Path) -> Result<()> {
    let file = File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
    let contents = ReadCache::new(file);
    let is_native =
        object::File::parse(&contents).is_ok_and(|it| it.section_by_name(".llvm.lto").is_none());
    ensure!(
        !is_native,
        "{} is code for the host; compile its sources with {FLAG}, as objects or a static library",
        path.display()
    );
    Ok(())
}

fn objects(build: &Build, line: &CommandLine) -> Result<Vec<OsString>> {
    let mut words = Vec::new();
    for argument in &line.arguments {
        match argument {
            Argument::Input(input) if !build.show => require_bitcode(&input.path)?,
            Argument::Flag(flag) if !chooses_objects(flag) => continue,
            Argument::Flag(Flag {
                name,
                value: Some(value),
                ..
            }) if name == "-l" && BUILT_IN.iter().any(|it| value == it) => continue,
            _ => {}
        }
        words.extend(argument.words());
    }
    Ok(words)
}

/// A file in the scratch folder for each step, which `--show` does not make.
pub struct Steps<'a>(pub &'a Build);

impl Steps<'_> {
    pub fn clang(&self) -> Result<Command> {
        let mut clang = self.0.llvm()?.clang()?;
        // A crash is a refusal here, and not a bug to report.
        clang.args(["-fno-crash-diagnostics", "-Wno-override-module"]);
        Ok(clang)
    }

    pub fn make(&self, name: &str, command: &mut Command) -> Result<PathBuf> {
        let path = self.0.scratch()?.join(name);
        self.0.run(command.arg("-o").arg(&path)).map(|()| path)
    }

    pub fn write(&self, name: &str, module: &Module) -> Result<PathBuf> {
        let path = self.0.scratch()?.join(name);
        std::fs::write(&path, module.text())
            .map(|()| path)
            .context("cannot write a temporary file")
    }

    /// Runs clang's optimiser, if any of the flags asks for it.
    pub fn read(&self, name: &str, path: &Path, flags: &[OsString]) -> Result<Module> {
        let text = self.make(
            name,
            self.clang()?
                .args(["-S", "-emit-llvm", "-x", "ir"])
                .args(flags)
                .arg(path),
        )?;
        Ok(Module::new(if self.0.show {
            String::new()
        } else {
            std::fs::read_to_string(text)?
        }))
    }

    /// The system's linker chooses among the archives' members, and stops before any code is made.
    fn join(&self, name: &str, words: &[OsString]) -> Result<Module> {
        let flags = [
            "-flto",
            "-r",
            "-nostdlib",
            "-Wl,-plugin-opt=emit-llvm",
            "-Wl,-u,main",
        ];
        let joined = self.make(&format!("{name}.bc"), self.clang()?.args(flags).args(words))?;
        self.read(&format!("{name}.ll"), &joined, &[])
    }
}

fn define(name: &str, value: impl std::fmt::Display) -> OsString {
    format!("-D{name}={value}").into()
}

fn include_flag() -> Result<OsString> {
    Ok(joined(
        "-I",
        Installation::find()?.lib_dir.with_file_name("include"),
    ))
}

/// The program with all that it needs of the device's library, and whether it has parallel regions.
fn with_library(steps: &Steps, mut program: Module, is_for_gpu: bool) -> Result<(Module, bool)> {
    let has_openmp = program.needs("__kmpc_fork_call");
    let main = program.main().or(steps.0.show.then_some((0, true)));
    let (parameters, returns) = main.context("the program has no main")?;
    if let Some(name) = program.thread_local().filter(|_| has_openmp) {
        bail!(
            "'{name}' is _Thread_local, which the device's threads lack; use `#pragma omp threadprivate`"
        );
    }
    program.make_thread_locals_plain();
    rings::open(&mut program.0);
    let [constructors, destructors] = program.expose_constructors();
    let facts = [
        define("ON_GPU", u8::from(is_for_gpu)),
        define("HAS_OPENMP", u8::from(has_openmp)),
        define("MAIN_PARAMETERS", parameters),
        define("MAIN_RETURNS", u8::from(returns)),
        define("CONSTRUCTORS", constructors),
        define("DESTRUCTORS", destructors),
        include_flag()?,
    ];
    // Most of it is unused, so it is optimised only after the link.
    let flags = "-c -O2 -Xclang -disable-llvm-passes -std=gnu17 -D_GNU_SOURCE -fno-builtin -fno-math-errno -Wall -Wextra";
    let mut clang = clang_for_device(steps.0, flags.split(' ').map(Into::into).chain(facts))?;
    let library = steps.make("library.o", clang.arg(source_file("library/all.c")?))?;
    let program = steps.write("prepared.ll", &program)?;
    let words = ["-Wl,-z,muldefs".into(), program.into(), library.into()];
    Ok((steps.join("whole", &words)?, has_openmp))
}

/// Optimises the program, and names what is still missing then.
pub fn optimise(
    steps: &Steps,
    whole: &Module,
    mut flags: Vec<OsString>,
    is_provided: impl Fn(&str) -> bool,
) -> Result<Module> {
    // These passes take the names of OpenMP's runtime for LLVM's own.
    flags.extend(
        [
            "-O2",
            "-fno-discard-value-names",
            "-mllvm",
            "-openmp-opt-disable",
        ]
        .map(Into::into),
    );
    let optimised = steps.read("optimised.ll", &steps.write("closed.ll", whole)?, &flags)?;
    let missing = optimised.missing().filter(|(name, _)| !is_provided(name));
    let mut is_whole = true;
    for (name, user) in missing {
        let place = user.map(|it| format!(" in '{it}'")).unwrap_or_default();
        note("error", &format!("undefined reference to '{name}'{place}"));
        is_whole = false;
    }
    ensure!(
        is_whole,
        "the program needs what neither it nor the device's C library has"
    );
    Ok(optimised)
}

pub fn link(build: &Build, line: &CommandLine, output: &Path) -> Result<()> {
    let (steps, target) = (Steps(build), build.llvm()?.target);
    let program = steps.join("program", &objects(build, line)?)?;
    let (mut whole, has_openmp) = with_library(&steps, program, target != Target::Cpu)?;

    let mut loader = steps.clang()?;
    loader
        .args(["-O1", "-Wall", "-Wextra", "-D_GNU_SOURCE"])
        .arg(include_flag()?);
    loader
        .arg(define("TARGET", format!("\"{target}\"")))
        .arg(define("HAS_OPENMP", u8::from(has_openmp)));
    loader
        .arg(source_file("loader.c")?)
        .arg(source_file("requests.c")?);
    if target == Target::Cpu {
        whole.close(&["copresent_run_main", "copresent_run_worker"]);
        let is_provided = |name: &str| {
            ["__nv_", "copresent_platform_"]
                .iter()
                .any(|it| name.starts_with(it))
        };
        let optimised = optimise(&steps, &whole, Vec::new(), is_provided)?;
        let flags = ["-c", "-O2", "-fPIE", "-Xclang", "-disable-llvm-passes"];
        let object = steps.make(
            "program.o",
            steps
                .clang()?
                .args(flags)
                .arg(steps.write("final.ll", &optimised)?),
        )?;
        loader.arg(source_file("cpu.c")?).arg(object);
    } else {
        let image = gpu::compile(&steps, whole, target)?;
        loader.arg(define(
            "HAS_UNKNOWN_DEPTH",
            u8::from(image.has_unknown_depth),
        ));
        loader
            .arg(joined("-I", build.scratch()?))
            .arg(source_file("gpu.c")?);
    }

    let installed = Installation::find()?;
    let is_for_loader = |flag: &&Flag| {
        flag.is_for_linker() && !chooses_objects(flag) && !flag.name.starts_with("-static")
    };
    loader.args(
        line.flags()
            .filter(is_for_loader)
            .flat_map(|flag| &flag.words),
    );
    loader
        .arg(installed.library(LIBRARY)?)
        .args(["-Xlinker", "-rpath", "-Xlinker"])
        .arg(&installed.lib_dir);
    build.run(loader.args(["-lm", "-pthread", "-o"]).arg(output))
}
