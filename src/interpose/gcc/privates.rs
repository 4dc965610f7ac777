//! A GCC kernel's own copies of the descriptors and pointer variables that are in no entry.
//!
//! Entries for them would go stale when an array is reallocated or its routine returns. Copies
//! that are made from the host's at every launch cannot.

use std::sync::{Arc, LazyLock};

use copresent_setup::DeviceKind;
use dashmap::DashMap;
use smallvec::SmallVec;
use xxhash_rust::xxh3::xxh3_128;

use crate::device::{Stream, When};
use crate::mapping::{Requester, SharedAllocation};
use crate::sys::error::Result;
use crate::sys::host;
use crate::sys::site::Site;
use copresent_table::{POINTER_BYTES, Range};

const MAX_REMEMBERED: usize = 1024;

/// A kernel that is launched again, with the same descriptors, on the same queue.
#[derive(PartialEq, Eq, Hash)]
struct Launch {
    device: usize,
    kernel: Site,
    stream: Option<Stream>,
    contents: u128,
}

/// On a GPU an upload takes a third as long as a small kernel.
static UPLOADED: LazyLock<DashMap<Launch, Arc<SharedAllocation>>> = LazyLock::new(DashMap::new);

#[derive(Default)]
pub struct Privates {
    bytes: SmallVec<[u8; 512]>,
    /// Each copied range, and its offset.
    copies: SmallVec<[(Range, usize); 8]>,
    /// The offsets of pointers to other copies, which hold offsets until the block has an address.
    relocations: SmallVec<[usize; 4]>,
}

impl Privates {
    pub fn offset_of(&self, address: usize) -> Option<usize> {
        let (range, offset) = self.copies.iter().find(|(range, _)| range.holds(address))?;
        Some(offset + (address - range.start()))
    }

    /// Returns the copy's offset.
    pub fn copy(&mut self, range: Range) -> usize {
        self.offset_of(range.start()).unwrap_or_else(|| {
            let offset = self.bytes.len().next_multiple_of(POINTER_BYTES);
            self.bytes.resize(offset, 0);
            host::with_bytes(range, |bytes| self.bytes.extend_from_slice(bytes));
            self.copies.push((range, offset));
            offset
        })
    }

    pub fn pointer(&mut self, offset: usize) -> &mut [u8; POINTER_BYTES] {
        self.bytes[offset..]
            .first_chunk_mut()
            .expect("the pointer was copied")
    }

    /// Says that the pointer at this offset points into the block itself.
    pub fn relocate(&mut self, offset: usize) {
        if !self.relocations.contains(&offset) {
            self.relocations.push(offset);
        }
    }

    #[inline]
    pub fn upload(&mut self, by: &Requester) -> Result<Option<Arc<SharedAllocation>>> {
        if self.bytes.is_empty() {
            return Ok(None);
        }
        if by.env.device.kind == DeviceKind::Cpu {
            return self.upload_anew(by).map(Some);
        }
        let launch = Launch {
            device: by.env.number(),
            kernel: by.origin.site,
            stream: by.stream,
            contents: xxh3_128(&self.bytes),
        };
        if let Some(block) = UPLOADED.get(&launch) {
            return Ok(Some(block.clone()));
        }
        if UPLOADED.len() >= MAX_REMEMBERED {
            forget_uploads();
        }
        let block = self.upload_anew(by)?;
        UPLOADED.insert(launch, block.clone());
        Ok(Some(block))
    }

    fn upload_anew(&mut self, by: &Requester) -> Result<Arc<SharedAllocation>> {
        let device = by.env.device;
        let block = SharedAllocation::new(device, device.allocate(self.bytes.len(), by.stream)?);
        let start = block.memory.start();
        for offset in std::mem::take(&mut self.relocations) {
            let pointer = self.pointer(offset);
            *pointer = usize::from_ne_bytes(*pointer)
                .wrapping_add(start)
                .to_ne_bytes();
        }
        let when = by.stream.map_or(When::BeforeLaunch, When::Queued);
        device
            .backend
            .write(start, &self.bytes, when)
            .map(|()| block)
    }
}

fn forget_uploads() {
    // The blocks go back to the pool, which may call the driver, once the map is unlocked.
    let blocks: Vec<_> = UPLOADED.iter().map(|block| block.clone()).collect();
    UPLOADED.clear();
    drop(blocks);
}
