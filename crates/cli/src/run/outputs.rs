//! The files of `--report` and `--trace`, before the program starts.

use std::ffi::OsString;
use std::fs::File;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use copresent_formats::run_of;
use copresent_setup::open_files::{FileId, reserve};
use copresent_setup::{Settings, expand_file_name, output_path};

/// Makes a file name absolute, since the program may change its folder. The file is written at
/// exit, so a name that cannot work is refused now, before hours of work.
pub fn absolute_pattern(pattern: &Path) -> Result<PathBuf> {
    let absolute = if pattern.is_absolute() {
        pattern.to_owned()
    } else {
        escape_percent(&std::env::current_dir()?).join(pattern)
    };
    let file = expand_file_name(&absolute);
    let names_folder = file.is_dir() || file.as_os_str().as_bytes().ends_with(b"/");
    ensure!(!names_folder, "that names a folder");
    let folder = file.parent().unwrap_or(&file);
    ensure!(folder.is_dir(), "there is no folder {}", folder.display());
    Ok(absolute)
}

fn escape_percent(path: &Path) -> PathBuf {
    let pieces: Vec<_> = path
        .as_os_str()
        .as_bytes()
        .split(|&byte| byte == b'%')
        .collect();
    OsString::from_vec(pieces.join(&b"%%"[..])).into()
}

/// Refuses one file for both, and empties an earlier run's: the program may never get to load the
/// library, which otherwise does that.
pub fn prepare(settings: &Settings) -> Result<()> {
    let folder = std::env::current_dir().unwrap_or_default();
    let paths = [&settings.report, &settings.trace]
        .map(|pattern| Some(output_path(&folder, pattern.as_ref()?)));
    if let [Some(report), Some(trace)] = &paths {
        let is_same = report == trace
            || FileId::at(report).is_some_and(|file| Some(file) == FileId::at(trace));
        ensure!(
            !is_same || takes_both(report),
            "the report and the trace would both go to {}; give each its own file",
            report.display()
        );
    }
    paths
        .iter()
        .flatten()
        .for_each(|path| _ = empty_earlier(path));
    Ok(())
}

/// A terminal, `/dev/null`, or standard output or error, which get one after the other.
fn takes_both(path: &Path) -> bool {
    path.metadata()
        .is_ok_and(|file| file.file_type().is_char_device() || FileId::from(file).is_console())
}

/// A failure is left for the library to report.
fn empty_earlier(path: &Path) -> Option<()> {
    let is_closed = FileId::at(path)?.descriptors().next().is_none();
    let path = (is_closed && path.is_file()).then_some(path)?;
    let file = File::options().read(true).write(true).open(path).ok()?;
    run_of(&file).ok()??;
    reserve(&file).then(|| file.set_len(0))?.ok()
}
