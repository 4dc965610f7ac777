//! File names: those that users give, and those of the installed tree.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use crate::DeviceKind;

/// The libgomp plugin for a kind of device, given the folder of `libcopresent.so`.
pub fn plugin_path(lib_dir: &Path, kind: DeviceKind) -> PathBuf {
    lib_dir.join(match kind {
        DeviceKind::Cpu => "copresent/cpu/libgomp-plugin-gcn.so.1",
        DeviceKind::Cuda => "copresent/cuda/libgomp-plugin-nvptx.so.1",
    })
}

/// Replaces `%r` with the MPI rank (0 without a launcher), `%p` with the process id, and `%%`
/// with `%`. Any other `%` stays.
pub fn expand_file_name(pattern: &Path) -> PathBuf {
    expand(pattern, crate::rank().unwrap_or(0), std::process::id())
}

/// This process's report or trace. Ranks that are given one name would overwrite each other, so
/// all but the first add theirs.
pub fn output_path(folder: &Path, pattern: &Path) -> PathBuf {
    let path = folder.join(expand_file_name(pattern));
    let pattern = pattern.to_string_lossy();
    let is_unique = pattern
        .split("%%")
        .any(|part| part.contains("%r") || part.contains("%p"));
    let is_device = ["/dev", "/proc"]
        .iter()
        .any(|folder| path.starts_with(folder))
        && !path.starts_with("/dev/shm");
    match crate::rank() {
        Some(rank @ 1..) if !is_unique && !is_device => with_number(&path, rank),
        _ => path,
    }
}

/// `report.json` becomes `report.7.json`.
pub fn with_number(path: &Path, number: usize) -> PathBuf {
    let mut ending = OsString::from(number.to_string());
    if let Some(extension) = path.extension() {
        ending.extend([".".as_ref(), extension]);
    }
    path.with_extension(ending)
}

/// Set by `copresent run` to the time at which it started, in microseconds since 1970.
pub const RUN_START: &str = "COPRESENT_RUN_START";

/// Tells this run's report or trace from an earlier one's. `None` without `copresent run`.
pub fn run_start() -> Option<u64> {
    std::env::var(RUN_START).ok()?.parse().ok()
}

pub fn unix_microseconds() -> u64 {
    UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as u64
}

fn expand(pattern: &Path, rank: usize, process: u32) -> PathBuf {
    let mut name = Vec::new();
    let mut bytes = pattern.as_os_str().as_bytes().iter().copied().peekable();
    while let Some(byte) = bytes.next() {
        match bytes.next_if(|next| byte == b'%' && b"rp%".contains(next)) {
            Some(b'r') => name.extend(rank.to_string().bytes()),
            Some(b'p') => name.extend(process.to_string().bytes()),
            _ => name.push(byte),
        }
    }
    OsString::from_vec(name).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn placeholders_are_expanded_once() {
        for (pattern, expected) in [
            ("report.json", "report.json"),
            ("out%r/%p-%r.json", "out7/42-7.json"),
            ("%%r%%%p", "%r%42"),
            ("100%x%", "100%x%"),
        ] {
            assert_eq!(expand(Path::new(pattern), 7, 42), Path::new(expected));
        }
    }
}
