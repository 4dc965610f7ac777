//! The installed tree, which is found from the command's own place so that it can be moved.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use copresent_setup::{DeviceKind, plugin_path};

pub const LIBRARY: &str = "libcopresent.so";
pub const AUTO_LIBRARY: &str = "libcopresent-auto.so";
pub const CHECK_LIBRARY: &str = "libcopresent-check.so";

pub struct Installation {
    pub lib_dir: PathBuf,
}

impl Installation {
    pub fn find() -> Result<Self> {
        let command = std::env::current_exe().context("cannot find the command's own file")?;
        let prefix = command.ancestors().nth(2).unwrap_or(&command);
        Ok(Self {
            lib_dir: prefix.join("lib"),
        })
    }

    pub fn library(&self, name: &str) -> Result<PathBuf> {
        installed(self.lib_dir.join(name))
    }

    /// A file of `share/copresent`.
    pub fn shared_file(&self, name: &str) -> Result<PathBuf> {
        installed(self.lib_dir.with_file_name("share/copresent").join(name))
    }

    /// The folder that holds nothing but that device's libgomp plugin.
    pub fn plugin_dir(&self, kind: DeviceKind) -> Result<PathBuf> {
        let mut path = installed(plugin_path(&self.lib_dir, kind))?;
        path.pop();
        Ok(path)
    }
}

fn installed(file: PathBuf) -> Result<PathBuf> {
    ensure!(
        file.is_file(),
        "{} is missing from the installed tree",
        file.display()
    );
    Ok(file)
}
