//! Device memory, for the tools to read.

use std::ops::Deref;

use copresent_setup::DeviceKind;
use copresent_table::Range;
use copresent_table::section::StridedCopy;

use super::{DeviceTable, Entry};
use crate::device::{Direction, When};

pub enum Contents {
    /// The CPU device's memory itself, which its owner must keep meanwhile.
    InPlace(Range),
    Copied(Vec<u8>),
}

impl Deref for Contents {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            // SAFETY: the CPU device's memory is the process's, and the construct keeps it.
            Self::InPlace(memory) => unsafe {
                std::slice::from_raw_parts(memory.start() as *const u8, memory.len())
            },
            Self::Copied(bytes) => bytes,
        }
    }
}

impl DeviceTable {
    /// The device copy of part of an entry. `None` if the device has failed.
    pub fn contents_of(&self, entry: &Entry, part: Range) -> Option<Contents> {
        let (host, lease) = (part.start(), self.lease_current(entry));
        let device = (lease.as_ref()).map_or(entry.device_address(host), |it| it.address(host));
        self.contents_at(Range::new(device, part.len()).ok()?)
    }

    pub fn contents_at(&self, memory: Range) -> Option<Contents> {
        if self.device.kind == DeviceKind::Cpu {
            return Some(Contents::InPlace(memory));
        }
        let mut bytes = vec![0; memory.len()];
        let block = StridedCopy::contiguous(bytes.as_mut_ptr() as _, memory.start(), memory.len());
        let copied = (self.device.backend).copy(&block, Direction::ToHost, When::Now);
        copied.ok().map(|()| Contents::Copied(bytes))
    }
}
