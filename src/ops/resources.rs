//! What an entry keeps besides its extent and counts.

use std::collections::BTreeSet;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::device::{Device, Pending};
use crate::range::Range;
use crate::runtime::Audience;
use crate::table;

pub type Entry = table::Entry<Resources>;

#[derive(Default)]
pub struct Resources {
    pub audience: Audience,
    /// The borrowers that we have lent the entry to.
    pub lent: u16,
    /// The borrowers that had it before we did.
    pub sources: u16,
    /// Set for members of a struct; other entries have their allocation to themselves.
    pub shared_block: Option<Arc<SharedBlock>>,
    rare: Option<Box<Rare>>,
}

/// Apart, so that a plain entry stays small.
#[derive(Default)]
pub struct Rare {
    pub name: Option<Arc<str>>,
    /// Where the array starts, if the entry is a section further in.
    pub base: Option<usize>,
    pub pending: Pending,
    /// The pointers that are attached to this entry.
    pub referrers: BTreeSet<usize>,
    pub handle: Option<u64>,
    /// Where the program has associated the entry with the very memory that it has.
    pub redundant_associations: BTreeSet<usize>,
}

impl Resources {
    pub fn for_audience(audience: Audience) -> Self {
        Self {
            audience,
            ..Self::default()
        }
    }

    pub fn rare(&self) -> Option<&Rare> {
        self.rare.as_deref()
    }

    pub fn rare_mut(&mut self) -> &mut Rare {
        self.rare.get_or_insert_default()
    }

    pub fn take_rare(&mut self) -> Option<Box<Rare>> {
        self.rare.take()
    }

    pub fn name(&self) -> Option<Arc<str>> {
        self.rare()?.name.clone()
    }
}

/// An allocation with several users, which goes back with the last.
pub struct SharedBlock {
    device: &'static Device,
    pub memory: Range,
    pub pending: Mutex<Pending>,
}

impl SharedBlock {
    pub fn new(device: &'static Device, memory: Range) -> Arc<Self> {
        Arc::new(Self {
            device,
            memory,
            pending: Mutex::default(),
        })
    }
}

impl Drop for SharedBlock {
    fn drop(&mut self) {
        self.device
            .release(self.memory, std::mem::take(self.pending.get_mut()));
    }
}

#[test]
#[cfg(not(loom))]
fn an_entry_and_its_reference_counts_fit_a_144_byte_heap_chunk() {
    assert!(
        size_of::<Entry>() + 2 * size_of::<usize>() <= 136,
        "{}",
        size_of::<Entry>()
    );
}
