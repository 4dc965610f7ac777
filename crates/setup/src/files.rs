//! File names: those that users give, and those of the installed tree.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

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

/// Set by `copresent run` to the time at which it started, in microseconds since 1970.
pub const RUN_START: &str = "COPRESENT_RUN_START";

/// A report or trace newer than this belongs to this run. Without `copresent run`, it is now.
pub fn run_start() -> SystemTime {
    let microseconds = std::env::var(RUN_START)
        .ok()
        .and_then(|text| text.parse().ok());
    microseconds.map_or_else(SystemTime::now, |count| {
        SystemTime::UNIX_EPOCH + Duration::from_micros(count)
    })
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
