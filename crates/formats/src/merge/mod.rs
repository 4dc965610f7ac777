//! One file from the reports, or the traces, of several processes.

mod arrays;
mod reports;
mod traces;

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::{Format, Label, VERSION};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read {0}: {1}")]
    Unreadable(PathBuf, io::Error),
    #[error("{0} is not a report or trace of copresent: {1}")]
    Foreign(PathBuf, serde_json::Error),
    #[error("{0} is merged already")]
    Merged(PathBuf),
    #[error("{0} is unfinished: its process is running, was killed or could not write it")]
    Unfinished(PathBuf),
    #[error("{0} has version {1}, and this copresent reads version {VERSION}")]
    Version(PathBuf, u64),
    #[error("{0} is damaged: {1}")]
    Damaged(PathBuf, serde_json::Error),
    #[error("{0} and {1} are a report and a trace; merge each kind on its own")]
    TwoKinds(PathBuf, PathBuf),
    #[error("{0} and {1} come from the same process")]
    SameProcess(PathBuf, PathBuf),
    #[error("cannot write a temporary file: {0}")]
    Scratch(io::Error),
    #[error("cannot write the result")]
    Output(#[from] io::Error),
}

/// Flat, since serde would keep a whole trace in memory to flatten it.
#[derive(Clone, Copy, Deserialize)]
struct Identity {
    format: Format,
    version: u64,
    rank: Option<u64>,
    process: u64,
    start_unix_us: Option<u64>,
}

struct Input<'a> {
    path: &'a Path,
    identity: Identity,
}

type Parser = serde_json::Deserializer<serde_json::de::IoRead<BufReader<File>>>;

/// `blame` makes the error for a file that can be read, but not parsed.
fn parse_with<T>(
    path: &Path,
    blame: fn(PathBuf, serde_json::Error) -> Error,
    parse: impl FnOnce(&mut Parser) -> serde_json::Result<T>,
) -> Result<T, Error> {
    let file = File::open(path).map_err(|cause| Error::Unreadable(path.into(), cause))?;
    let mut parser = serde_json::Deserializer::from_reader(BufReader::new(file));
    let parsed = parse(&mut parser).and_then(|value| parser.end().map(|()| value));
    parsed.map_err(|cause| match cause.is_io() {
        true => Error::Unreadable(path.into(), cause.into()),
        false => blame(path.into(), cause),
    })
}

fn parse<T: DeserializeOwned>(
    path: &Path,
    blame: fn(PathBuf, serde_json::Error) -> Error,
) -> Result<T, Error> {
    parse_with(path, blame, |parser| T::deserialize(parser))
}

impl<'a> Input<'a> {
    fn open(path: &'a Path) -> Result<Self, Error> {
        // Each file is read twice, which a pipe cannot be.
        if path.metadata().is_ok_and(|file| !file.is_file()) {
            let cause = io::Error::other("it is not a plain file");
            return Err(Error::Unreadable(path.into(), cause));
        }
        let identity = parse::<Identity>(path, Error::Damaged);
        // Only a failure needs a second pass, to tell a damaged file from another kind.
        let Label { format, version } = match identity {
            Ok(Identity {
                format, version, ..
            }) => Label { format, version },
            Err(_) => parse(path, Error::Foreign)?,
        };
        match format {
            Format::MergedReport | Format::MergedTrace => Err(Error::Merged(path.into())),
            Format::UnfinishedReport => Err(Error::Unfinished(path.into())),
            _ if version != VERSION => Err(Error::Version(path.into(), version)),
            _ => identity.map(|identity| Self { path, identity }),
        }
    }
}

/// Files that belong together, in the order of their ranks.
pub struct Inputs<'a>(Vec<Input<'a>>);

impl<'a> Inputs<'a> {
    pub fn open(paths: &'a [PathBuf]) -> Result<Self, Error> {
        let inputs = paths.iter().map(|path| Input::open(path));
        let mut inputs = inputs.collect::<Result<Vec<_>, _>>()?;
        let process = |input: &Input| (input.identity.rank, input.identity.process);
        inputs.sort_by_key(process);
        for (first, second) in inputs.iter().zip(inputs.iter().skip(1)) {
            if first.identity.format != second.identity.format {
                return Err(Error::TwoKinds(first.path.into(), second.path.into()));
            }
            if process(first) == process(second) {
                return Err(Error::SameProcess(first.path.into(), second.path.into()));
            }
        }
        Ok(Self(inputs))
    }

    /// Of traces, one event at a time is in memory.
    pub fn merge(&self, output: impl Write) -> Result<(), Error> {
        let mut output = BufWriter::new(output);
        match self.0.first().map(|input| input.identity.format) {
            Some(Format::Trace) => traces::merge(&self.0, &mut output)?,
            _ => reports::merge(&self.0, &mut output)?,
        }
        Ok(output.flush()?)
    }
}
