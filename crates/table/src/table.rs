//! The entries of one device, by host and by device address.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::{Arc, PoisonError};

use crate::cache::Snapshot;
use crate::entry::{Entry, Payload};
use crate::guard::Claim;
use crate::index::{Extent, Index};
use crate::range::Range;
use crate::sync::{POISONED, RwLock};

/// How a range lies among the entries, claimed ones included.
pub enum Found<P: Payload> {
    Inside(Arc<Entry<P>>),
    /// Every entry that it hits, in address order.
    Partial(Vec<Arc<Entry<P>>>),
    Absent,
}

impl<P: Payload> Found<P> {
    pub fn hits(&self) -> &[Arc<Entry<P>>] {
        match self {
            Self::Inside(entry) => std::slice::from_ref(entry),
            Self::Partial(hits) => hits,
            Self::Absent => &[],
        }
    }
}

pub(crate) struct HostSide;
struct DeviceSide;

impl<P: Payload> Extent<Arc<Entry<P>>> for HostSide {
    fn of(entry: &Arc<Entry<P>>) -> Range {
        entry.host
    }
}

impl<P: Payload> Extent<Arc<Entry<P>>> for DeviceSide {
    fn of(entry: &Arc<Entry<P>>) -> Range {
        entry.device
    }
}

pub(crate) struct Indices<P: Payload> {
    pub by_host: Index<Arc<Entry<P>>, HostSide>,
    /// Made at the first question, since most programs never ask by device address.
    by_device: Option<ByDevice<P>>,
    pub snapshot: Option<Arc<Snapshot<P>>>,
}

impl<P: Payload> Indices<P> {
    fn by_device(&mut self) -> &ByDevice<P> {
        self.by_device.get_or_insert_with(|| {
            let mut by_device = ByDevice {
                entries: Index::new(),
                aliases: Aliases {
                    entries: BTreeMap::new(),
                    longest: 0,
                },
            };
            (self.by_host.iter()).for_each(|entry| by_device.insert(entry));
            by_device
        })
    }

    #[inline]
    fn link(&mut self, entry: &Arc<Entry<P>>) {
        self.by_host.insert(entry.clone());
        if let Some(by_device) = &mut self.by_device {
            by_device.insert(entry);
        }
    }

    #[inline]
    fn unlink(&mut self, entry: &Arc<Entry<P>>) {
        self.by_host.remove(entry.host);
        if let Some(by_device) = &mut self.by_device
            && !by_device.aliases.remove(entry)
        {
            by_device.entries.remove(entry.device);
        }
    }
}

struct ByDevice<P: Payload> {
    entries: Index<Arc<Entry<P>>, DeviceSide>,
    aliases: Aliases<P>,
}

impl<P: Payload> ByDevice<P> {
    fn overlapping(&self, range: Range) -> Option<&Arc<Entry<P>>> {
        let first = self.entries.overlapping(range).next();
        first.or_else(|| self.aliases.overlapping(range))
    }

    fn insert(&mut self, entry: &Arc<Entry<P>>) {
        match self.overlapping(entry.device).is_some() {
            true => self.aliases.insert(entry.clone()),
            false => self.entries.insert(entry.clone()),
        }
    }
}

/// Entries on device memory that another entry has too, as OpenMP's association allows.
struct Aliases<P: Payload> {
    /// By last device byte, then by host address.
    entries: BTreeMap<(usize, usize), Arc<Entry<P>>>,
    /// Bounds how far above a range an alias of it can end.
    longest: usize,
}

impl<P: Payload> Aliases<P> {
    fn key(entry: &Entry<P>) -> (usize, usize) {
        (entry.device.last(), entry.host.start())
    }

    fn insert(&mut self, entry: Arc<Entry<P>>) {
        self.longest = self.longest.max(entry.device.len());
        self.entries.insert(Self::key(&entry), entry);
    }

    fn remove(&mut self, entry: &Entry<P>) -> bool {
        self.entries.remove(&Self::key(entry)).is_some()
    }

    fn overlapping(&self, range: Range) -> Option<&Arc<Entry<P>>> {
        let near = (range.start(), 0)..(range.end().saturating_add(self.longest), 0);
        let mut entries = self.entries.range(near).map(|(_, entry)| entry);
        entries.find(|entry| entry.device.overlaps(range))
    }
}

/// Why an entry could not be inserted.
pub enum Clash<P: Payload> {
    /// Its host range is taken.
    Host,
    /// This entry has its device memory.
    Device(Arc<Entry<P>>),
}

pub struct Table<P: Payload> {
    /// Lock order: nothing is locked, and nothing foreign is called, under this lock or under an
    /// entry's. Long transitions claim the entry instead.
    indices: RwLock<Indices<P>>,
}

impl<P: Payload> Default for Table<P> {
    fn default() -> Self {
        Self::new()
    }
}

impl<P: Payload> Table<P> {
    pub fn new() -> Self {
        let indices = RwLock::new(Indices {
            by_host: Index::new(),
            by_device: None,
            snapshot: None,
        });
        Self { indices }
    }

    pub(crate) fn read(&self) -> impl Deref<Target = Indices<P>> {
        self.indices.read().expect(POISONED)
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn len(&self) -> usize {
        self.read().by_host.len()
    }

    /// In address order.
    pub fn entries(&self) -> Vec<Arc<Entry<P>>> {
        self.read().by_host.iter().cloned().collect()
    }

    #[inline]
    pub fn find(&self, range: Range) -> Found<P> {
        let indices = self.read();
        match indices.by_host.at_or_above(range.start()) {
            Some(entry) if entry.host.contains(range) => Found::Inside(entry.clone()),
            Some(entry) if entry.host.overlaps(range) => {
                Found::Partial(indices.by_host.overlapping(range).cloned().collect())
            }
            _ => Found::Absent,
        }
    }

    #[inline]
    pub fn containing(&self, range: Range) -> Option<Arc<Entry<P>>> {
        let indices = self.read();
        let entry = indices.by_host.at_or_above(range.start());
        entry.filter(|entry| entry.host.contains(range)).cloned()
    }

    pub fn is_vacant(&self, range: Range) -> bool {
        !self.read().by_host.has_any_in(range)
    }

    pub fn overlapping(&self, range: Range) -> Vec<Arc<Entry<P>>> {
        self.read().by_host.overlapping(range).cloned().collect()
    }

    /// The entry that holds a host address, or else the next one above it.
    pub fn at_or_above(&self, address: usize) -> Option<Arc<Entry<P>>> {
        self.read().by_host.at_or_above(address).cloned()
    }

    /// An entry whose device memory overlaps `range`.
    pub fn on_device(&self, range: Range) -> Option<Arc<Entry<P>>> {
        if let Some(by_device) = &self.read().by_device {
            return by_device.overlapping(range).cloned();
        }
        let mut indices = self.indices.write().expect(POISONED);
        indices.by_device().overlapping(range).cloned()
    }

    /// Inserts a new entry in place of `replaced`, which must be all that it overlaps. Those then
    /// go with their claims.
    #[inline(always)]
    pub fn insert(
        &self,
        entry: Entry<P>,
        replaced: &mut [Claim<'_, P>],
        may_alias: bool,
    ) -> Result<Claim<'_, P>, Clash<P>> {
        let entry = Arc::new(entry);
        let mut indices = self.indices.write().expect(POISONED);
        let is_free = match replaced.len() {
            0 => !indices.by_host.has_any_in(entry.host),
            count => indices.by_host.overlapping(entry.host).count() == count,
        };
        if !is_free {
            return Err(Clash::Host);
        }
        if !may_alias && let Some(other) = indices.by_device().overlapping(entry.device) {
            return Err(Clash::Device(other.clone()));
        }
        for old in replaced {
            old.set_visible(false);
            old.table = None;
            indices.unlink(old);
        }
        indices.link(&entry);
        drop(indices);
        Ok(Claim {
            table: Some(self),
            entry: Some(entry),
        })
    }

    /// Undoes an insert whose entry has not been published. That then goes with its claim.
    pub fn put_back<'t>(&'t self, new: &mut Claim<'t, P>, replaced: &mut [Claim<'t, P>]) {
        debug_assert!(new.is_new());
        let mut indices = self.indices.write().expect(POISONED);
        new.table = None;
        indices.unlink(new);
        for old in replaced {
            indices.link(old);
            old.table = Some(self);
            old.set_visible(true);
        }
    }

    pub(crate) fn unlink(&self, entry: &Arc<Entry<P>>) {
        let mut indices = self.indices.write().unwrap_or_else(PoisonError::into_inner);
        indices.unlink(entry);
        // A snapshot keeps the memory of removed entries.
        let live = indices.by_host.len();
        let outgrown = indices
            .snapshot
            .take_if(|snapshot| snapshot.len() > 2 * live + 64);
        drop(indices);
        drop(outgrown);
    }

    pub(crate) fn renew_snapshot(&self) -> Arc<Snapshot<P>> {
        let snapshot = Arc::new(Snapshot::new(self.entries()));
        let previous = self
            .indices
            .write()
            .expect(POISONED)
            .snapshot
            .replace(snapshot.clone());
        drop(previous);
        snapshot
    }
}
