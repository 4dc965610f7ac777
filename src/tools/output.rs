//! The files that a process writes, among all the processes that were given the same name.

use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use copresent_setup::say;

use crate::mapping::opened_tables;

pub struct Output {
    /// Where the program started; it may go elsewhere.
    folder: PathBuf,
    pattern: PathBuf,
    run_start: SystemTime,
}

impl Output {
    pub fn new(pattern: &Path) -> Self {
        Self {
            folder: std::env::current_dir().unwrap_or_default(),
            pattern: pattern.into(),
            run_start: copresent_setup::run_start(),
        }
    }

    /// Ranks that are given one name would overwrite each other, so all but the first add theirs.
    pub fn path(&self) -> PathBuf {
        let mut path = self
            .folder
            .join(copresent_setup::expand_file_name(&self.pattern));
        let pattern = self.pattern.to_string_lossy();
        let is_unique = pattern
            .split("%%")
            .any(|part| part.contains("%r") || part.contains("%p"));
        let is_device = path.starts_with("/dev") && !path.starts_with("/dev/shm");
        if let Some(rank @ 1..) = copresent_setup::rank().filter(|_| !is_unique && !is_device) {
            let extension = path
                .extension()
                .map(|extension| format!(".{}", extension.display()));
            path.set_extension(format!("{rank}{}", extension.unwrap_or_default()));
        }
        path
    }

    /// A script's shell and its other commands must not overwrite what its program wrote.
    pub fn is_ours(&self) -> bool {
        let written = self.path().metadata().and_then(|file| file.modified());
        !opened_tables().is_empty() || !written.is_ok_and(|time| time >= self.run_start)
    }

    pub fn warn_unless(&self, outcome: io::Result<()>) {
        if let Err(cause) = outcome {
            say(format_args!(
                "warning: cannot write {}: {cause}",
                self.path().display()
            ));
        }
    }
}
