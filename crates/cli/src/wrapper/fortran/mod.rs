//! Fortran across gfortran and flang.
//!
//! Both compile a moved file. gfortran gives the module files, the variables, and the list of what
//! other files may call. flang gives the procedures. A generated shim translates their calls, so
//! the one object that results is to the rest of the program what gfortran's would have been.

/// A regular expression that is compiled once.
macro_rules! regex {
    ($pattern:literal) => {{
        static REGEX: std::sync::LazyLock<regex_lite::Regex> =
            std::sync::LazyLock::new(|| regex_lite::Regex::new($pattern).unwrap());
        &*REGEX
    }};
}

mod data;
mod declarations;
mod flang;
mod hlfir;
mod modules;
mod names;
mod origin;
mod passing;
mod plan;
mod shim;
mod symbols;
mod types;
mod usage;

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};

use self::flang::Flang;
use self::plan::{Plan, Views};
use self::shim::Shim;
use self::symbols::Symbols;
use super::build::{Build, Unit, note};
use super::line::{Input, Language};

/// Compiles a moved source to `unit.object`, and writes gfortran's module and dependency files.
///
/// `flang_flags` have the offload flags and the translated ones, but no folder: `-I`, `-J` and
/// their like are in `build.line`.
pub fn compile(build: &Build, unit: &Unit, flang_flags: &[OsString]) -> Result<()> {
    let folder = build.new_folder()?;
    let [by_gfortran, by_flang] = ["gfortran.o", "flang.o"].map(|name| folder.join(name));
    if unit.object.is_file() && !build.show {
        fs::remove_file(&unit.object)?;
    }

    let mut gfortran = build.gcc(Language::Fortran)?;
    gfortran
        .args(build.line.compile_flags())
        .args(&unit.dependency_flags)
        .args(["-O0", "-g0", "-fno-lto", "-foffload=disable", "-fPIC"])
        .args(["-ffunction-sections", "-fdata-sections", "-c", "-o"])
        .arg(&by_gfortran);
    build.run(gfortran.args(unit.source.words()))?;

    let flang = Flang::new(build, unit.source, flang_flags, &folder)?;
    if build.show {
        return build.run(&mut flang.compilation(&by_flang)?);
    }
    origin::record(build, unit.source, true)?;
    let name = unit.source.path.display();
    let listings = flang.listings().with_context(|| name.to_string())?;
    build.run(&mut flang.compilation(&by_flang)?)?;

    let mut views = Views {
        unit: &hlfir::Unit::parse(&listings.hlfir)?,
        declarations: &declarations::read(&listings.source),
        flang: Symbols::read(&by_flang)?,
        gfortran: Symbols::read(&by_gfortran)?,
        underscoring: build.line.choice("-funderscoring", "-fno-underscoring") != Some(false),
    };
    let release = build.llvm()?.major;
    let mut plan = Plan::new(&views);
    if plan.undescribed_type(&views.flang).is_some() {
        flang.describe_types(&listings.hlfir, &by_flang)?;
        views.flang = Symbols::read(&by_flang)?;
        plan = Plan::new(&views);
    }
    if let Some(mangled) = plan.undescribed_type(&views.flang) {
        bail!(
            "{name}: flang does not describe the type `{}`, so arrays of it cannot cross. Name \
             the type in a `use` statement",
            names::as_written(mangled)
        );
    }
    plan.refusals
        .extend(usage::refusals(&plan, &views, release));
    if let Some(other) = flang.hlfir_as_gfortran_reads_it()? {
        plan.compare(&views, &hlfir::Unit::parse(&other)?);
    }
    if let Some(last) = plan.refusals.pop_last() {
        for refusal in &plan.refusals {
            note("error", &format!("{name}: {refusal}"));
        }
        bail!("{name}: {last}");
    }

    let mut shim = Shim::new(&plan, &views.flang, release);
    for symbol in &plan.constants {
        let bytes = flang.constant(symbol).with_context(|| name.to_string())?;
        shim.add_constant(symbol, &bytes);
    }
    let mut parts = vec![by_flang.clone()];
    let renames = shim
        .renames
        .iter()
        .map(|(old, new)| format!("--redefine-sym={old}={new}"));
    // gfortran's code counts on the alignment that gfortran gives to a variable.
    let yielded = flagged("--weaken-symbol=", &plan.from_gfortran);
    build.run(
        Command::new("objcopy")
            .args(renames)
            .args(yielded)
            .arg(&by_flang),
    )?;
    parts.extend(compile_shim(build, &shim, &folder)?);
    parts.extend(gfortran_part(build, &plan, &by_gfortran)?);

    let whole = folder.join("whole.o");
    build.run(
        Command::new("ld")
            .arg("-r")
            .args(parts)
            .arg("-o")
            .arg(&whole),
    )?;
    let locals = flagged("--localize-symbol=", &shim.locals);
    build.run(
        Command::new("objcopy")
            .args(locals)
            .arg(whole)
            .arg(&unit.object),
    )
}

fn flagged<'a>(flag: &'a str, symbols: &'a [String]) -> impl Iterator<Item = String> + 'a {
    symbols.iter().map(move |symbol| format!("{flag}{symbol}"))
}

fn compile_shim(build: &Build, shim: &Shim, folder: &Path) -> Result<Option<PathBuf>> {
    let Some(text) = shim.source() else {
        return Ok(None);
    };
    let [source, object] = ["copresent-shim.c", "shim.o"].map(|name| folder.join(name));
    fs::write(&source, text)?;
    let mut gcc = build.gcc(Language::C)?;
    gcc.args(["-std=gnu11", "-O1", "-fPIC", "-w", "-c", "-o"]);
    build.run(gcc.arg(&object).arg(source))?;
    Ok(Some(object))
}

/// Cuts gfortran's object down to its variables and the tables of its types.
fn gfortran_part(build: &Build, plan: &Plan, object: &Path) -> Result<Option<PathBuf>> {
    if plan.from_gfortran.is_empty() {
        return Ok(None);
    }
    // A table may name a procedure, and must then reach flang's.
    let ours = plan.procedures.iter().filter(|it| it.is_ours);
    let yielded = ours.map(|it| format!("--weaken-symbol={}", it.gfortran));
    build.run(Command::new("objcopy").args(yielded).arg(object))?;
    let part = object.with_file_name("variables.o");
    let mut linker = Command::new("ld");
    linker
        .args(["-r", "--gc-sections"])
        .args(flagged("--undefined=", &plan.from_gfortran));
    build.run(linker.arg(object).arg("-o").arg(&part))?;
    // The code that was cut leaves its references behind.
    build.run(Command::new("objcopy").arg("--strip-unneeded").arg(&part))?;
    Ok(Some(part))
}

/// Called after gfortran has compiled, or checked, a source that is not moved.
pub fn after_gfortran(build: &Build, source: &Input) -> Result<()> {
    origin::record(build, source, false)
}
