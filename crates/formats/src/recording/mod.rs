//! What the kernels of one process left in their arrays. `docs/report.md` describes the format.

mod frame;
mod reader;
#[cfg(test)]
mod tests;
mod writer;

use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub use self::reader::{Error, History, Reader, Version};
pub use self::writer::{Writer, prepare};
use crate::report::Origin;
use crate::variable::Variable;

pub const VERSION: u64 = 1;
/// The first line is this, the version and a line feed.
const LABEL: &str = "copresent-recording ";
/// Arrays are cut into blocks, and each different block is stored once.
pub const BLOCK_BYTES: usize = 1 << 16;

pub type Digest = u128;

pub fn digest(block: &[u8]) -> Digest {
    xxhash_rust::xxh3::xxh3_128(block)
}

pub fn path(folder: &Path, rank: usize) -> PathBuf {
    folder.join(format!("rank-{rank}.recording"))
}

/// An array through all the times that it was mapped, or a scalar that kernels return.
#[derive(Clone, Serialize, Deserialize)]
pub struct Array {
    /// Without a section, in lower case.
    pub name: Option<String>,
    /// Tells apart those with one name that are mapped together.
    pub ordinal: usize,
    /// Where the mapped section starts in the variable.
    pub offset: usize,
    pub bytes: usize,
    pub variable: Option<Variable>,
}

/// The contents of an array. Arrays, origins and blocks are numbered in the order of the file.
#[derive(Serialize, Deserialize)]
pub struct State {
    pub array: usize,
    /// The origin of the kernel or upload that made them.
    pub by: usize,
    pub blocks: Vec<usize>,
}

#[derive(Serialize, Deserialize)]
pub struct Launch {
    /// An origin.
    pub kernel: usize,
    /// Which of that kernel's launches this is, from 1.
    pub step: u64,
    /// False for a kernel that was not selected.
    pub is_recorded: bool,
    /// Before it, of the arrays that something else had changed.
    pub inputs: Vec<State>,
    /// After it, of those that it changed.
    pub outputs: Vec<State>,
}

/// Some bytes of a variable, counted from its start, on their way between host and device.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Transfer {
    pub is_upload: bool,
    pub offset: usize,
    /// 0 for a copy by address, of which only the array is known.
    pub bytes: usize,
}

#[derive(Serialize, Deserialize)]
pub struct Copied {
    pub array: usize,
    /// An origin.
    pub by: usize,
    #[serde(flatten)]
    pub transfer: Transfer,
    /// For a download: the host has been given the array's latest state in the file.
    pub is_of_latest: bool,
    /// Known from its place in the file.
    #[serde(skip)]
    pub before_launch: usize,
}

/// What was left out on purpose, apart from arrays and kernels.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Extent {
    pub first_step: u64,
    pub last_step: u64,
    /// By the size limit, or by the end of a process that did not finish its work.
    pub is_cut_off: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Note {
    Origin(Origin),
    Array(Array),
    Launch(Launch),
    Copy(Copied),
    End(Extent),
}

fn invalid(cause: impl ToString) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, cause.to_string())
}
