//! Which file a process writes, and whether it does, among all that were given the same name.
//! `docs/report.md` has the rules.

mod file;

use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use copresent_formats::{Format, Header, run_of};
use copresent_setup::open_files::{FileId, is_reserved, reserve};
use copresent_setup::{printable, run_start, say, with_number};
use parking_lot::Mutex;

pub use self::file::OutputFile;
use crate::mapping::opened_tables;
use crate::sys::loader::Library;
use crate::sys::signals::without_write_signals;

pub struct Output {
    /// Where the program started; it may go elsewhere.
    folder: PathBuf,
    pattern: PathBuf,
    run_start: u64,
    /// If the process was started with the file open.
    inherited: Mutex<Option<OutputFile>>,
    /// The name that it got because another process had the one that was asked for.
    spare_path: Mutex<Option<PathBuf>>,
    was_opened: AtomicBool,
}

/// A shell or one of its commands, which has this library only because it is preloaded.
pub fn is_bystander() -> bool {
    let preloaded = std::env::var_os("LD_PRELOAD").unwrap_or_default();
    preloaded.to_string_lossy().contains("libcopresent")
        && Library::global().address(c"omp_get_thread_num").is_none()
}

impl Output {
    /// `empty` is the text for a process that never uses a device. It replaces an earlier run's
    /// file at once, since no code may run at the end.
    pub fn new(pattern: &Path, empty: impl FnOnce(&Self) -> String) -> Self {
        let output = Self {
            folder: std::env::current_dir().unwrap_or_default(),
            pattern: pattern.into(),
            run_start: run_start().unwrap_or_else(copresent_setup::unix_microseconds),
            inherited: Mutex::default(),
            spare_path: Mutex::default(),
            was_opened: AtomicBool::new(false),
        };
        let path = output.path();
        if let Some(file) = FileId::at(&path).and_then(FileId::writer) {
            *output.inherited.lock() = OutputFile::inherited(file, &path).ok();
        } else if (run_start().is_some() || !is_bystander()) && output.contents() == Contents::Stale
        {
            // The program may yet make the folder. If not, the end reports the failure.
            _ = output.replace_if_stale(&empty(&output));
        }
        output
    }

    /// Looks again with the file reserved: it is empty for a moment while a program writes it.
    fn replace_if_stale(&self, text: &str) -> io::Result<()> {
        let mut options = File::options();
        let file = options
            .read(true)
            .write(true)
            .create(true)
            .open(self.path())?;
        if reserve(&file) && self.contents_of(&file) == Contents::Stale {
            OutputFile::create(&self.path())?.end_with(0, text)?;
        }
        Ok(())
    }

    pub fn header(&self, format: Format) -> Header {
        Header {
            label: format.into(),
            rank: copresent_setup::rank().map(|rank| rank as u64),
            process: std::process::id().into(),
            run_start_unix_us: self.run_start,
        }
    }

    fn path(&self) -> PathBuf {
        let spare = self.spare_path.lock().clone();
        spare.unwrap_or_else(|| copresent_setup::output_path(&self.folder, &self.pattern))
    }

    /// Whether what is written cannot be taken back.
    pub fn is_stream(&self) -> bool {
        self.inherited.lock().is_some() || self.path().metadata().is_ok_and(|file| !file.is_file())
    }

    fn contents(&self) -> Contents {
        if self.is_stream() {
            return Contents::Foreign;
        }
        match File::open(self.path()) {
            Err(_) => Contents::Stale,
            Ok(file) if is_reserved(&file) => Contents::Current,
            Ok(file) => self.contents_of(&file),
        }
    }

    fn contents_of(&self, file: &File) -> Contents {
        match run_of(file) {
            Ok(Some(start)) if start >= self.run_start => Contents::Current,
            Ok(Some(_)) => Contents::Stale,
            _ if file.metadata().is_ok_and(|file| file.len() == 0) => Contents::Stale,
            _ => Contents::Foreign,
        }
    }

    /// At the end. A script's shell and its other commands leave their program's file alone.
    pub fn is_due(&self) -> bool {
        !opened_tables().is_empty()
            || self.was_opened.load(Ordering::Relaxed)
            || !(self.is_stream() || self.path().exists())
            || (!is_bystander() && self.contents() != Contents::Current)
    }

    /// Empties a plain file, and keeps other processes from it while it is open.
    pub fn open(&self) -> io::Result<OutputFile> {
        self.was_opened.store(true, Ordering::Relaxed);
        if let Some(file) = self.inherited.lock().take() {
            return Ok(file);
        }
        let path = self.path();
        // Two writers would mix their text, except on a terminal or in `/dev/null`.
        let is_open = |file: std::fs::Metadata| {
            !file.file_type().is_char_device() && FileId::from(file).descriptors().next().is_some()
        };
        if path.metadata().is_ok_and(is_open) {
            return Err(io::Error::other(
                "this process has it open for something else",
            ));
        }
        match OutputFile::create(&path) {
            Err(cause) if cause.kind() == ErrorKind::ResourceBusy => {
                let spare = with_number(&path, std::process::id() as usize);
                warn(format!(
                    "another process is writing {}, so this one writes {}",
                    path.display(),
                    spare.display()
                ));
                OutputFile::create(self.spare_path.lock().insert(spare))
            }
            created => created,
        }
    }

    pub fn warn_unless(&self, outcome: io::Result<()>) {
        if let Err(cause) = outcome {
            warn(format!("cannot write {}: {cause}", self.path().display()));
        }
    }
}

#[derive(PartialEq)]
enum Contents {
    /// Nothing, or what an earlier run wrote.
    Stale,
    Current,
    /// A stream, or a file that copresent did not write.
    Foreign,
}

fn warn(text: String) {
    // Standard error may be the very file that failed.
    without_write_signals(|| say(format_args!("warning: {}", printable(&text))));
}
