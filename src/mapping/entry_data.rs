//! What an entry keeps besides its extent, counts and pointers.

use std::collections::BTreeSet;
use std::sync::Arc;

use copresent_table::Range;

use super::{Clause, DeviceTable};
use crate::device::Stream;
use crate::runtime::LendTo;
use crate::sys::error::Result;
use crate::sys::variables::Variable;

pub type Entry = copresent_table::Entry<EntryData>;
pub type Claim = copresent_table::Claim<'static, EntryData>;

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
    /// The bytes of its allocation that come before it, so that a struct's members stay aligned.
    pub padding: u8,
    extras: Option<Box<Extras>>,
}

/// Apart, so that a plain entry stays small.
#[derive(Default)]
pub struct Extras {
    /// What the compiler or the program has called it.
    pub name: Option<Arc<str>>,
    /// Looked for only while a tool is on.
    pub variable: Option<Arc<Variable>>,
    /// Where the array starts, if the entry is a section further in.
    pub base: Option<usize>,
    /// Set for members of a struct; other entries have their allocation to themselves.
    pub shared_allocation: Option<Arc<SharedAllocation>>,
    pub handle: Option<u64>,
    /// What updates have moved since the last try to pin the host memory.
    pub moved: usize,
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

    /// Keeps what the clause that made the entry says of its array.
    #[inline]
    pub(super) fn describe(&mut self, clause: &Clause, host: Range) {
        let name = clause.name.and_then(|name| name.parse());
        let base = (clause.base < host.start()).then_some(clause.base);
        if name.is_some() || base.is_some() {
            let extras = self.extras_mut();
            (extras.name, extras.base) = (name, base);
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

    pub fn variable(&self) -> Option<Arc<Variable>> {
        self.extras()?.variable.clone()
    }

    /// The name for messages.
    pub fn title(&self) -> Option<Arc<str>> {
        (self.name()).or_else(|| Some(self.variable()?.to_string().into()))
    }

    /// The allocation that the table has made for an entry with this device memory.
    pub(super) fn allocation(&self, device: Range) -> Range {
        let start = device.start() - usize::from(self.padding);
        let own = || Range::between(start, device.end()).expect("it was allocated");
        self.shared_allocation()
            .map_or_else(own, |shared| shared.memory)
    }

    /// The same, unless other entries share it.
    pub(super) fn own_allocation(&self, device: Range) -> Option<Range> {
        (self.shared_allocation().is_none()).then(|| self.allocation(device))
    }

    fn shared_allocation(&self) -> Option<&SharedAllocation> {
        self.extras()?.shared_allocation.as_deref()
    }
}

/// An allocation that goes back with its last user.
pub struct SharedAllocation {
    env: &'static DeviceTable,
    pub memory: Range,
}

impl SharedAllocation {
    /// Memory whose first use will be on `stream`, if it is given.
    pub fn new(env: &'static DeviceTable, bytes: usize, stream: Option<Stream>) -> Result<Self> {
        let memory = env.device.allocate(bytes, stream)?;
        Ok(Self { env, memory })
    }
}

impl Drop for SharedAllocation {
    fn drop(&mut self) {
        self.env.release_memory(self.memory, false);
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
