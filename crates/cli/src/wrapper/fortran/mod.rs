//! Fortran across gfortran and flang.

use std::ffi::OsString;
use std::path::{PathBuf, absolute};

use anyhow::Result;

use super::build::{Build, Unit, joined};
use super::line::{Input, Language};

/// Compiles a moved source to `unit.object`, and writes gfortran's module and dependency files.
///
/// `flang_flags` have the offload flags and the translated ones, but no folder: `-I`, `-J` and
/// their like are in `build.line`.
pub fn compile(build: &Build, unit: &Unit, flang_flags: &[OsString]) -> Result<()> {
    let mut gfortran = build.gcc(Language::Fortran)?;
    gfortran
        .args(build.line.compile_flags())
        .args(&unit.dependency_flags);
    build.run(gfortran.arg("-fsyntax-only").args(unit.source.words()))?;

    // flang reads the working directory's modules first, and those are gfortran's.
    let mut flang = build.llvm()?.flang()?;
    flang.current_dir(build.new_folder()?).args(flang_flags);
    for folder in build.line.values("-I") {
        flang.arg(joined("-I", absolute(folder)?));
    }
    flang.arg("-c").arg(absolute(&unit.source.path)?);
    build.run(flang.arg("-o").arg(absolute(&unit.object)?))
}

/// Called after gfortran has compiled, or checked, a source that is not moved.
pub fn after_gfortran(_build: &Build, _source: &Input) -> Result<()> {
    Ok(())
}

/// Called at a link that takes in these objects of LLVM's, before they are linked into one. It may
/// add to them or replace them. Returns more words for GCC's link, which go before the user's.
pub fn link(_build: &Build, _llvm_objects: &mut Vec<PathBuf>) -> Result<Vec<OsString>> {
    Ok(Vec::new())
}
