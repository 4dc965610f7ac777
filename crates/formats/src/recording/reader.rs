//! Reads a recording. Its notes are kept in memory, and its blocks are fetched when needed.

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use super::frame::{self, BLOCK_HEAD_BYTES, HEAD_BYTES, Head};
use super::writer::unfinished_path;
use super::{Array, BLOCK_BYTES, Copied, Digest, Extent, LABEL, Launch, Note, VERSION, invalid};
use crate::report::Origin;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0} holds no recording of rank {1}; make one with `copresent run --record`")]
    Missing(PathBuf, usize),
    #[error("{0} is unfinished: its process is running, crashed or was killed; record again")]
    Unfinished(PathBuf),
    #[error("cannot read the recording {0}: {1}")]
    Unreadable(PathBuf, io::Error),
    #[error("{0} is not a recording of copresent")]
    Foreign(PathBuf),
    #[error("the recording {0} has version {1}, and this copresent reads version {VERSION}")]
    Version(PathBuf, u64),
    #[error("the recording {0} is cut short; copy or record it again")]
    CutShort(PathBuf),
    #[error("the recording {0} is damaged: {1}")]
    Damaged(PathBuf, io::Error),
}

fn blame(path: &Path, cause: io::Error) -> Error {
    match cause.kind() {
        ErrorKind::UnexpectedEof => Error::CutShort(path.into()),
        ErrorKind::InvalidData => Error::Damaged(path.into(), cause),
        _ => Error::Unreadable(path.into(), cause),
    }
}

/// One state of an array.
pub struct Version {
    pub launch: usize,
    /// An origin.
    pub by: usize,
    /// Otherwise it was the state before the launch.
    pub is_output: bool,
    pub is_downloaded: bool,
    pub blocks: Vec<usize>,
}

pub struct History {
    pub array: Array,
    pub versions: Vec<Version>,
    pub copies: Vec<Copied>,
}

struct Block {
    digest: Digest,
    bytes: usize,
    position: u64,
    frame_bytes: usize,
}

pub struct Reader {
    path: PathBuf,
    file: File,
    blocks: Vec<Block>,
    pub origins: Vec<Origin>,
    pub arrays: Vec<History>,
    /// Their states have gone to `arrays`, and are left with no blocks.
    pub launches: Vec<Launch>,
    pub extent: Extent,
}

impl Reader {
    pub fn open(folder: &Path, rank: usize) -> Result<Self, Error> {
        let (path, unfinished) = (super::path(folder, rank), unfinished_path(folder, rank));
        match path.metadata() {
            Ok(file) if !file.is_file() => return Err(Error::Foreign(path)),
            Err(_) if unfinished.exists() => return Err(Error::Unfinished(unfinished)),
            Err(cause) if cause.kind() != ErrorKind::PermissionDenied => {
                return Err(Error::Missing(folder.into(), rank));
            }
            _ => {}
        }
        let opened = File::open(&path).and_then(|file| Ok((file.try_clone()?, file)));
        let (file, input) = opened.map_err(|cause| blame(&path, cause))?;
        let (mut input, mut label) = (BufReader::new(input), Vec::new());
        let position = input.by_ref().take(64).read_until(b'\n', &mut label);
        let position = position.map_err(|cause| blame(&path, cause))?;
        let label = String::from_utf8_lossy(&label);
        match (label.strip_prefix(LABEL)).and_then(|it| it.strip_suffix('\n')?.parse().ok()) {
            Some(VERSION) => {}
            Some(other) => return Err(Error::Version(path, other)),
            None if format!("{LABEL}{VERSION}").starts_with(&*label) => {
                return Err(Error::CutShort(path));
            }
            None => return Err(Error::Foreign(path)),
        }
        let mut reader = Self {
            path,
            file,
            blocks: Vec::new(),
            origins: Vec::new(),
            arrays: Vec::new(),
            launches: Vec::new(),
            extent: Extent {
                first_step: 1,
                last_step: u64::MAX,
                is_cut_off: true,
            },
        };
        match reader.read_frames(input, position as u64) {
            Ok(()) => Ok(reader),
            Err(cause) => Err(blame(&reader.path, cause)),
        }
    }

    fn read_frames(&mut self, mut input: BufReader<File>, mut position: u64) -> io::Result<()> {
        let (mut payload, file_bytes) = (Vec::new(), self.file.metadata()?.len());
        loop {
            let mut head = [0; HEAD_BYTES];
            input.read_exact(&mut head)?;
            let head = Head::parse(head);
            let frame_bytes = HEAD_BYTES + head.length;
            if ![frame::BLOCK, frame::NOTE].contains(&head.kind) {
                return Err(invalid(format!("no frame starts at byte {position}")));
            } else if position + frame_bytes as u64 > file_bytes {
                return Err(ErrorKind::UnexpectedEof.into());
            }
            let wanted = match head.kind {
                frame::BLOCK => head.length.min(BLOCK_HEAD_BYTES),
                _ => head.length,
            };
            payload.resize(wanted, 0);
            input.read_exact(&mut payload)?;
            if head.kind == frame::BLOCK {
                let (digest, bytes) = frame::block_head(&payload)?;
                self.blocks.push(Block {
                    digest,
                    bytes,
                    position,
                    frame_bytes,
                });
                input.seek_relative((head.length - wanted) as i64)?;
            } else {
                head.check(position, &payload)?;
                if self.add(serde_json::from_slice(&payload).map_err(invalid)?)? {
                    let is_last = position + frame_bytes as u64 == file_bytes;
                    return (is_last.then_some(())).ok_or_else(|| invalid("bytes follow its end"));
                }
            }
            position += frame_bytes as u64;
        }
    }

    /// Returns whether it was the last.
    fn add(&mut self, note: Note) -> io::Result<bool> {
        let bad = || invalid("a note that does not fit those before it");
        match note {
            Note::Origin(origin) => self.origins.push(origin),
            Note::Array(array) => {
                let is_sound = array.variable.iter().all(|it| it.element.is_sound())
                    && (1..1 << 48).contains(&array.bytes)
                    && array.offset < 1 << 48;
                let versions = is_sound.then(Vec::new).ok_or_else(bad)?;
                self.arrays.push(History {
                    array,
                    versions,
                    copies: Vec::new(),
                });
            }
            Note::Launch(mut launch) => {
                self.origins.get(launch.kernel).ok_or_else(bad)?;
                let inputs = launch.inputs.iter_mut().map(|state| (state, false));
                let outputs = launch.outputs.iter_mut().map(|state| (state, true));
                for (state, is_output) in inputs.chain(outputs) {
                    let history = self.arrays.get_mut(state.array).ok_or_else(bad)?;
                    let bytes = history.array.bytes;
                    let expected = (0..bytes).step_by(BLOCK_BYTES);
                    let expected = expected.map(|start| Some(BLOCK_BYTES.min(bytes - start)));
                    let found = state
                        .blocks
                        .iter()
                        .map(|&it| Some(self.blocks.get(it)?.bytes));
                    if state.by >= self.origins.len() || !found.eq(expected) {
                        return Err(bad());
                    }
                    history.versions.push(Version {
                        launch: self.launches.len(),
                        by: state.by,
                        is_output,
                        is_downloaded: false,
                        blocks: std::mem::take(&mut state.blocks),
                    });
                }
                self.launches.push(launch);
            }
            Note::Copy(mut copy) => {
                self.origins.get(copy.by).ok_or_else(bad)?;
                let history = self.arrays.get_mut(copy.array).ok_or_else(bad)?;
                if let Some(latest) = history.versions.last_mut() {
                    latest.is_downloaded |= copy.is_of_latest;
                }
                copy.before_launch = self.launches.len();
                history.copies.push(copy);
            }
            Note::End(extent) => {
                self.extent = extent;
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub fn digest(&self, block: usize) -> Digest {
        self.blocks[block].digest
    }

    fn with_payload<T>(
        &self,
        block: &Block,
        read: impl FnOnce(&[u8]) -> io::Result<T>,
    ) -> Result<T, Error> {
        let mut bytes = vec![0; block.frame_bytes];
        let outcome = (self.file.read_exact_at(&mut bytes, block.position)).and_then(|()| {
            let (head, payload) = bytes.split_first_chunk().expect("a frame has its head");
            Head::parse(*head).check(block.position, payload)?;
            read(payload)
        });
        outcome.map_err(|cause| blame(&self.path, cause))
    }

    pub fn block(&self, block: usize) -> Result<Vec<u8>, Error> {
        self.with_payload(&self.blocks[block], frame::unpack)
    }

    /// Reads every block, which a comparison need not.
    pub fn verify(&self) -> Result<(), Error> {
        (self.blocks.iter()).try_for_each(|block| self.with_payload(block, |_| Ok(())))
    }
}
