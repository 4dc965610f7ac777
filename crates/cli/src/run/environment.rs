//! The variables that the program gets on top of ours.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

const LIBRARY_PATH: &str = "LD_LIBRARY_PATH";

/// `None` removes a variable.
#[derive(Default)]
pub struct Environment(BTreeMap<&'static str, Option<OsString>>);

/// The user's own value. One that is empty or blank counts as unset.
pub fn inherited(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.as_bytes().trim_ascii().is_empty())
}

impl Environment {
    pub fn set(&mut self, name: &'static str, value: impl AsRef<OsStr>) {
        self.0.insert(name, Some(value.as_ref().to_owned()));
    }

    pub fn remove(&mut self, name: &'static str) {
        self.0.insert(name, None);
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
        self.prepend(LIBRARY_PATH, folder.as_os_str());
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

    /// Puts an item at the front of a list that colons separate.
    pub fn prepend(&mut self, name: &'static str, item: &OsStr) {
        let mut list = item.to_owned();
        if let Some(rest) = self.list_without(name, item) {
            list.push(":");
            list.push(rest);
        }
        self.set(name, list);
    }

    pub fn stop_searching(&mut self, folder: &Path) {
        let rest = self.list_without(LIBRARY_PATH, folder.as_os_str());
        self.0.insert(LIBRARY_PATH, rest);
    }

    fn list_without(&self, name: &str, item: &OsStr) -> Option<OsString> {
        let list = self
            .0
            .get(name)
            .map_or_else(|| inherited(name), Clone::clone)?;
        let items = list.as_bytes().split(|&byte| byte == b':');
        let rest: Vec<_> = items.filter(|&other| other != item.as_bytes()).collect();
        (!rest.is_empty()).then(|| OsString::from_vec(rest.join(&b':')))
    }

    pub fn apply_to(self, command: &mut Command) {
        for (name, value) in self.0 {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
    }
}

fn contains_any(path: &Path, characters: &[u8]) -> bool {
    let bytes = path.as_os_str().as_bytes();
    bytes.iter().any(|byte| characters.contains(byte))
}
