//! The OpenACC and OpenMP compilers on the path.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

const GNU_COMPILERS: &[&str] = &["gcc", "gfortran"];
const OTHER_COMPILERS: &[&str] = &[
    "clang",
    "flang",
    "flang-new",
    "nvcc",
    "nvc",
    "nvfortran",
    "crayftn",
    "xlf",
    "ifx",
    "amdclang",
    "amdflang",
];

/// A line for each, with its version and, for GCC, its offload targets.
pub fn on_path() -> Vec<String> {
    let mut seen = BTreeSet::new();
    let mut lines = Vec::new();
    for name in GNU_COMPILERS.iter().chain(OTHER_COMPILERS) {
        for path in releases(name) {
            if !path.canonicalize().is_ok_and(|file| seen.insert(file)) {
                continue;
            }
            let mut line = format!("{}: {}", path.display(), version(&path));
            if GNU_COMPILERS.contains(name) {
                line += &format!("; configured for {}", gnu_targets(&path));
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

fn gnu_targets(compiler: &Path) -> String {
    let text = output(compiler, "-v");
    let targets = text
        .lines()
        .find_map(|line| line.strip_prefix("OFFLOAD_TARGET_NAMES="));
    targets.unwrap_or("no offload target").replace(':', ", ")
}

/// Both streams, or nothing if the compiler cannot be run.
fn output(compiler: &Path, flag: &str) -> String {
    let output = Command::new(compiler).arg(flag).output();
    let bytes = output.map(|output| [output.stdout, output.stderr].concat());
    String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned()
}
