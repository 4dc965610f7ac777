//! The OpenACC and OpenMP compilers on the path.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::toolchain::{OTHER_DRIVERS, gcc, intel, llvm};

/// A line for each, with its version and, for GCC, its offload targets.
pub fn on_path() -> Vec<String> {
    let mut seen = BTreeSet::new();
    let mut lines = Vec::new();
    for name in [gcc::DRIVERS, llvm::DRIVERS, intel::DRIVERS, OTHER_DRIVERS].concat() {
        for path in releases(name) {
            if !path.canonicalize().is_ok_and(|file| seen.insert(file)) {
                continue;
            }
            let mut line = format!("{}: {}", path.display(), version(&path));
            if gcc::DRIVERS.contains(&name) {
                line += &format!("; configured for {}", gcc_targets(&path));
            }
            lines.push(line);
        }
    }
    lines
}

/// `name`, and numbered releases such as `name-19`.
fn releases(name: &str) -> Vec<PathBuf> {
    let folders = std::env::var_os("PATH").unwrap_or_default();
    let mut found = Vec::new();
    for folder in std::env::split_paths(&folders) {
        let stem = glob::Pattern::escape(&folder.join(name).to_string_lossy());
        for suffix in ["", "-[0-9]*"] {
            found.extend(
                glob::glob(&format!("{stem}{suffix}"))
                    .into_iter()
                    .flatten()
                    .flatten(),
            );
        }
    }
    found
}

fn version(compiler: &Path) -> String {
    let text = output(compiler, "--version");
    // nvcc starts with its name and copyright.
    let has_version = |line: &&str| {
        let is_version = |bytes: &[u8]| matches!(bytes, [b'0'..=b'9', b'.', b'0'..=b'9']);
        line.as_bytes().windows(3).any(is_version)
    };
    text.lines()
        .find(has_version)
        .unwrap_or("unknown version")
        .into()
}

fn gcc_targets(compiler: &Path) -> String {
    match &gcc::configured_targets(&output(compiler, "-v"))[..] {
        [] => "no offload target".into(),
        targets => targets.join(", "),
    }
}

/// Both streams, or nothing if the compiler cannot be run.
fn output(compiler: &Path, flag: &str) -> String {
    let output = Command::new(compiler).arg(flag).output();
    let bytes = output.map(|output| [output.stdout, output.stderr].concat());
    String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned()
}
