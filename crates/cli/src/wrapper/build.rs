//! One call of a wrapper: its command line, its compilers, and how it runs them.

use std::cell::{OnceCell, RefCell};
use std::ffi::OsString;
use std::io::Write;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Output, Stdio};

use anyhow::{Context, Result, bail};
use copresent_setup::{printable, say};
use tempfile::TempDir;

use super::line::{CommandLine, Input, Language};
use super::response_files;
pub use crate::toolchain::joined;
use crate::toolchain::{Llvm, Target, program, shell_line, shell_word, variable};

/// Set for GCC, so that a wrapper that stands in its place does not call itself for ever.
pub const INSIDE: &str = "COPRESENT_INSIDE_WRAPPER";

/// Well under what Linux takes for all of a command's words.
const LONGEST_COMMAND: usize = 100_000;

pub struct Build {
    /// With GCC's offload flags for the target added.
    pub line: CommandLine,
    /// Which of the three wrappers this is.
    pub driver: Language,
    /// `--show`: [`Self::run`] prints commands instead, so their results do not exist.
    pub show: bool,
    llvm: OnceCell<Llvm>,
    scratch: OnceCell<TempDir>,
    /// What steps have printed, during [`Self::holding_messages`].
    held: RefCell<Option<Vec<u8>>>,
}

/// One source, and the object to make of it.
pub struct Unit<'a> {
    pub source: &'a Input,
    pub object: PathBuf,
    /// `-MD` and its like, with the file and the target spelt out. Empty if none was asked for.
    pub dependency_flags: Vec<OsString>,
}

/// A command has failed, and has said why.
#[derive(Debug)]
pub struct Failed(pub ExitStatus);

impl std::fmt::Display for Failed {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "the compiler failed with {}", self.0)
    }
}

impl std::error::Error for Failed {}

impl Build {
    pub fn new(line: CommandLine, driver: Language, show: bool) -> Self {
        Self {
            line,
            driver,
            show,
            llvm: OnceCell::new(),
            scratch: OnceCell::new(),
            held: RefCell::new(None),
        }
    }

    /// gcc, g++ or gfortran, without flags.
    pub fn gcc(&self, language: Language) -> Result<Command> {
        let (setting, default) = match language {
            Language::C => ("COPRESENT_GCC", "gcc"),
            Language::Cxx => ("COPRESENT_GXX", "g++"),
            Language::Fortran => ("COPRESENT_GFORTRAN", "gfortran"),
        };
        let mut command = match variable(setting) {
            Some(name) => Command::new(program(setting, name)?),
            None => Command::new(default),
        };
        command.env(INSIDE, setting);
        Ok(command)
    }

    /// The first call runs clang, which a build with no moved file must not need.
    pub fn llvm(&self) -> Result<&Llvm> {
        or_try(&self.llvm, || Llvm::find(Target::find()?))
    }

    /// A folder of this call's own, which is removed at its end.
    pub fn scratch(&self) -> Result<&Path> {
        let make = || TempDir::with_prefix("copresent-").context("cannot make a temporary folder");
        Ok(or_try(&self.scratch, make)?.path())
    }

    /// A new folder in [`Self::scratch`].
    pub fn new_folder(&self) -> Result<PathBuf> {
        Ok(TempDir::with_prefix_in("", self.scratch()?)?.keep())
    }

    /// Runs a step of the build, with the user's streams. Its failure is a [`Failed`].
    pub fn run(&self, command: &mut Command) -> Result<()> {
        if self.show {
            return Ok(writeln!(std::io::stdout(), "{}", shown(command))?);
        }
        let status = if let Some(messages) = self.held.borrow_mut().as_mut() {
            // A compiler that crashes leaves files behind.
            command.env("TMPDIR", self.scratch()?);
            let output = self.ask(command)?;
            std::io::stdout().write_all(&output.stdout)?;
            messages.extend(output.stderr);
            output.status
        } else {
            with_few_words(command, |command| command.status())?
        };
        if let Some(signal) = status.signal() {
            bail!(
                "{} was ended by signal {signal}",
                command.get_program().display()
            );
        }
        match status.success() {
            true => Ok(()),
            false => Err(Failed(status).into()),
        }
    }

    /// Returns what the commands that `steps` runs print as errors, instead of showing it.
    pub fn holding_messages<T>(&self, steps: impl FnOnce() -> T) -> (T, String) {
        let outer = self.held.replace(Some(Vec::new()));
        let result = steps();
        let messages = self.held.replace(outer).unwrap_or_default();
        (result, String::from_utf8_lossy(&messages).into_owned())
    }

    /// The file or folder of that name that comes with GCC.
    pub fn gcc_file(&self, name: &str) -> Result<PathBuf> {
        let answer = self.ask(
            self.gcc(self.driver)?
                .arg(format!("-print-file-name={name}")),
        )?;
        Ok(String::from_utf8_lossy(&answer.stdout).trim_end().into())
    }

    /// Asks a tool something, under `--show` too. The caller looks at the status.
    pub fn ask(&self, command: &mut Command) -> Result<Output> {
        with_few_words(command, |command| command.stdin(Stdio::null()).output())
    }
}

pub fn note(kind: &str, text: &str) {
    say(printable(&format!("{kind}: {text}")));
}

fn or_try<T>(cell: &OnceCell<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(value) => Ok(value),
        None => make().map(|value| cell.get_or_init(|| value)),
    }
}

/// Passes a long command's words in a response file, which GCC, LLVM and binutils all read.
fn with_few_words<T>(
    command: &mut Command,
    start: impl Fn(&mut Command) -> std::io::Result<T>,
) -> Result<T> {
    let length: usize = command.get_args().map(|word| word.len() + 1).sum();
    let result = if length < LONGEST_COMMAND {
        start(command)
    } else {
        let file = response_files::write(command.get_args())?;
        let mut short = Command::new(command.get_program());
        short.arg(joined("@", file.path()));
        short.envs((command.get_envs()).filter_map(|(name, value)| Some((name, value?))));
        if let Some(folder) = command.get_current_dir() {
            short.current_dir(folder);
        }
        start(&mut short)
    };
    result.with_context(|| format!("cannot run {}", command.get_program().display()))
}

fn shown(command: &Command) -> String {
    let words = [command.get_program()]
        .into_iter()
        .chain(command.get_args());
    let line = shell_line(words);
    match command.get_current_dir() {
        Some(folder) => format!("(cd {} && {line})", shell_word(&folder.to_string_lossy())),
        None => line,
    }
}
