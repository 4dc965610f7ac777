//! A thread's way to entries that takes no lock and writes no shared memory.
//!
//! It remembers hits only, and checks each against the entry's own visibility. So inserting
//! invalidates nothing, and removing an entry invalidates that one alone.

use std::sync::Arc;

use super::{Entry, Payload, Table};
use crate::range::Range;

const HOT_ENTRIES: usize = 8;
const LARGE_TABLE: usize = 4096;
/// What a hit costs if the index has to search, in hits at rising addresses.
const SEARCH_COST: usize = 8;

/// Making an entry hot writes its reference count, which threads that read at random would fight
/// over. Promoting only now and then still lets a loop's few arrays settle.
const PROMOTION_PERIOD: u32 = 61;

/// The entries at some moment, sorted for binary search, shared by all threads.
pub struct Snapshot<P: Payload> {
    last_bytes: Box<[usize]>,
    entries: Box<[Arc<Entry<P>>]>,
}

impl<P: Payload> Snapshot<P> {
    pub(super) fn new(entries: Vec<Arc<Entry<P>>>) -> Self {
        Self {
            last_bytes: entries.iter().map(|entry| entry.host.last()).collect(),
            entries: entries.into(),
        }
    }

    pub(super) fn len(&self) -> usize {
        self.entries.len()
    }

    fn find(&self, range: Range) -> Option<&Arc<Entry<P>>> {
        let position = self
            .last_bytes
            .partition_point(|&last| last < range.start());
        let entry = self.entries.get(position)?;
        (entry.host.contains(range) && entry.is_visible()).then_some(entry)
    }
}

/// Serves one table.
pub struct Cache<P: Payload> {
    /// Start and length of each hot entry, so that the search reads two cache lines.
    hot_extents: [(usize, usize); HOT_ENTRIES],
    hot: [Option<Arc<Entry<P>>>; HOT_ENTRIES],
    next_hot: usize,
    snapshot: Option<Arc<Snapshot<P>>>,
    snapshot_hits: u32,
    /// What the hits that needed the lock have cost since the snapshot was taken.
    locked_cost: usize,
    last_locked: usize,
}

impl<P: Payload> Default for Cache<P> {
    fn default() -> Self {
        Self::new()
    }
}

impl<P: Payload> Cache<P> {
    pub const fn new() -> Self {
        Self {
            hot_extents: [(0, 0); HOT_ENTRIES],
            hot: [const { None }; HOT_ENTRIES],
            next_hot: 0,
            snapshot: None,
            snapshot_hits: 0,
            locked_cost: 0,
            last_locked: 0,
        }
    }

    /// The hot, visible entry that contains a range, which need not be a valid one.
    #[inline(always)]
    pub fn find_hot(&self, address: usize, bytes: usize) -> Option<&Arc<Entry<P>>> {
        for (&(start, len), entry) in self.hot_extents.iter().zip(&self.hot) {
            let offset = address.wrapping_sub(start);
            if offset < len {
                return entry
                    .as_ref()
                    .filter(|entry| bytes <= len - offset && entry.is_visible());
            }
        }
        None
    }

    /// Applies `read` to the visible entry that contains `range`. It must take no lock.
    #[inline]
    pub fn find<R>(
        &mut self,
        table: &Table<P>,
        range: Range,
        read: impl FnOnce(&Arc<Entry<P>>) -> R,
    ) -> Option<R> {
        if let Some(entry) = self.find_hot(range.start(), range.len()) {
            return Some(read(entry));
        }
        let entry = match self
            .snapshot
            .as_ref()
            .and_then(|snapshot| snapshot.find(range))
        {
            Some(entry) => {
                self.snapshot_hits = (self.snapshot_hits + 1) % PROMOTION_PERIOD;
                if self.snapshot_hits != 0 {
                    return Some(read(entry));
                }
                entry.clone()
            }
            None => return self.find_locked(table, range, read),
        };
        let result = read(&entry);
        self.promote(entry);
        Some(result)
    }

    #[inline(never)]
    fn find_locked<R>(
        &mut self,
        table: &Table<P>,
        range: Range,
        read: impl FnOnce(&Arc<Entry<P>>) -> R,
    ) -> Option<R> {
        let index = table.read();
        let entry = index.by_host.at_or_above(range.start());
        let entry = entry.filter(|entry| entry.host.contains(range) && entry.is_visible())?;
        let (result, len) = (read(entry), index.by_host.len());
        let is_onward = range.start() > std::mem::replace(&mut self.last_locked, range.start());
        self.locked_cost += if is_onward { 1 } else { SEARCH_COST };
        // A pass over a large table comes back to none of its entries.
        if is_onward && len > LARGE_TABLE && self.locked_cost <= len {
            return Some(result);
        }
        let entry = entry.clone();
        let address = |snapshot: &Option<Arc<Snapshot<P>>>| snapshot.as_ref().map(Arc::as_ptr);
        let newer =
            (address(&index.snapshot) != address(&self.snapshot)).then(|| index.snapshot.clone());
        drop(index);

        // A snapshot costs a step per entry, so waiting this long makes it a few steps per lookup.
        let is_due = self.locked_cost > 32 * SEARCH_COST + len;
        if let Some(snapshot) = newer.or_else(|| is_due.then(|| Some(table.renew_snapshot()))) {
            self.snapshot = snapshot;
            self.locked_cost = 0;
        }
        self.promote(entry);
        Some(result)
    }

    fn promote(&mut self, entry: Arc<Entry<P>>) {
        // The search stops at the first extent that fits, so a removed entry must not shadow this one.
        for (extent, hot) in self.hot_extents.iter_mut().zip(&mut self.hot) {
            if hot.take_if(|hot| hot.host.overlaps(entry.host)).is_some() {
                *extent = (0, 0);
            }
        }
        let slot = self
            .hot
            .iter()
            .position(Option::is_none)
            .unwrap_or_else(|| {
                self.next_hot = (self.next_hot + 1) % HOT_ENTRIES;
                self.next_hot
            });
        self.hot_extents[slot] = (entry.host.start(), entry.host.len());
        self.hot[slot] = Some(entry);
    }
}
