//! `copresent merge`: one file from the reports, or the traces, of several ranks.

mod reports;
mod traces;

use std::fs::Permissions;
use std::io::{BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;

pub const FAILED: u8 = 1;

const REPORT: &str = "copresent-report";
const TRACE: &str = "copresent-trace";
/// Of both formats, and of what they are merged into.
const VERSION: u64 = 1;

#[derive(clap::Args)]
pub struct Arguments {
    /// Where to write [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Files from `run --report`, or files from `run --trace`
    #[arg(value_name = "FILE", required = true)]
    inputs: Vec<PathBuf>,
}

#[derive(Deserialize)]
struct Header {
    format: String,
    rank: Option<u64>,
    process: u64,
}

/// A file of a format and a version that we know. Traces are large, so none is kept in memory.
struct Input<'a> {
    path: &'a Path,
    header: Header,
}

impl<'a> Input<'a> {
    fn open(path: &'a Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Label {
            format: String,
            version: u64,
        }

        let name = path.display();
        let text = read(path)?;
        let foreign = || format!("{name} is not a report or trace of copresent");
        let Label { format, version } = serde_json::from_slice(&text).with_context(foreign)?;
        match format.as_str() {
            REPORT | TRACE => {}
            reports::MERGED | traces::MERGED => bail!("{name} is merged already"),
            _ => bail!(foreign()),
        }
        ensure!(
            version == VERSION,
            "{name} has version {version}, and this copresent reads version {VERSION}"
        );
        let header = serde_json::from_slice(&text).with_context(|| damaged(path))?;
        Ok(Self { path, header })
    }
}

fn read(path: &Path) -> Result<Vec<u8>> {
    std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

fn damaged(path: &Path) -> String {
    format!("{} is damaged", path.display())
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let inputs = arguments.inputs.iter().map(|path| Input::open(path));
    let mut inputs = inputs.collect::<Result<Vec<_>>>()?;
    let identity = |input: &Input| (input.header.rank, input.header.process);
    inputs.sort_by_key(identity);
    for (first, second) in inputs.iter().zip(&inputs[1..]) {
        let names = format!("{} and {}", first.path.display(), second.path.display());
        ensure!(
            first.header.format == second.header.format,
            "{names} are a report and a trace; merge each kind on its own"
        );
        ensure!(
            identity(first) != identity(second),
            "{names} come from the same process"
        );
    }
    match arguments.output {
        Some(path) => {
            replace(&path, &inputs).with_context(|| format!("cannot write {}", path.display()))?
        }
        None => merge(&inputs, std::io::stdout().lock())?,
    }
    Ok(ExitCode::SUCCESS)
}

fn merge(inputs: &[Input], output: impl Write) -> Result<()> {
    let mut output = BufWriter::new(output);
    match inputs[0].header.format.as_str() {
        REPORT => reports::merge(inputs, &mut output)?,
        _ => traces::merge(inputs, &mut output)?,
    }
    Ok(output.flush()?)
}

/// Leaves the file as it was after any failure.
fn replace(path: &Path, inputs: &[Input]) -> Result<()> {
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    ensure!(path.is_file() || !path.exists(), "it is not a plain file");
    let is_output = |input: &Input| input.path.canonicalize().is_ok_and(|input| input == path);
    ensure!(
        !inputs.iter().any(is_output),
        "it is one of the files to merge"
    );
    let mut file = tempfile::Builder::new()
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(path.parent().unwrap_or(&path))?;
    merge(inputs, &mut file)?;
    file.persist(&path)?;
    Ok(())
}
