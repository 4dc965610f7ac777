//! `copresent merge`: one file from the reports, or the traces, of several ranks.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use copresent_formats::merge::Inputs;
use copresent_setup::open_files::FileId;

pub const FAILED: u8 = 1;

#[derive(clap::Args)]
pub struct Arguments {
    /// Where to write [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Files from `run --report`, or files from `run --trace`
    #[arg(value_name = "FILE", required = true)]
    inputs: Vec<PathBuf>,
}

pub fn run(
    Arguments {
        output,
        inputs: paths,
    }: Arguments,
) -> Result<ExitCode> {
    let inputs = Inputs::open(&paths)?;
    match output {
        Some(path) => write(&path, &paths, &inputs)
            .with_context(|| format!("cannot write {}", path.display()))?,
        None => inputs.merge(std::io::stdout().lock())?,
    }
    Ok(ExitCode::SUCCESS)
}

fn write(path: &Path, paths: &[PathBuf], inputs: &Inputs) -> Result<()> {
    let file = FileId::at(path);
    let is_output = |input: &PathBuf| FileId::at(input) == file;
    ensure!(
        !paths.iter().any(is_output),
        "it is one of the files to merge"
    );
    match file.and_then(FileId::writer) {
        Some(stream) => Ok(inputs.merge(stream)?),
        None => replace(path, inputs),
    }
}

/// Leaves the file as it was after any failure.
fn replace(path: &Path, inputs: &Inputs) -> Result<()> {
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    ensure!(path.is_file() || !path.exists(), "it is not a plain file");
    let mut file = tempfile::Builder::new()
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(path.parent().unwrap_or(&path))?;
    if let Ok(earlier) = path.metadata() {
        file.as_file().set_permissions(earlier.permissions())?;
    }
    inputs.merge(&mut file)?;
    // A network file system reports a full disk only now.
    file.as_file().sync_all()?;
    file.persist(&path)?;
    Ok(())
}
