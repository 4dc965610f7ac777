//! All that `__tgt_register_lib` is given, for making a copy of it.

use copresent_table::{POINTER_BYTES, Range};

use super::image::{Row, rows};
use crate::Memory;
use crate::error::Result;
use crate::host::{field, word};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryKind {
    /// With the address that a launch names it by.
    Kernel(usize),
    Variable(Range),
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    pub kind: EntryKind,
    /// The address of its symbol's name, which ends with a NUL.
    pub name: usize,
    /// Which word of the table has its address. The next has `name`.
    pub word: usize,
}

#[derive(Debug)]
pub struct Descriptor<'m> {
    pub table: &'m [u8],
    pub entries: Vec<Entry>,
    /// The code, once for each kind of device.
    pub binaries: Vec<Range>,
}

impl<'m> Descriptor<'m> {
    /// The descriptor is a count, the address of that many records, and the table's start and end.
    /// A record is a binary's start and end, and the table's again.
    pub fn read(address: usize, memory: &'m impl Memory) -> Result<Self> {
        const RECORD_BYTES: usize = 4 * POINTER_BYTES;
        let fields = memory.read(address, RECORD_BYTES)?;
        let count = u32::from_ne_bytes(field(fields, 0)) as usize;
        let records = memory.read(word(fields, 1), count * RECORD_BYTES)?;
        let (start, end) = (word(fields, 2), word(fields, 3));
        let table = memory.read(start, end.saturating_sub(start))?;
        let entry = |row: Row| Entry {
            kind: row.kind(),
            name: row.name,
            word: row.offset / POINTER_BYTES,
        };
        Ok(Self {
            table,
            entries: rows(table)?.into_iter().map(entry).collect(),
            binaries: (records.chunks_exact(RECORD_BYTES))
                .filter_map(|record| Range::between(word(record, 0), word(record, 1)))
                .collect(),
        })
    }
}
