//! Writes a recording under another name, which replaces an earlier one only when it is whole.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::{Array, BLOCK_BYTES, Copied, Digest, Extent, LABEL, Launch, Note, VERSION, frame};
use crate::report::Origin;

const BUFFER_BYTES: usize = 1 << 20;
/// Kept free under the size limit for the last note.
const END_BYTES: u64 = 128;

pub(super) fn unfinished_path(folder: &Path, rank: usize) -> PathBuf {
    super::path(folder, rank).with_extension("unfinished")
}

/// Makes the folder, and fails if no recording could be written there.
pub fn prepare(folder: &Path, rank: usize) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    if super::path(folder, rank).is_dir() {
        return Err(io::ErrorKind::IsADirectory.into());
    }
    tempfile::tempfile_in(folder).map(drop)
}

pub struct Writer {
    file: File,
    paths: [PathBuf; 2],
    /// Follows the `written` bytes.
    buffer: Vec<u8>,
    written: u64,
    /// Where the last whole launch ends.
    kept: u64,
    limit: u64,
    is_full: bool,
    blocks: HashMap<Digest, usize>,
    counts: [usize; 2],
}

impl Writer {
    pub fn create(folder: &Path, rank: usize, limit: Option<usize>) -> io::Result<Self> {
        fs::create_dir_all(folder)?;
        let paths = [unfinished_path(folder, rank), super::path(folder, rank)];
        // Another process may be writing to the old one.
        _ = fs::remove_file(&paths[0]);
        let buffer = format!("{LABEL}{VERSION}\n").into_bytes();
        Ok(Self {
            file: File::create_new(&paths[0])?,
            paths,
            kept: buffer.len() as u64,
            buffer,
            written: 0,
            limit: limit.map_or(u64::MAX, |limit| (limit as u64).saturating_sub(END_BYTES)),
            is_full: false,
            blocks: HashMap::new(),
            counts: [0; 2],
        })
    }

    pub fn bytes(&self) -> u64 {
        self.written + self.buffer.len() as u64
    }

    /// From then on nothing is kept.
    pub fn is_full(&self) -> bool {
        self.is_full
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.write_all(&self.buffer)?;
        self.written = self.bytes();
        self.buffer.clear();
        Ok(())
    }

    fn append(&mut self, kind: u8, payload: &[u8]) -> io::Result<()> {
        let position = self.bytes();
        self.is_full |= position + (frame::HEAD_BYTES + payload.len()) as u64 > self.limit;
        if !self.is_full {
            frame::append(&mut self.buffer, position, kind, payload);
        }
        match self.buffer.len() {
            BUFFER_BYTES.. => self.flush(),
            _ => Ok(()),
        }
    }

    fn note(&mut self, note: Note) -> io::Result<()> {
        let ends_launch = matches!(note, Note::Launch(_) | Note::Copy(_));
        self.append(frame::NOTE, &serde_json::to_vec(&note)?)?;
        if ends_launch && !self.is_full {
            self.kept = self.bytes();
        }
        Ok(())
    }

    /// Like `array`, returns its number.
    pub fn origin(&mut self, origin: Origin) -> io::Result<usize> {
        self.counts[0] += 1;
        self.note(Note::Origin(origin)).map(|()| self.counts[0] - 1)
    }

    pub fn array(&mut self, array: Array) -> io::Result<usize> {
        self.counts[1] += 1;
        self.note(Note::Array(array)).map(|()| self.counts[1] - 1)
    }

    /// Stores the blocks that are new, and returns the numbers of all.
    pub fn blocks(&mut self, contents: &[u8], digests: &[Digest]) -> io::Result<Vec<usize>> {
        let mut numbers = Vec::with_capacity(digests.len());
        for (block, &digest) in contents.chunks(BLOCK_BYTES).zip(digests) {
            let next = self.blocks.len();
            let number = *self.blocks.entry(digest).or_insert(next);
            if number == next && !self.is_full {
                self.append(frame::BLOCK, &frame::pack(digest, block))?;
            }
            numbers.push(number);
        }
        Ok(numbers)
    }

    pub fn launch(&mut self, launch: Launch) -> io::Result<()> {
        self.note(Note::Launch(launch))
    }

    pub fn copy(&mut self, copy: Copied) -> io::Result<()> {
        self.note(Note::Copy(copy))
    }

    /// Returns the size of the file.
    pub fn finish(mut self, mut extent: Extent) -> io::Result<u64> {
        use std::io::Seek;
        self.flush()?;
        self.file.set_len(self.kept)?;
        self.written = self.file.seek(io::SeekFrom::End(0))?;
        extent.is_cut_off |= std::mem::take(&mut self.is_full);
        self.limit = u64::MAX;
        self.note(Note::End(extent))?;
        self.flush()?;
        fs::rename(&self.paths[0], &self.paths[1])?;
        Ok(self.written)
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.paths[0]);
    }
}
