//! Makes flang's module files, when a moved file first needs them, from what gfortran compiled.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use anyhow::{Context, Result, bail, ensure};

use super::super::build::{Build, joined};
use super::super::line::{CommandLine, Input, Language};
use super::names::is_intrinsic;
use super::origin::{Origin, hash, module_folder, note_path, write_note};

/// Flags that change what a declaration means, and that both compilers spell alike.
const MEANINGFUL: [&str; 3] = ["-fdefault-", "-fbackslash", "-ffixed-line-length-"];

pub struct Modules<'a> {
    build: &'a Build,
    /// flang runs here, since it reads the working directory's module files first.
    pub folder: &'a Path,
    provided: RefCell<BTreeSet<String>>,
}

/// Where gfortran, run in `folder`, looks for modules and included files.
pub fn search_path(line: &CommandLine, source: &Input, folder: &Path) -> Vec<PathBuf> {
    let flags = [
        "-I",
        "-J",
        "-iquote",
        "-isystem",
        "-idirafter",
        "-fintrinsic-modules-path",
    ];
    let named = flags
        .into_iter()
        .flat_map(|flag| line.values(flag).map(Path::new));
    let implied = [Path::new("")].into_iter().chain(source.path.parent());
    implied.chain(named).map(|it| folder.join(it)).collect()
}

pub fn include_flags(path: &[PathBuf]) -> Vec<OsString> {
    // gfortran looks for modules in the working directory, but not for included files.
    path[1..].iter().map(|it| joined("-I", it)).collect()
}

pub fn errors(output: &Output) -> String {
    let text = String::from_utf8_lossy(&output.stderr);
    let lines = text.lines().filter(|line| line.contains("error"));
    lines.take(10).collect::<Vec<_>>().join("; ")
}

/// The modules that a module file of flang's was made with, each with its checksum.
fn needs(module: &str) -> impl Iterator<Item = (&str, &str)> {
    let lines = module.lines().filter_map(|it| it.strip_prefix("!need$ "));
    lines.filter_map(|line| line.split_once(" n "))
}

impl<'a> Modules<'a> {
    pub fn new(build: &'a Build, folder: &'a Path) -> Self {
        Self {
            build,
            folder,
            provided: RefCell::default(),
        }
    }

    /// Runs flang, and again for as long as it misses modules that can be provided.
    pub fn ask(&self, flang: &mut Command, path: &[PathBuf]) -> Result<Output> {
        loop {
            let output = self.build.ask(flang.current_dir(self.folder))?;
            let text = String::from_utf8_lossy(&output.stderr);
            let mut is_worth_repeating = false;
            for missing in regex!(r"module file for module '(\w+)'").captures_iter(&text) {
                is_worth_repeating |= self.provide(&missing[1], path)?;
            }
            if output.status.success() || !is_worth_repeating {
                return Ok(output);
            }
        }
    }

    /// The flags and the file with which flang reads what gfortran, run in `folder`, reads.
    pub fn as_gfortran_reads(
        &self,
        line: &CommandLine,
        source: &Input,
        folder: &Path,
    ) -> Result<Vec<OsString>> {
        let mut file = folder.join(&source.path);
        if source.is_preprocessed(line) {
            let mut gfortran = self.build.gcc(Language::Fortran)?;
            gfortran.args(line.compile_flags()).args(["-E", "-P"]);
            let output = (self.build).ask(gfortran.args(source.words()).current_dir(folder))?;
            ensure!(
                output.status.success(),
                "cannot preprocess {}",
                file.display()
            );
            file = self
                .build
                .new_folder()?
                .join(file.file_name().unwrap_or_default());
            fs::write(&file, output.stdout)?;
        }
        let form = if source.is_fixed_form(line) {
            "-ffixed-form"
        } else {
            "-ffree-form"
        };
        let mut words: Vec<OsString> = vec![form.into(), "-nocpp".into()];
        let names = line.flags().map(|flag| &flag.name);
        let meaningful = names.filter(|name| MEANINGFUL.iter().any(|it| name.starts_with(it)));
        words.extend(meaningful.map(OsString::from));
        words.extend(line.has_openmp().then(|| "-fopenmp".into()));
        words.extend(include_flags(&search_path(line, source, folder)));
        words.push(file.into());
        Ok(words)
    }

    fn file(&self, name: &str) -> PathBuf {
        self.folder.join(format!("{name}.mod"))
    }

    /// Returns whether the module is new here.
    fn provide(&self, name: &str, path: &[PathBuf]) -> Result<bool> {
        if is_intrinsic(name) || !self.provided.borrow_mut().insert(name.into()) {
            return Ok(false);
        }
        let mut files = path.iter().map(|it| it.join(format!("{name}.mod")));
        let module = files.find(|file| file.is_file());
        let note = module
            .as_ref()
            .and_then(|it| fs::read(note_path(it, "origin")).ok());
        let origin = note
            .as_ref()
            .and_then(|it| serde_json::from_slice::<Origin>(it).ok());
        match (module, note.zip(origin), name) {
            (Some(module), Some((note, origin)), _)
                if origin.module_hash == hash(&fs::read(&module)?) =>
            {
                self.cached(name, &module, &note, path, || self.translate(name, &origin))
            }
            (Some(module), _, "mpi") => {
                let ours = module_folder(&self.build.line).join("mpi.mod");
                self.cached(name, &ours, &fs::read(&module)?, path, || {
                    self.mpi(&module, path)
                })
            }
            (_, _, "openacc") => self.openacc(),
            _ => bail!(
                "flang needs the module `{name}`, which was not compiled by `copresent fc`. \
                 Compile its source with that, or keep `use {name}` out of this file and out of \
                 the files whose modules it uses"
            ),
        }?;
        Ok(true)
    }

    /// Calls `make` unless a module file that was made from the same `inputs` has been kept.
    fn cached(
        &self,
        name: &str,
        beside: &Path,
        inputs: &[u8],
        path: &[PathBuf],
        make: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let cache = note_path(beside, &format!("flang{}", self.build.llvm()?.major));
        let key = format!("{:016x}\n", hash(inputs));
        let kept = fs::read_to_string(&cache).unwrap_or_default();
        let is_current = |(sum, needed): (&str, &str)| {
            self.provide(needed, path).is_ok()
                && fs::read_to_string(self.file(needed))
                    .is_ok_and(|text| text.lines().next().is_some_and(|it| it.ends_with(sum)))
        };
        if let Some(module) = kept.strip_prefix(&key) {
            let before = self.provided.borrow().clone();
            if needs(module).all(is_current) {
                return Ok(fs::write(self.file(name), module)?);
            }
            // The source's own search path may find what this one did not.
            self.provided.replace(before);
        }
        make()?;
        // Without the copy, the next build is only slower.
        let _ = write_note(&cache, &[key.into(), fs::read(self.file(name))?].concat());
        Ok(())
    }

    fn translate(&self, name: &str, origin: &Origin) -> Result<()> {
        let line = CommandLine::parse(&origin.words, Language::Fortran)?;
        let source = line
            .inputs()
            .next()
            .context("a module's note names no source")?;
        let folder = Path::new(&origin.folder);
        let file = folder.join(&source.path);
        ensure!(
            fs::read(&file).is_ok_and(|text| hash(&text) == origin.source_hash),
            "{} has changed or gone since gfortran made the module `{name}` of it. Compile it \
             again first",
            file.display()
        );
        let mut flang = self.build.llvm()?.flang()?;
        flang
            .arg("-fsyntax-only")
            .args(origin.is_moved.then_some("-fopenmp"));
        flang.args(self.as_gfortran_reads(&line, source, folder)?);
        let output = self.ask(&mut flang, &search_path(&line, source, folder));
        let output = output.with_context(|| format!("the module `{name}`"))?;
        ensure!(
            output.status.success(),
            "flang cannot read {}, which has the module `{name}`. Mend that, or put what this \
             file needs in a module of its own: {}",
            file.display(),
            errors(&output)
        );
        Ok(())
    }

    /// MPI's module is gfortran's alone, but `mpif.h` reaches the same library.
    fn mpi(&self, module: &Path, path: &[PathBuf]) -> Result<()> {
        let output = self
            .build
            .ask(Command::new("gzip").arg("-dc").arg(module))?;
        let text = String::from_utf8_lossy(&output.stdout);
        let subroutine =
            regex!(r"'(mpi_\w+)'\s+'\w+'\s+''\s+\d+\s+\(\s*\(\s*PROCEDURE[^)]*\bSUBROUTINE\b");
        let in_header = regex!("^mpi_sizeof|_fn(_null)?$");
        let names = subroutine.captures_iter(&text).map(|it| it[1].to_owned());
        let names: BTreeSet<_> = names.filter(|name| !in_header.is_match(name)).collect();
        let externals: String = names.iter().map(|it| format!("external {it}\n")).collect();
        self.stand_in("mpi", "mpif.h", &externals, include_flags(path))
    }

    fn openacc(&self) -> Result<()> {
        let folder = self.build.gcc_file("finclude")?;
        self.stand_in("openacc", "openacc_lib.h", "", vec![joined("-I", folder)])
    }

    fn stand_in(&self, name: &str, header: &str, more: &str, flags: Vec<OsString>) -> Result<()> {
        let source = self.folder.join(format!("{name}.f90"));
        fs::write(
            &source,
            format!("module {name}\ninclude '{header}'\n{more}end module\n"),
        )?;
        let mut flang = self.build.llvm()?.flang()?;
        flang.current_dir(self.folder).arg("-fsyntax-only");
        let output = self.build.ask(flang.args(flags).arg(source))?;
        ensure!(
            output.status.success(),
            "flang cannot make the module `{name}` of {header}. Keep `use {name}` out of this \
             file and out of the files whose modules it uses: {}",
            errors(&output)
        );
        Ok(())
    }
}
