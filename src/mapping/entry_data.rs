//! What an entry keeps besides its extent and counts.

use std::collections::BTreeSet;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::device::{Device, Pending};
use crate::runtime::LendTo;
use copresent_table::Range;

pub type Entry = copresent_table::Entry<EntryData>;

impl copresent_table::Payload for EntryData {
    type Origin = super::Origin;
}

#[derive(Default)]
pub struct EntryData {
    pub lend_to: LendTo,
    /// The borrowers that we have lent the entry to.
    pub lent: u16,
    /// The borrowers that had it before we did.
    pub sources: u16,
    /// Set for members of a struct; other entries have their allocation to themselves.
    pub shared_allocation: Option<Arc<SharedAllocation>>,
    extras: Option<Box<Extras>>,
}

/// Apart, so that a plain entry stays small.
#[derive(Default)]
pub struct Extras {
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

impl EntryData {
    pub fn lent_to(lend_to: LendTo) -> Self {
        Self {
            lend_to,
            ..Self::default()
        }
    }

    pub fn extras(&self) -> Option<&Extras> {
        self.extras.as_deref()
    }

    pub fn extras_mut(&mut self) -> &mut Extras {
        self.extras.get_or_insert_default()
    }

    pub fn take_extras(&mut self) -> Option<Box<Extras>> {
        self.extras.take()
    }

    pub fn name(&self) -> Option<Arc<str>> {
        self.extras()?.name.clone()
    }
}

/// An allocation with several users, which goes back with the last.
pub struct SharedAllocation {
    device: &'static Device,
    pub memory: Range,
    pub pending: Mutex<Pending>,
}

impl SharedAllocation {
    pub fn new(device: &'static Device, memory: Range) -> Arc<Self> {
        Arc::new(Self {
            device,
            memory,
            pending: Mutex::default(),
        })
    }
}

impl Drop for SharedAllocation {
    fn drop(&mut self) {
        self.device
            .release(self.memory, std::mem::take(self.pending.get_mut()));
    }
}

#[test]
fn an_entry_and_its_reference_counts_fit_a_144_byte_heap_chunk() {
    assert!(
        size_of::<Entry>() + 2 * size_of::<usize>() <= 136,
        "{}",
        size_of::<Entry>()
    );
}
