//! The table that LLVM registers with a program's or a library's device images.

use copresent_table::{POINTER_BYTES, Range};

use super::EntryKind;
use crate::Memory;
use crate::error::{DecodeError, Result};
use crate::host::{extent, field, word};

/// A global from `declare target`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Variable {
    pub host: Range,
    /// The address of its symbol's name, which ends with a NUL.
    pub name: usize,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Image {
    pub variables: Vec<Variable>,
    /// Whether its code says `requires unified_shared_memory`.
    pub shares_memory: bool,
}

/// The byte offsets in an entry. Its address is followed by its name and its size.
struct Layout {
    bytes: usize,
    address: usize,
    flags: usize,
    data: usize,
}

const LLVM_19: Layout = Layout {
    bytes: 32,
    address: 0,
    flags: 24,
    data: 28,
};
const LLVM_20: Layout = Layout {
    bytes: 56,
    address: 16,
    flags: 12,
    data: 40,
};
/// From LLVM 20 on, an entry starts with a word of zero, its version and its language.
const VERSION: u16 = 1;
const OPENMP: u16 = 1;

const INDIRECT_FUNCTION: u32 = 0x08;
const REQUIREMENTS: u32 = 0x10;
const VIRTUAL_TABLE: u32 = 0x20;
/// Those three, `link`, constructor and destructor.
const KNOWN_FLAGS: u32 = 0x3f;
const UNIFIED_SHARED_MEMORY: u32 = 0x08;

/// In LLVM 19 an entry starts with its address, which only that of the requirements lacks.
fn is_llvm_19(entries: &[u8]) -> bool {
    entries.len() >= LLVM_19.bytes
        && (word(entries, 0) != 0
            || u32::from_ne_bytes(field(entries, LLVM_19.flags)) == REQUIREMENTS)
}

/// Other languages, such as CUDA, keep their entries in the same table.
fn is_openmp(entry: &[u8]) -> Result<bool> {
    let [version, language] = [8, 10].map(|at| u16::from_ne_bytes(field(entry, at)));
    match version {
        VERSION => Ok(language == OPENMP),
        _ => unknown("version", version.into()),
    }
}

fn unknown<T>(field: &'static str, value: usize) -> Result<T> {
    Err(DecodeError::UnknownImage { field, value })
}

/// One of OpenMP's entries.
pub(super) struct Row {
    /// Of its address, in the table.
    pub offset: usize,
    address: usize,
    pub name: usize,
    size: usize,
    flags: u32,
    data: u32,
}

impl Row {
    pub fn kind(&self) -> EntryKind {
        match extent(self.address, self.size) {
            // libomptarget looks these up by their host addresses, to translate calls.
            _ if self.flags & (INDIRECT_FUNCTION | VIRTUAL_TABLE | REQUIREMENTS) != 0 => {
                EntryKind::Other
            }
            Some(host) => EntryKind::Variable(host),
            None if self.size == 0 => EntryKind::Kernel(self.address),
            None => EntryKind::Other,
        }
    }
}

pub(super) fn rows(entries: &[u8]) -> Result<Vec<Row>> {
    let is_newer = !is_llvm_19(entries);
    let layout = if is_newer { LLVM_20 } else { LLVM_19 };
    let mut rows = Vec::new();
    for (position, entry) in entries.chunks(layout.bytes).enumerate() {
        if entry.len() < layout.bytes {
            return unknown("size", entry.len());
        } else if is_newer && !is_openmp(entry)? {
            continue;
        }
        let [address, name, size] = [0, 1, 2].map(|i| word(&entry[layout.address..], i));
        let [flags, data] =
            [layout.flags, layout.data].map(|at| u32::from_ne_bytes(field(entry, at)));
        if flags & !KNOWN_FLAGS != 0 {
            return unknown("flags", flags as usize);
        }
        let offset = position * layout.bytes + layout.address;
        rows.push(Row {
            offset,
            address,
            name,
            size,
            flags,
            data,
        });
    }
    Ok(rows)
}

impl Image {
    /// Reads what `__tgt_register_lib` is given: the count and address of the images, then where
    /// the entries start and end.
    pub fn read(descriptor: usize, memory: &impl Memory) -> Result<Self> {
        let bounds = memory.read(descriptor, 4 * POINTER_BYTES)?;
        let (start, end) = (word(bounds, 2), word(bounds, 3));
        let entries = memory.read(start, end.saturating_sub(start))?;
        let mut image = Self::default();
        for row in rows(entries)? {
            image.shares_memory |=
                row.flags == REQUIREMENTS && row.data & UNIFIED_SHARED_MEMORY != 0;
            if let EntryKind::Variable(host) = row.kind() {
                let name = row.name;
                image.variables.push(Variable { host, name });
            }
        }
        Ok(image)
    }
}
