//! The pointers inside an entry whose device copies point at device memory.

use std::collections::BTreeMap;

use smallvec::SmallVec;

use crate::range::{POINTER_BYTES, Range};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Attachment {
    /// Zero for a pointer that is detached, but still holds a device address.
    pub count: u32,
    /// Whether the last detach gives the device copy the host's value back.
    pub restores: bool,
    /// A host address in the target's entry, while that exists.
    pub target: Option<usize>,
    /// What the pointer held on the host when it was attached.
    pub host_value: usize,
    /// A digest of what was last written to the device copy, set once the write is done.
    pub written: Option<u64>,
}

/// By the pointer's host address. Boxed, since most entries have none.
#[derive(Debug, Default)]
#[allow(clippy::box_collection)]
pub struct Attachments(Option<Box<BTreeMap<usize, Attachment>>>);

impl Attachments {
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub fn iter(&self) -> impl Iterator<Item = (usize, Attachment)> {
        self.0
            .iter()
            .flat_map(|map| map.iter().map(|(&slot, &attachment)| (slot, attachment)))
    }

    pub fn get_mut(&mut self, slot: usize) -> Option<&mut Attachment> {
        self.0.as_mut()?.get_mut(&slot)
    }

    pub fn get_or_insert(&mut self, slot: usize) -> &mut Attachment {
        self.0.get_or_insert_default().entry(slot).or_default()
    }

    pub fn remove(&mut self, slot: usize) {
        self.0.take_if(|map| {
            map.remove(&slot);
            map.is_empty()
        });
    }

    /// The parts of `range` that copies may touch: all but the attached pointers.
    pub fn gaps(&self, range: Range) -> SmallVec<[Range; 2]> {
        let mut gaps = SmallVec::new();
        let mut start = range.start();
        let near = start.saturating_sub(POINTER_BYTES - 1)..range.end();
        for (&slot, _) in self.0.iter().flat_map(|map| map.range(near.clone())) {
            gaps.extend(Range::between(start, slot));
            start = slot + POINTER_BYTES;
        }
        gaps.extend(Range::between(start, range.end()));
        gaps
    }
}
