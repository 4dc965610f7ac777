//! A kernel's own copies of the descriptors, pointers and lambdas that are in no entry.
//!
//! Entries for them would go stale when an array is reallocated or its routine returns. Copies
//! that are compared with the host's at every launch cannot.

use copresent_table::{POINTER_BYTES, Range};
use smallvec::SmallVec;

use crate::device::When;
use crate::mapping::{Requester, SharedAllocation};
use crate::sys::error::Result;
use crate::sys::host;

#[derive(Default)]
pub struct Privates {
    bytes: SmallVec<[u8; 512]>,
    /// Each copied range, and its offset.
    copies: SmallVec<[(Range, usize); 8]>,
    /// The offsets of pointers to other copies, which hold offsets until the block has an address.
    relocations: SmallVec<[usize; 4]>,
    /// Whether the kernel may change them, so that they serve only one launch.
    pub(super) are_written: bool,
}

/// The copies in device memory.
pub struct Upload {
    block: SharedAllocation,
    /// Before their relocation. Empty if the kernel may have changed them.
    bytes: Vec<u8>,
}

impl Upload {
    #[inline]
    pub fn memory(&self) -> Range {
        self.block.memory
    }

    pub(super) fn may_serve_again(&self) -> bool {
        !self.bytes.is_empty()
    }
}

impl Privates {
    pub fn offset_of(&self, range: Range) -> Option<usize> {
        let (copied, offset) = self
            .copies
            .iter()
            .find(|(copied, _)| copied.contains(range))?;
        Some(offset + (range.start() - copied.start()))
    }

    /// Returns the copy's offset.
    pub fn copy(&mut self, range: Range) -> usize {
        self.offset_of(range).unwrap_or_else(|| {
            let offset = self.append(range);
            self.copies.push((range, offset));
            offset
        })
    }

    /// A copy that no other item shares, and that the kernel may change. Returns its offset.
    pub fn copy_to_write(&mut self, range: Range, alignment: usize) -> usize {
        self.are_written = true;
        (self.bytes).resize(self.bytes.len().next_multiple_of(alignment), 0);
        self.append(range)
    }

    fn append(&mut self, range: Range) -> usize {
        let offset = self.bytes.len();
        host::with_bytes(range, |bytes| self.bytes.extend_from_slice(bytes));
        (self.bytes).resize(self.bytes.len().next_multiple_of(POINTER_BYTES), 0);
        offset
    }

    pub fn set_pointer(&mut self, offset: usize, value: usize) {
        self.bytes[offset..][..POINTER_BYTES].copy_from_slice(&value.to_ne_bytes());
    }

    /// Points the pointer at one offset to another offset in the block.
    pub fn set_inner_pointer(&mut self, offset: usize, target: usize) {
        self.set_pointer(offset, target);
        if !self.relocations.contains(&offset) {
            self.relocations.push(offset);
        }
    }

    pub(super) fn copied(&self) -> Vec<Range> {
        self.copies.iter().map(|&(range, _)| range).collect()
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// For a runtime that uploads the copies itself. Words, so that they are aligned.
    pub fn on_host(&self) -> Box<[usize]> {
        let (words, _) = self.bytes.as_chunks();
        words.iter().copied().map(usize::from_ne_bytes).collect()
    }

    /// On a GPU an upload takes a third as long as a small kernel, so an equal one is used again.
    pub(super) fn upload(
        &mut self,
        by: &Requester,
        earlier: Option<Upload>,
    ) -> Result<Option<Upload>> {
        if self.bytes.is_empty() {
            return Ok(None);
        }
        let earlier = earlier.filter(|it| !self.are_written && it.bytes[..] == self.bytes[..]);
        let is_new = earlier.is_none();
        let upload = match earlier {
            Some(upload) => upload,
            None => Upload {
                block: SharedAllocation::new(by.env, self.bytes.len(), by.stream)?,
                bytes: if self.are_written {
                    Vec::new()
                } else {
                    self.bytes.to_vec()
                },
            },
        };
        let start = upload.memory().start();
        for offset in std::mem::take(&mut self.relocations) {
            let target = *self.bytes[offset..]
                .first_chunk()
                .expect("the pointer was copied");
            self.set_pointer(offset, usize::from_ne_bytes(target).wrapping_add(start));
        }
        if is_new {
            let when = by.stream.map_or(When::BeforeLaunch, When::Queued);
            by.env.device.backend.write(start, &self.bytes, when)?;
        }
        Ok(Some(upload))
    }
}
