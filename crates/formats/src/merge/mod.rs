//! One file from the reports, or the traces, of several processes.

mod arrays;
mod list;
mod reports;
mod traces;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};

use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Serialize};

use crate::{Format, Label, VERSION};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read {0}: {1}")]
    Unreadable(PathBuf, io::Error),
    #[error("{0} is not a report or trace of copresent: {1}")]
    Foreign(PathBuf, serde_json::Error),
    #[error("{0} is a trace, and this needs a report")]
    Trace(PathBuf),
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

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct ProcessId {
    rank: Option<u64>,
    process: u64,
}

/// Flat, since serde would keep a whole trace in memory to flatten it.
#[derive(Deserialize)]
struct Identity {
    format: Format,
    version: u64,
    rank: Option<u64>,
    process: Option<u64>,
    #[serde(default)]
    ranks: Vec<ProcessId>,
    start_unix_us: Option<u64>,
}

struct Input<'a> {
    path: &'a Path,
    identity: Identity,
    /// One, unless the file is merged. A merged trace names none.
    processes: Vec<ProcessId>,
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
        // Each file is read more than once, which a pipe cannot be.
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
        let mut identity = match format {
            Format::UnfinishedReport => return Err(Error::Unfinished(path.into())),
            _ if version != VERSION => return Err(Error::Version(path.into(), version)),
            _ => identity?,
        };
        let rank = identity.rank;
        let processes = match (format, identity.process) {
            (Format::MergedReport | Format::MergedTrace, _) => std::mem::take(&mut identity.ranks),
            (_, Some(process)) => vec![ProcessId { rank, process }],
            (_, None) => {
                let cause = serde_json::Error::missing_field("process");
                return Err(Error::Damaged(path.into(), cause));
            }
        };
        Ok(Self {
            path,
            identity,
            processes,
        })
    }

    fn is_merged(&self) -> bool {
        matches!(
            self.identity.format,
            Format::MergedReport | Format::MergedTrace
        )
    }

    fn is_trace(&self) -> bool {
        matches!(self.identity.format, Format::Trace | Format::MergedTrace)
    }
}

/// The fields that `T` has of a report, merged or not.
pub(crate) fn read_report<T: DeserializeOwned>(path: &Path) -> Result<T, Error> {
    match Input::open(path)?.is_trace() {
        true => Err(Error::Trace(path.into())),
        false => parse(path, Error::Damaged),
    }
}

/// Fails if the files overlap. A merged trace is known only by the start of its first process.
fn require_distinct(inputs: &[Input]) -> Result<(), Error> {
    let same = |one: &Input, other: &Input| Error::SameProcess(one.path.into(), other.path.into());
    let (mut processes, mut starts) = (BTreeMap::new(), BTreeMap::new());
    for input in inputs {
        for process in &input.processes {
            if let Some(other) = processes.insert(process, input) {
                return Err(same(other, input));
            }
        }
        if let Some(start) = input.identity.start_unix_us
            && let Some(other) = starts.insert(start, input)
            && (other.is_merged() || input.is_merged())
        {
            return Err(same(other, input));
        }
    }
    Ok(())
}

/// Files that belong together, in the order of their ranks.
pub struct Inputs<'a>(Vec<Input<'a>>);

impl<'a> Inputs<'a> {
    pub fn open(paths: &'a [PathBuf]) -> Result<Self, Error> {
        let inputs = paths.iter().map(|path| Input::open(path));
        let mut inputs = inputs.collect::<Result<Vec<_>, _>>()?;
        inputs.sort_by_key(|input| input.processes.first().copied());
        if let [only] = &*inputs
            && only.is_merged()
        {
            return Err(Error::Merged(only.path.into()));
        }
        for (first, second) in inputs.iter().zip(inputs.iter().skip(1)) {
            if first.is_trace() != second.is_trace() {
                return Err(Error::TwoKinds(first.path.into(), second.path.into()));
            }
        }
        require_distinct(&inputs)?;
        Ok(Self(inputs))
    }

    /// Of traces, one event at a time is in memory.
    pub fn merge(&self, output: impl Write) -> Result<(), Error> {
        let mut output = BufWriter::new(output);
        match self.0.iter().any(Input::is_trace) {
            true => traces::merge(&self.0, &mut output)?,
            false => reports::merge(&self.0, &mut output)?,
        }
        Ok(output.flush()?)
    }
}
