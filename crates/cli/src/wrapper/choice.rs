//! Which compiler takes a source.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use glob::Pattern;

use super::build::{Build, note};
use super::directives::{Directives, Form};
use super::line::{Input, Language};
use crate::toolchain::variable;

const LLVM_SOURCES: &str = "COPRESENT_LLVM_SOURCES";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Compiler {
    Gcc,
    Llvm,
    /// Routines that are marked for both models: GCC's object also carries LLVM's device code.
    Both,
}

pub fn compiler_of(build: &Build, source: &Input) -> Result<Compiler> {
    // GCC says what is wrong with a missing file, and nothing else may read a pipe.
    if source.language.is_none() || !source.path.is_file() {
        return Ok(Compiler::Gcc);
    }
    let is_listed = match variable(LLVM_SOURCES) {
        Some(list) => Some(is_listed(&list.to_string_lossy(), &source.path)?),
        None => None,
    };
    if is_listed == Some(false) {
        return Ok(Compiler::Gcc);
    }
    // GCC's macros may hide the directives of a listed file, which LLVM's will not.
    let found = match is_listed {
        Some(_) => in_text(build, source).found,
        None => after_preprocessing(build, source)?,
    };
    let has_openacc = found.openacc && build.line.has_openacc();
    let name = source.path.display();
    Ok(match is_listed {
        None if !found.has_openmp_offload() => Compiler::Gcc,
        None if has_openacc && !found.target => Compiler::Both,
        None if has_openacc => bail!(
            "{name} has both OpenACC and OpenMP target directives, and LLVM would ignore the \
             OpenACC ones; port them all, split the file, or choose with {LLVM_SOURCES}"
        ),
        Some(_) if has_openacc && !found.openmp && !found.declare_target => bail!(
            "{LLVM_SOURCES} lists {name}, whose OpenACC directives LLVM would ignore; port them, \
             or take the file off the list"
        ),
        Some(_) if has_openacc => {
            note(
                "warning",
                &format!("{name} is in {LLVM_SOURCES}, so its OpenACC directives are ignored"),
            );
            Compiler::Llvm
        }
        _ => Compiler::Llvm,
    })
}

/// A pattern matches the whole path, or its last parts.
fn is_listed(list: &str, source: &Path) -> Result<bool> {
    let path = source.canonicalize()?;
    let given = std::path::absolute(source)?;
    let mut is_listed = false;
    for word in shlex::split(list).with_context(|| format!("{LLVM_SOURCES} has an open quote"))? {
        let pattern = Pattern::new(word.trim_start_matches("./"))
            .with_context(|| format!("{LLVM_SOURCES} has the bad pattern {word:?}"))?;
        is_listed |= Path::new(&word)
            .canonicalize()
            .is_ok_and(|file| file == path);
        for path in [&path, &given] {
            let text = path.to_string_lossy();
            // CMake with Ninja preprocesses `a.f90` into `a.f90-pp.f90`, and compiles that.
            let text = text
                .rsplit_once("-pp.")
                .map_or(&*text, |(original, _)| original);
            let tails = text.match_indices('/').map(|(at, _)| &text[at + 1..]);
            is_listed |= tails.chain([text]).any(|tail| pattern.matches(tail));
        }
    }
    Ok(is_listed)
}

/// What the source and its included files have, whatever the preprocessor would keep.
pub fn in_text<'a>(build: &'a Build, source: &'a Input) -> Reader<'a> {
    let mut reader = Reader::new(build, source);
    if source.path.is_file() {
        reader.read(source.path.clone());
    }
    for header in build.line.values("-include") {
        reader.include(header.as_ref(), Path::new(""));
    }
    reader
}

/// Runs the preprocessor only if the text may have a target directive, to spare the other files.
fn after_preprocessing(build: &Build, source: &Input) -> Result<Directives> {
    let Reader {
        found, says_target, ..
    } = in_text(build, source);
    let may_offload = found.has_openmp_offload() || (found.pragma_operator && says_target);
    if !may_offload || !source.is_preprocessed(&build.line) {
        return Ok(found);
    }
    let mut gcc = build.gcc(build.driver)?;
    gcc.args(build.line.compile_flags()).args(["-E", "-P"]);
    let output = build.ask(gcc.args(source.words()))?;
    if !output.status.success() {
        return Ok(found);
    }
    // Fortran's `include` lines outlast the preprocessor.
    let mut reader = Reader::new(build, source);
    reader.scan(&output.stdout, &source.path);
    Ok(reader.found)
}

/// Reads a source and the files that it includes, apart from the system's.
pub struct Reader<'a> {
    folders: Vec<&'a Path>,
    form: Form,
    seen: HashSet<PathBuf>,
    pub found: Directives,
    says_target: bool,
}

impl<'a> Reader<'a> {
    fn new(build: &'a Build, source: &'a Input) -> Self {
        let form = match source.language {
            Some(Language::Fortran) if source.is_fixed_form(&build.line) => Form::Fixed,
            Some(Language::Fortran) => Form::Free,
            _ => Form::C,
        };
        let flags = ["-iquote", "-I", "-J"].into_iter();
        let folders = flags.flat_map(|flag| build.line.values(flag).map(Path::new));
        Self {
            folders: source.path.parent().into_iter().chain(folders).collect(),
            form,
            seen: HashSet::new(),
            found: Directives::default(),
            says_target: false,
        }
    }

    fn read(&mut self, file: PathBuf) {
        if file.canonicalize().is_ok_and(|file| self.seen.insert(file))
            && let Ok(text) = std::fs::read(&file)
        {
            self.scan(&text, &file);
        }
    }

    fn scan(&mut self, text: &[u8], file: &Path) {
        let text = String::from_utf8_lossy(text);
        self.says_target |= text.contains("target");
        self.found.scan(&text, self.form);
        for name in std::mem::take(&mut self.found.includes) {
            self.include(name.as_ref(), file.parent().unwrap_or(file));
        }
    }

    fn include(&mut self, name: &Path, beside: &Path) {
        let folders = [beside].into_iter().chain(self.folders.iter().copied());
        if let Some(file) = folders
            .map(|folder| folder.join(name))
            .find(|file| file.is_file())
        {
            self.read(file);
        }
    }
}
