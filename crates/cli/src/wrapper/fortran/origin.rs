//! Where each of gfortran's module files came from, so that flang can later make its own.
//!
//! The notes lie in the folder `.copresent` beside the module files.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::hash::{DefaultHasher, Hasher};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use super::super::build::Build;
use super::super::line::{CommandLine, Input};

#[derive(Serialize, Deserialize)]
pub struct Origin {
    pub folder: OsString,
    /// gfortran's flags, and the one source.
    pub words: Vec<OsString>,
    pub is_moved: bool,
    pub source_hash: u64,
    pub module_hash: u64,
}

pub fn hash(bytes: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(bytes);
    hasher.finish()
}

/// Where gfortran writes module files.
pub fn module_folder(line: &CommandLine) -> &Path {
    line.values("-J").last().map_or(Path::new("."), Path::new)
}

/// A file of ours about `module`, which is a module file of gfortran's.
pub fn note_path(module: &Path, extension: &str) -> PathBuf {
    let name = module.file_name().unwrap_or_default();
    let folder = module.with_file_name(".copresent");
    folder.join(name).with_extension(extension)
}

/// Other jobs of a parallel build see the old file or the new.
pub fn write_note(path: &Path, bytes: &[u8]) -> Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let mut file = NamedTempFile::new_in(folder)?;
    file.write_all(bytes)?;
    file.as_file()
        .set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o644))?;
    file.persist(path)?;
    Ok(())
}

/// The names in `module NAME` statements.
fn modules_in(text: &str) -> BTreeSet<String> {
    let code = text.lines().filter_map(|line| line.split('!').next());
    let name = |statement: &str| {
        let mut words = statement.trim_start_matches('\u{feff}').split_whitespace();
        words
            .next()
            .filter(|it| it.eq_ignore_ascii_case("module"))?;
        let name = words.next().filter(|_| words.next().is_none())?;
        Some(name.to_lowercase())
    };
    code.flat_map(|line| line.split(';'))
        .filter_map(name)
        .collect()
}

/// Every build pays for this, so it starts no program.
pub fn record(build: &Build, source: &Input, is_moved: bool) -> Result<()> {
    if !source.path.is_file() {
        return Ok(());
    }
    let text = fs::read(&source.path)?;
    for name in modules_in(&String::from_utf8_lossy(&text)) {
        let module = module_folder(&build.line).join(format!("{name}.mod"));
        let Ok(contents) = fs::read(&module) else {
            continue;
        };
        let origin = Origin {
            folder: std::env::current_dir()?.into(),
            words: [build.line.compile_flags(), source.words()].concat(),
            is_moved,
            source_hash: hash(&text),
            module_hash: hash(&contents),
        };
        let path = note_path(&module, "origin");
        write_note(&path, &serde_json::to_vec(&origin)?)
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_module_statements_name_modules() {
        let text = "MODULE One ! a\r\n  module procedure p\nend module one\nmodule two; end\n";
        assert_eq!(Vec::from_iter(modules_in(text)), ["one", "two"]);
    }
}
