//! The variables that the program gets on top of ours.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::{Result, ensure};

#[derive(Default)]
pub struct Environment(BTreeMap<&'static str, OsString>);

/// The user's own value. One that is empty or blank counts as unset.
pub fn inherited(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.as_bytes().trim_ascii().is_empty())
}

impl Environment {
    pub fn set(&mut self, name: &'static str, value: impl AsRef<OsStr>) {
        self.0.insert(name, value.as_ref().to_owned());
    }

    pub fn set_unless_inherited(&mut self, name: &'static str, value: impl AsRef<OsStr>) {
        if inherited(name).is_none() {
            self.set(name, value);
        }
    }

    pub fn search_first(&mut self, folder: &Path) -> Result<()> {
        ensure!(
            !contains_any(folder, b":;"),
            "the dynamic loader cannot search {}; move copresent to a path without ':' or ';'",
            folder.display()
        );
        self.prepend("LD_LIBRARY_PATH", folder.as_os_str());
        Ok(())
    }

    pub fn preload(&mut self, library: &Path) -> Result<()> {
        match (library.parent(), library.file_name()) {
            // LD_PRELOAD splits at spaces and has no quoting, but it takes a name to search for.
            (Some(folder), Some(name)) if contains_any(library, b" :") => {
                self.search_first(folder)?;
                self.prepend("LD_PRELOAD", name);
            }
            _ => self.prepend("LD_PRELOAD", library.as_os_str()),
        }
        Ok(())
    }

    /// Adds to the front of a list that colons separate.
    pub fn prepend(&mut self, name: &'static str, item: &OsStr) {
        let mut list = item.to_owned();
        if let Some(rest) = self.0.remove(name).or_else(|| inherited(name)) {
            list.push(":");
            list.push(rest);
        }
        self.0.insert(name, list);
    }
}

impl IntoIterator for Environment {
    type Item = (&'static str, OsString);
    type IntoIter = std::collections::btree_map::IntoIter<&'static str, OsString>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

fn contains_any(path: &Path, characters: &[u8]) -> bool {
    let bytes = path.as_os_str().as_bytes();
    bytes.iter().any(|byte| characters.contains(byte))
}
