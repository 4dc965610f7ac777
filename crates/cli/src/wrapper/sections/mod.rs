//! Fortran's array sections in directives.
//!
//! Neither compiler tells its runtime a section's shape: gfortran passes one block that spans whole
//! columns, and flang one as long as the elements together. So the compiler gets a copy of the
//! source in which each update is preceded by a call that describes its sections to copresent.

mod clauses;
mod rewriting;

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use self::rewriting::{Dialect, rewritten};
use super::build::{Build, joined};
use super::choice::Compiler;
use super::directives::Form;
use super::line::{Input, Language};

/// The routine that carries a description. Without copresent it is a harmless question to libgomp.
pub const CARRIER: &str = "acc_is_present";

/// The copy to compile in place of `source`, unless no directive needs one.
pub fn described(build: &Build, source: &Input, compiler: Compiler) -> Result<Option<Input>> {
    let Some(text) = text_of(build, source, compiler)? else {
        return Ok(None);
    };
    let path = (build.new_folder()?).join(source.path.file_name().unwrap_or_default());
    fs::write(&path, text).with_context(|| format!("cannot write {}", path.display()))?;
    Ok(Some(Input {
        path,
        ..source.clone()
    }))
}

/// The text of that copy.
pub fn text_of(build: &Build, source: &Input, compiler: Compiler) -> Result<Option<Vec<u8>>> {
    let line = &build.line;
    let is_flang = compiler == Compiler::Llvm;
    let (openacc, openmp) = (
        !is_flang && line.has_openacc(),
        is_flang || line.has_openmp(),
    );
    if source.language != Some(Language::Fortran) || !source.path.is_file() || !(openacc || openmp)
    {
        return Ok(None);
    }
    let lengths = line.flags();
    let mut lengths = lengths.filter_map(|flag| flag.name.strip_prefix("-ffixed-line-length-"));
    let (form, columns) = match (source.is_fixed_form(line), lengths.next_back()) {
        (true, None) => (Form::Fixed, Some(72)),
        (true, Some(length)) => (Form::Fixed, length.parse().ok().filter(|&it| it != 0)),
        (false, _) => (Form::Free, None),
    };
    let dialect = Dialect {
        form,
        columns,
        openacc,
        openmp,
        flang_release: is_flang
            .then(|| build.llvm())
            .transpose()?
            .map(|llvm| llvm.major),
    };
    // flang runs in another folder.
    let name = match is_flang {
        true => std::path::absolute(&source.path)?,
        false => source.path.clone(),
    };
    let text = fs::read(&name).with_context(|| format!("cannot read {}", name.display()))?;
    Ok(rewritten(&text, &name.to_string_lossy(), dialect))
}

/// Has gfortran take the copy for a file in the folder of its source.
pub fn folder_flags(source: &Input, copy: &Input) -> [OsString; 2] {
    let [home, away] = [source, copy].map(|it| Path::new(".").join(&it.path).with_file_name(""));
    let mut renaming = joined("-ffile-prefix-map=", away);
    renaming.push(joined("=", &home));
    [joined("-I", home), renaming]
}
