//! flang's runs over one moved source.

use std::env::current_dir;
use std::ffi::OsString;
use std::fs;

use std::path::{Path, PathBuf, absolute};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

use super::super::build::{Build, joined};
use super::super::choice::Compiler;
use super::super::line::Input;
use super::super::sections;
use super::modules::{Modules, errors, include_flags, search_path};
use super::names::Name;
use super::{hlfir, symbols};

pub struct Flang<'a> {
    build: &'a Build,
    source: &'a Input,
    /// The source, or its copy with the sections described.
    text: PathBuf,
    flags: &'a [OsString],
    modules: Modules<'a>,
    path: Vec<PathBuf>,
}

pub struct Listings {
    /// The file and its modules, one statement to a line.
    pub source: String,
    pub hlfir: String,
}

/// A command of flang's front end, which alone prints listings, without its action.
struct FrontEnd(Vec<String>);

impl FrontEnd {
    fn new(build: &Build, words: &[OsString]) -> Result<Self> {
        let is_for_device = |word: &&OsString| {
            regex!("^(-fopenmp-targets|--offload-arch)=").is_match(&word.to_string_lossy())
        };
        let mut driver = build.llvm()?.flang()?;
        driver.args(["-###", "-fsyntax-only"]);
        let output = build.ask(driver.args(words.iter().filter(|it| !is_for_device(it))))?;
        let text = String::from_utf8_lossy(&output.stderr);
        let line = text.lines().find(|line| line.contains("\"-fc1\""));
        let words = line
            .and_then(shlex::split)
            .filter(|_| output.status.success());
        let mut words = words.with_context(|| format!("flang failed: {}", errors(&output)))?;
        words.retain(|word| word != "-fsyntax-only" && !word.starts_with("-debug-info-kind="));
        Ok(Self(words))
    }

    fn printing(&self, action: &str) -> Command {
        let mut command = Command::new(&self.0[0]);
        command.args(&self.0[1..]).args([action, "-o", "-"]);
        command
    }
}

impl<'a> Flang<'a> {
    pub fn new(
        build: &'a Build,
        source: &'a Input,
        flags: &'a [OsString],
        folder: &'a Path,
    ) -> Result<Self> {
        let copy = sections::described(build, source, Compiler::Llvm)?;
        Ok(Self {
            build,
            source,
            text: absolute(&copy.as_ref().unwrap_or(source).path)?,
            flags,
            modules: Modules::new(build, folder),
            path: search_path(&build.line, source, &current_dir()?),
        })
    }

    fn words(&self) -> Vec<OsString> {
        let mut words = [self.flags, &include_flags(&self.path)].concat();
        words.push(self.text.clone().into());
        words
    }

    pub fn compilation(&self, object: &Path) -> Result<Command> {
        let mut flang = self.build.llvm()?.flang()?;
        flang.current_dir(self.modules.folder).args(self.words());
        flang.args(["-c", "-o"]).arg(object);
        Ok(flang)
    }

    fn print(&self, front_end: &FrontEnd, action: &str) -> Result<String> {
        let output = self
            .modules
            .ask(&mut front_end.printing(action), &self.path)?;
        if output.status.success() {
            return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
        } else if output.status.code().is_none() {
            let text = fs::read(&self.source.path)?.to_ascii_lowercase();
            let is_19 = self.build.llvm()?.major == 19;
            let may_be_cause = |word: &[u8]| is_19 && memchr::memmem::find(&text, word).is_some();
            if may_be_cause(b"contiguous") {
                bail!(
                    "flang 19 crashed, as it does on a `contiguous` argument in a target \
                     construct. Remove that attribute, or use a later flang"
                );
            }
            if may_be_cause(b"select") {
                bail!(
                    "flang 19 crashed, as it does on `select case` in a kernel. Write it with `if`"
                );
            }
            bail!("flang crashed on this file");
        }
        // The compilation says the same to the user.
        self.build
            .run(&mut self.compilation(&self.modules.folder.join("failed.o"))?)?;
        bail!("flang cannot list this file: {}", errors(&output))
    }

    /// This also provides the modules that the file uses.
    pub fn listings(&self) -> Result<Listings> {
        let front_end = FrontEnd::new(self.build, &self.words())?;
        Ok(Listings {
            source: self.print(&front_end, "-fdebug-unparse-with-modules")?,
            hlfir: self.print(&front_end, "-emit-hlfir")?,
        })
    }

    /// `None` if the text has no condition that the compilers may decide differently.
    pub fn hlfir_as_gfortran_reads_it(&self) -> Result<Option<String>> {
        let line = &self.build.line;
        let text = fs::read(&self.source.path)?;
        let condition = regex!(r"(?m)^\s*(#\s*(if|include)|[!cC*]\$[\s&])");
        if !condition.is_match(&String::from_utf8_lossy(&text)) {
            return Ok(None);
        }
        let words = (self.modules).as_gfortran_reads(line, self.source, &current_dir()?)?;
        let mut command = FrontEnd::new(self.build, &words)?.printing("-emit-hlfir");
        // flang rejects some text that is meant for gfortran alone. Sizes are still compared.
        let output = self.modules.ask(&mut command, &self.path).ok();
        let output = output.filter(|output| output.status.success());
        Ok(output.map(|output| String::from_utf8_lossy(&output.stdout).into_owned()))
    }

    /// Puts back the descriptions of types that the optimiser has dropped from `object`.
    pub fn describe_types(&self, hlfir: &str, object: &Path) -> Result<()> {
        let [text, types, both] =
            ["types.mlir", "types.o", "both.o"].map(|it| object.with_file_name(it));
        fs::write(&text, hlfir::type_descriptions(hlfir))?;
        let mut flang = self.build.llvm()?.flang()?;
        flang.args([
            "-fc1",
            "-emit-obj",
            "-mrelocation-model",
            "pic",
            "-pic-level",
            "2",
        ]);
        self.build.run(flang.arg(text).arg("-o").arg(&types))?;
        self.build.run(
            Command::new("ld")
                .arg("-r")
                .args([object, &types])
                .arg("-o")
                .arg(&both),
        )?;
        Ok(fs::rename(both, object)?)
    }

    /// The value of another module's named constant. A module file of flang's is Fortran text.
    pub fn constant(&self, symbol: &str) -> Result<Vec<u8>> {
        let module = Name::of_flang(symbol).and_then(|name| name.module);
        let module = module.context("a constant outside any module")?;
        let folder = self.modules.folder.join(format!("constants-of-{module}"));
        if !folder.exists() {
            fs::create_dir(&folder)?;
            let file = self.modules.folder.join(format!("{module}.mod"));
            fs::copy(file, folder.join("module.f90"))?;
            let mut flang = self.build.llvm()?.flang()?;
            flang
                .current_dir(&folder)
                .arg(joined("-I", self.modules.folder));
            let output = self.build.ask(flang.args(["-c", "module.f90"]))?;
            ensure!(
                output.status.success(),
                "flang cannot compile the constants of the module `{module}`. Put them in a \
                 module of their own: {}",
                errors(&output)
            );
        }
        symbols::contents(&folder.join("module.o"), symbol)
    }
}
