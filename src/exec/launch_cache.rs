//! A thread's recent kernels. A time loop passes the same lists again and again, and then needs
//! neither decoding nor lookups.

use std::cell::RefCell;
use std::hash::{BuildHasher, Hash};

use copresent_table::Range;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::privates::Upload;
use super::translation::Reads;
use crate::device::Stream;
use crate::mapping::globals::Places;
use crate::mapping::{DeviceTable, MapList, Mapped, Origin, PointerClause, Requester};
use crate::sys::host;

const MAX_PLANS: usize = 1024;

/// One launch, which can be repeated if `mapped` says so. If not, its upload may still serve.
pub(super) struct Plan<Item, Rewritten> {
    env: &'static DeviceTable,
    origin: Origin,
    /// The upload was made in this stream's order.
    stream: Option<Stream>,
    items: Vec<Item>,
    /// The descriptors and pointers that the kernel has copies of, and what they held.
    copied: Vec<(Range, Vec<u8>)>,
    /// How many of those are not also the list's links.
    unlinked: usize,
    pub list: MapList,
    pub mapped: Mapped,
    pub rewritten: Rewritten,
    pub upload: Option<Upload>,
    pub places: Places,
}

impl<Item: Copy + Eq, Rewritten> Plan<Item, Rewritten> {
    pub fn new(
        by: &Requester,
        items: impl Iterator<Item = Item>,
        list: MapList,
        mapped: Mapped,
        rewritten: Rewritten,
        reads: Reads,
    ) -> Box<Self> {
        // An absent pointer is not attached, and under `nowait` its frame may be gone by now.
        let matters = |link: &&PointerClause| {
            !link.is_counted() || by.env.visible_at(link.slot.start()).is_some()
        };
        let links = list.links.iter().filter(matters);
        let mut linked: Vec<_> = links.map(PointerClause::extent).collect();
        linked.dedup();
        let mut ranges = reads.copied;
        ranges.retain(|range| !linked.contains(range));
        let unlinked = ranges.len();
        let contents = |range| (range, host::with_bytes(range, <[u8]>::to_vec));
        let copied = ranges
            .into_iter()
            .chain(linked)
            .filter(|_| mapped.is_repeatable);
        Box::new(Self {
            env: by.env,
            origin: by.origin,
            stream: by.stream,
            items: items.collect(),
            copied: copied.map(contents).collect(),
            unlinked,
            list,
            mapped,
            rewritten,
            upload: reads.upload,
            places: reads.places,
        })
    }

    #[inline]
    pub fn is_worth_keeping(&self) -> bool {
        self.mapped.is_repeatable || self.upload.is_some()
    }

    /// The items come first, since they vouch for the memory that is compared next.
    #[inline]
    pub fn fits(&self, items: impl ExactSizeIterator<Item = Item>) -> bool {
        let is_unchanged =
            |(range, before): &(Range, Vec<u8>)| host::with_bytes(*range, |now| now == before);
        self.mapped.is_repeatable
            && self.items.len() == items.len()
            && items.zip(&self.items).all(|(now, before)| now == *before)
            && self.copied.iter().all(is_unchanged)
    }

    /// False if something that the kernel has a copy of has been mapped since.
    #[inline]
    pub fn has_its_privates(&self, by: &Requester) -> bool {
        (self.copied.iter().take(self.unlinked)).all(|(range, _)| by.env.table.is_vacant(*range))
    }
}

type Slot<Item, Rewritten> = Option<Box<Plan<Item, Rewritten>>>;

/// Each front end has one in a thread-local variable.
pub struct LaunchCache<Item, Rewritten>(RefCell<FxHashMap<u64, Slot<Item, Rewritten>>>);

impl<Item: Hash, Rewritten> LaunchCache<Item, Rewritten> {
    pub const fn new() -> Self {
        Self(RefCell::new(FxHashMap::with_hasher(FxBuildHasher)))
    }

    /// One routine is often called for several arrays and queues, so those count too.
    #[inline]
    pub(super) fn key(by: &Requester, items: impl Iterator<Item = Item>) -> u64 {
        let start = FxBuildHasher.hash_one((by.origin.site, by.stream, std::ptr::from_ref(by.env)));
        // Each item is hashed alone, so that the processor overlaps the multiplications.
        items.fold(start, |key, item| {
            key.rotate_left(7)
                .wrapping_add(FxBuildHasher.hash_one(item))
        })
    }

    #[inline]
    pub(super) fn take(&self, key: u64, by: &Requester) -> Slot<Item, Rewritten> {
        let plan = self.0.borrow_mut().get_mut(&key)?.take();
        plan.filter(|plan| {
            std::ptr::eq(plan.env, by.env) && (plan.origin, plan.stream) == (by.origin, by.stream)
        })
    }

    #[inline]
    pub(super) fn keep(&self, key: u64, plan: Box<Plan<Item, Rewritten>>) {
        let mut plans = self.0.borrow_mut();
        let is_full = plans.len() >= MAX_PLANS && !plans.contains_key(&key);
        let forgotten = (
            is_full.then(|| std::mem::take(&mut *plans)),
            plans.insert(key, Some(plan)),
        );
        // Their uploads go back to the pool, which may call the driver.
        drop((plans, forgotten));
    }
}
