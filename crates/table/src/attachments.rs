//! The attached pointers that lie in an entry, and those that point into it.

use std::collections::BTreeSet;
use std::num::{NonZeroU64, NonZeroUsize};

use smallvec::SmallVec;

use crate::range::{POINTER_BYTES, Range};
use crate::small_map::SmallMap;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Attachment {
    /// Zero for a pointer that is detached, but may still hold a device address.
    pub count: u32,
    /// Whether the last detach gives the device copy the host's value back.
    pub restores: bool,
    /// A host address in the target's entry, while the device copy points there.
    pub target: Option<NonZeroUsize>,
    /// What the pointer held on the host when it was attached.
    pub host_value: usize,
    /// A digest of what was last written to the device copy.
    pub written: Option<NonZeroU64>,
}

/// Most entries that are pointed to at all have one pointer to them.
#[derive(Debug, Default)]
struct Referrers {
    first: Option<NonZeroUsize>,
    #[expect(clippy::box_collection, reason = "it keeps the set at one word")]
    others: Option<Box<BTreeSet<usize>>>,
}

impl Referrers {
    fn iter(&self) -> impl Iterator<Item = usize> {
        let others = self.others.iter().flat_map(|others| others.iter().copied());
        self.first.map(NonZeroUsize::get).into_iter().chain(others)
    }
}

#[derive(Debug, Default)]
struct Pointers {
    held: SmallMap<Attachment>,
    /// How many of those have a target.
    attached: usize,
    referrers: Referrers,
}

/// Pointers go by their host address, or slot. Boxed, since most entries have none.
#[derive(Debug, Default)]
pub struct Attachments(Option<Box<Pointers>>);

impl Attachments {
    /// Whether no pointer in the entry leads to device memory.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0
            .as_ref()
            .is_none_or(|pointers| pointers.attached == 0)
    }

    fn from(&self, slot: usize) -> impl Iterator<Item = (usize, Attachment)> {
        self.0
            .iter()
            .flat_map(move |pointers| pointers.held.from(slot))
    }

    pub fn iter(&self) -> impl Iterator<Item = (usize, Attachment)> {
        self.from(0)
    }

    #[inline]
    pub fn get(&self, slot: usize) -> Option<Attachment> {
        self.0.as_ref()?.held.get(slot)
    }

    #[inline]
    pub fn set(&mut self, slot: usize, attachment: Attachment) {
        let pointers = self.0.get_or_insert_default();
        let former = pointers.held.insert(slot, attachment).unwrap_or_default();
        pointers.attached += usize::from(attachment.target.is_some());
        pointers.attached -= usize::from(former.target.is_some());
    }

    #[inline]
    pub fn remove(&mut self, slot: usize) {
        self.shrink(|pointers| {
            let former = pointers.held.remove(slot).unwrap_or_default();
            pointers.attached -= usize::from(former.target.is_some());
        });
    }

    /// The parts of `range` that copies may touch: all but the pointers to device memory.
    pub fn gaps(&self, range: Range) -> SmallVec<[Range; 2]> {
        let mut gaps = SmallVec::new();
        let mut start = range.start();
        let near = self.from(start.saturating_sub(POINTER_BYTES - 1));
        for (slot, attachment) in near.take_while(|&(slot, _)| slot < range.end()) {
            if attachment.target.is_some() {
                gaps.extend(Range::between(start, slot));
                start = slot + POINTER_BYTES;
            }
        }
        gaps.extend(Range::between(start, range.end()));
        gaps
    }

    /// The slots of the pointers that are attached to this entry.
    pub fn referrers(&self) -> impl Iterator<Item = usize> {
        self.0.iter().flat_map(|pointers| pointers.referrers.iter())
    }

    #[inline]
    pub fn has_referrer(&self, slot: usize) -> bool {
        self.0.as_ref().is_some_and(|pointers| {
            let Referrers { first, others } = &pointers.referrers;
            *first == NonZeroUsize::new(slot)
                || others.as_ref().is_some_and(|others| others.contains(&slot))
        })
    }

    #[inline]
    pub fn add_referrer(&mut self, slot: usize) {
        if !self.has_referrer(slot) {
            let referrers = &mut self.0.get_or_insert_default().referrers;
            match referrers.first {
                None => referrers.first = NonZeroUsize::new(slot),
                Some(_) => _ = referrers.others.get_or_insert_default().insert(slot),
            }
        }
    }

    #[inline]
    pub fn remove_referrer(&mut self, slot: usize) {
        self.shrink(|Pointers { referrers, .. }| {
            referrers.first.take_if(|first| first.get() == slot);
            referrers.others.as_mut().map(|others| others.remove(&slot));
        });
    }

    fn shrink(&mut self, change: impl FnOnce(&mut Pointers)) {
        self.0.take_if(|pointers| {
            change(pointers);
            let Referrers { first, others } = &pointers.referrers;
            pointers.held.is_empty()
                && first.is_none()
                && others.as_ref().is_none_or(|others| others.is_empty())
        });
    }
}
