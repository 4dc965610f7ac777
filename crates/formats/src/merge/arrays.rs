//! The arrays of all ranks. Each rank has up to 10,000, so they wait in a temporary file.

use std::cmp::Reverse;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::FileExt;

use serde::ser::{Error, SerializeSeq};
use serde::{Deserialize, Serialize, Serializer};

use crate::report::Array;

#[derive(Serialize, Deserialize)]
pub struct ArrayOfRank {
    pub rank: Option<u64>,
    #[serde(flatten)]
    pub array: Array,
}

/// Sorts as the arrays are listed.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Record {
    bytes_moved: Reverse<u64>,
    offset: u64,
    length: usize,
}

pub struct Arrays {
    file: BufWriter<File>,
    length: u64,
    records: Vec<Record>,
}

impl Arrays {
    pub fn new() -> io::Result<Self> {
        let file = BufWriter::new(tempfile::tempfile()?);
        Ok(Self {
            file,
            length: 0,
            records: Vec::new(),
        })
    }

    pub fn add(&mut self, item: ArrayOfRank) -> io::Result<()> {
        let bytes_moved = Reverse(item.array.totals.bytes_moved());
        let text = serde_json::to_vec(&item)?;
        self.records.push(Record {
            bytes_moved,
            offset: self.length,
            length: text.len(),
        });
        self.length += text.len() as u64;
        self.file.write_all(&text)
    }

    /// Comes after the last `add`.
    pub fn rank(&mut self) -> io::Result<()> {
        self.records.sort_unstable();
        self.file.flush()
    }

    fn read(&self, record: &Record) -> io::Result<ArrayOfRank> {
        let mut text = vec![0; record.length];
        self.file
            .get_ref()
            .read_exact_at(&mut text, record.offset)?;
        Ok(serde_json::from_slice(&text)?)
    }
}

impl Serialize for Arrays {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut list = serializer.serialize_seq(Some(self.records.len()))?;
        for record in &self.records {
            list.serialize_element(&self.read(record).map_err(S::Error::custom)?)?;
        }
        list.end()
    }
}
