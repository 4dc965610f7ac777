//! A device's dual globals, and which copy of each a kernel, a transfer or the program gets.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use copresent_table::{Owner, Range};
use parking_lot::RwLock;
use rustc_hash::FxHashMap;

use super::dual::{DualGlobal, Lease};
use super::{Global, Holder, Kernel};
use crate::mapping::{DeviceTable, Entry, Requester, Turn};
use crate::sys::error::Result;

/// In address order, each with the start of the copy in the kernel's own image.
type Named = Arc<[(Arc<DualGlobal>, usize)]>;

#[derive(Default)]
pub(super) struct Duals {
    /// Counts the changes of `known`. While it is zero, each question here is one load.
    generation: AtomicU64,
    known: RwLock<Known>,
}

#[derive(Default)]
struct Known {
    by_host: BTreeMap<usize, (Arc<DualGlobal>, Vec<Holder>)>,
    by_kernel: FxHashMap<Kernel, Named>,
}

impl Duals {
    /// A global stays dual when an LLVM image goes, since that one's copy may be the current one.
    pub fn note(&self, Global { entry, holders }: &Global) {
        let is_away = |holder: &Holder| holder.device != entry.device.start();
        let new = || {
            holders
                .iter()
                .any(is_away)
                .then(|| DualGlobal::new(entry.clone()))
        };
        let Some(global) = self.of(entry).or_else(new) else {
            return;
        };
        if holders.iter().any(|it| it.device == entry.host.start()) {
            global.add_host_copy();
        }
        self.change(|known| {
            known
                .by_host
                .insert(entry.host.start(), (global, holders.clone()))
        });
    }

    pub fn forget(&self, entry: &Entry) {
        if let Some(global) = self.of(entry) {
            global.retire();
            self.change(|known| known.by_host.remove(&entry.host.start()));
        }
    }

    fn change<R>(&self, change: impl FnOnce(&mut Known) -> R) {
        let mut known = self.known.write();
        change(&mut known);
        known.by_kernel.clear();
        self.generation.fetch_add(1, Ordering::Release);
    }

    #[inline]
    fn generation(&self) -> u64 {
        self.generation.load(Ordering::Acquire)
    }

    #[inline]
    fn of(&self, entry: &Entry) -> Option<Arc<DualGlobal>> {
        if entry.owner != Owner::Image || self.generation() == 0 {
            return None;
        }
        let known = self.known.read();
        let (global, _) = known.by_host.get(&entry.host.start())?;
        std::ptr::eq(&*global.entry, entry).then(|| global.clone())
    }

    fn named_by(&self, env: &DeviceTable, kernel: Kernel) -> Named {
        let known = self.known.read();
        if let Some(named) = known.by_kernel.get(&kernel) {
            return named.clone();
        }
        let generation = self.generation();
        let all: Vec<_> = known.by_host.values().cloned().collect();
        drop(known);

        let mut by_image = BTreeMap::<u64, HashSet<usize>>::new();
        let mut names = |Holder { image, .. }: &Holder, host: usize| {
            let ask = || {
                let named = (image.code).named_by(env.device, kernel.address, &image.variables);
                named.iter().map(|variable| variable.start()).collect()
            };
            image.compiler == kernel.compiler
                && by_image
                    .entry(image.serial)
                    .or_insert_with(ask)
                    .contains(&host)
        };
        let own_copy = |(global, holders): (Arc<DualGlobal>, Vec<Holder>)| {
            let holder = (holders.iter()).find(|it| names(it, global.entry.host.start()))?;
            Some((global, holder.device))
        };
        let named: Named = all.into_iter().filter_map(own_copy).collect();
        let mut known = self.known.write();
        if self.generation() == generation {
            known.by_kernel.insert(kernel, named.clone());
        }
        named
    }
}

impl DeviceTable {
    pub fn is_dual(&self, variable: Range) -> bool {
        (self.imports.duals.known.read().by_host).contains_key(&variable.start())
    }

    /// The copy that has an entry's data, if it has several.
    #[inline]
    pub fn lease_current(&self, entry: &Entry) -> Option<Lease> {
        Some(self.imports.duals.of(entry)?.lease_current())
    }
}

impl Requester {
    /// Makes the entry's own device address the one that has its data. This may wait for kernels,
    /// so the caller must hold no guard.
    #[inline]
    pub(in crate::mapping) fn lease_home(&self, entry: &Entry) -> Result<Option<Lease>> {
        let global = self.env.imports.duals.of(entry);
        global.map(|it| it.lease(self, it.home())).transpose()
    }

    /// The same for all that are lent to a runtime.
    pub(in crate::mapping) fn bring_lent_globals_home(&self) -> Result<()> {
        let known = self.env.imports.duals.known.read();
        let entries: Vec<_> = known
            .by_host
            .values()
            .map(|it| it.0.entry.clone())
            .collect();
        drop(known);
        let is_lent = |entry: &&Arc<Entry>| entry.state().payload.lent != 0;
        (entries.iter().filter(is_lent)).try_for_each(|entry| self.lease_home(entry).map(drop))
    }

    /// Before the program gets to see an entry's device address.
    #[inline]
    pub fn expose(&self, entry: &Entry) -> Result<()> {
        let _home = self.lease_home(entry)?;
        entry.expose_address();
        (self.env.device.fast_paths()).map_or(Ok(()), |gpu| gpu.stop_uploading_later())
    }

    #[inline]
    pub fn globals_of(&self, kernel: impl FnOnce() -> Option<Kernel>) -> KernelGlobals {
        let (env, generation) = (self.env, self.env.imports.duals.generation());
        KernelGlobals {
            generation,
            named: (generation != 0)
                .then(kernel)
                .flatten()
                .map(|it| env.imports.duals.named_by(env, it)),
        }
    }
}

/// The dual globals that a kernel's code may name.
pub struct KernelGlobals {
    generation: u64,
    named: Option<Named>,
}

impl KernelGlobals {
    #[inline]
    fn named(&self) -> &[(Arc<DualGlobal>, usize)] {
        self.named.as_deref().unwrap_or_default()
    }

    /// The device addresses by which work on them is ordered.
    #[inline]
    pub fn homes(&self) -> impl Iterator<Item = usize> {
        self.named().iter().map(|(global, _)| global.home())
    }

    /// Brings the copies in the kernel's image up to date.
    #[inline]
    pub fn lease(&self, by: &Requester) -> Result<Leases> {
        let mut named = Vec::new();
        for (global, start) in self.named() {
            named.push(global.lease(by, *start)?);
        }
        Ok(Leases {
            env: by.env,
            generation: self.generation,
            named,
            given: RefCell::default(),
        })
    }
}

/// The copies that one launch uses.
pub struct Leases {
    env: &'static DeviceTable,
    generation: u64,
    named: Vec<Lease>,
    /// Those that the kernel reaches only through its arguments.
    given: RefCell<Vec<Lease>>,
}

/// Where a launch has found the dual globals in its arguments.
#[derive(Default)]
pub struct Places {
    generation: u64,
    starts: Vec<(Arc<Entry>, usize)>,
}

impl Leases {
    /// The kernel's address for a host address. Any copy serves a kernel that names none.
    #[inline]
    pub fn address(&self, entry: &Entry, host: usize) -> usize {
        let dual = (entry.owner == Owner::Image).then(|| self.dual_address(entry, host));
        dual.flatten().unwrap_or_else(|| entry.device_address(host))
    }

    fn dual_address(&self, entry: &Entry, host: usize) -> Option<usize> {
        let start_of = |lease: &Lease| lease.entry().host.start();
        if let Ok(at) = self
            .named
            .binary_search_by_key(&entry.host.start(), start_of)
        {
            return Some(self.named[at].address(host));
        }
        let lease = self.env.lease_current(entry)?;
        let address = lease.address(host);
        self.given.borrow_mut().push(lease);
        Some(address)
    }

    pub fn places(&self) -> Places {
        let place = |lease: &Lease| {
            let entry = lease.entry();
            (entry.clone(), lease.address(entry.host.start()))
        };
        Places {
            generation: self.generation,
            starts: (self.named.iter().chain(&*self.given.borrow()).map(place)).collect(),
        }
    }

    /// Whether an earlier launch's arguments serve this one.
    #[inline]
    pub fn confirm(&self, places: &Places) -> bool {
        self.generation == places.generation
            && (places.starts.iter())
                .all(|(entry, start)| self.address(entry, entry.host.start()) == *start)
    }
}

impl Turn<'_> {
    /// After the kernel has run, or has been queued and noted.
    #[inline]
    pub fn end_leases(&mut self, leases: Leases) -> Result<()> {
        if leases.named.is_empty() && leases.given.borrow().is_empty() {
            return Ok(());
        }
        self.record()?;
        (leases.named.into_iter()).try_for_each(|lease| lease.end(self))
    }
}
