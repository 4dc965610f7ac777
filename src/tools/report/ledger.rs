//! Totals by runtime, by array and by source line.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

pub use copresent_formats::Totals;
use parking_lot::{Mutex, MutexGuard};
use xxhash_rust::xxh3::xxh3_64;

use crate::device::Direction;
use crate::mapping::tool::Transfer;
use crate::mapping::{Action, FrontEnd, Origin};
use crate::mapping::{Entry, MapList, Mapped, Requester};
use crate::sys::host;
use crate::sys::site::variable_at;
use copresent_table::Owner;
use copresent_table::Range;

/// Further arrays count in the totals alone.
const MAX_ARRAYS: usize = 10_000;

/// An array through all the times that one construct has mapped it.
pub struct Array {
    pub device: usize,
    pub host: Range,
    pub origin: Origin,
    pub owner: Owner,
    name: Option<Arc<str>>,
    pub totals: Totals,
    /// Uploads of just what the last transfer of that range had moved.
    pub unchanged_uploads: u64,
    pub unchanged_bytes: u64,
    /// Its range, and once the host's side is known, its digest.
    last_transfer: Option<(Range, Option<u64>)>,
    last_model: FrontEnd,
}

impl Array {
    /// Without debug information, a static or module variable still has a symbol.
    pub fn name(&self) -> Option<String> {
        let given = self.name.as_deref().map(String::from);
        given.or_else(|| variable_at(self.host.start()))
    }

    /// Whether all of it is copied once for each kernel that uses it, or more often.
    pub fn crosses_on_every_call(&self) -> bool {
        let whole_copies =
            self.totals.bytes_to_device.max(self.totals.bytes_to_host) / self.host.len() as u64;
        self.totals.kernels >= 2 && whole_copies >= self.totals.kernels
    }
}

#[derive(Default)]
pub struct Ledger {
    pub overall: Totals,
    pub runtimes: BTreeMap<FrontEnd, Totals>,
    sites: HashMap<Origin, Totals>,
    /// At each kernel's first launch.
    pub kernels_before: HashMap<Origin, u64>,
    arrays: Vec<Array>,
    pub has_omitted_arrays: bool,
    pub peak_bytes_in_use: u64,
    by_identity: HashMap<(usize, usize, usize, Origin), usize>,
    /// By the address of the entry.
    live: HashMap<usize, usize>,
}

pub fn ledger() -> MutexGuard<'static, Ledger> {
    static LEDGER: LazyLock<Mutex<Ledger>> = LazyLock::new(Mutex::default);
    LEDGER.lock()
}

impl Ledger {
    /// Those that moved the most bytes first.
    pub fn ranked_arrays(&self) -> Vec<&Array> {
        let mut arrays: Vec<_> = self.arrays.iter().collect();
        arrays.sort_by_key(|array| Reverse(array.totals.bytes_moved()));
        arrays
    }

    /// The same for constructs. Copies that a compiler has made of one construct count as one.
    pub fn ranked_sites(&self) -> Vec<(Origin, Totals)> {
        let mut sites: BTreeMap<String, (Origin, Totals)> = BTreeMap::new();
        let mut in_order: Vec<_> = self.sites.iter().collect();
        in_order.sort_by_key(|(origin, _)| self.kernels_before.get(origin));
        for (&origin, totals) in in_order {
            sites
                .entry(origin.to_string())
                .or_insert((origin, Totals::default()))
                .1
                .add(totals);
        }
        let mut sites: Vec<_> = sites.into_values().collect();
        sites.sort_by_key(|(_, totals)| Reverse(totals.bytes_moved()));
        sites
    }

    pub fn kernel_took(&mut self, origin: Origin, time: Duration) {
        self.count(origin, None, |totals| {
            totals.kernel_ns += time.as_nanos() as u64
        });
    }

    fn array(&mut self, entry: &Arc<Entry>) -> Option<&mut Array> {
        self.arrays
            .get_mut(*self.live.get(&(Arc::as_ptr(entry) as usize))?)
    }

    fn count(&mut self, origin: Origin, entry: Option<&Arc<Entry>>, add: impl Fn(&mut Totals)) {
        add(&mut self.overall);
        add(self.runtimes.entry(origin.front_end).or_default());
        add(self.sites.entry(origin).or_default());
        if let Some(array) = entry.and_then(|entry| self.array(entry)) {
            add(&mut array.totals);
        }
    }
}

pub fn created(by: &Requester, entry: &Arc<Entry>) {
    let name = entry.state().payload.title();
    let ledger = &mut *ledger();
    let identity = (
        by.env.number(),
        entry.host.start(),
        entry.host.len(),
        by.origin,
    );
    if ledger.arrays.len() < MAX_ARRAYS && !ledger.by_identity.contains_key(&identity) {
        ledger.by_identity.insert(identity, ledger.arrays.len());
        ledger.arrays.push(Array {
            device: by.env.number(),
            host: entry.host,
            origin: by.origin,
            owner: entry.owner,
            name,
            totals: Totals::default(),
            unchanged_uploads: 0,
            unchanged_bytes: 0,
            last_transfer: None,
            last_model: by.origin.front_end,
        });
    }
    if let Some(&position) = ledger.by_identity.get(&identity) {
        ledger.arrays[position].last_model = by.origin.front_end;
        ledger.live.insert(Arc::as_ptr(entry) as usize, position);
    } else {
        ledger.has_omitted_arrays = true;
    }
    if entry.owner == Owner::Table {
        ledger.count(by.origin, Some(entry), |totals| {
            totals.allocations += 1;
            totals.bytes_allocated += entry.host.len() as u64;
        });
    }
}

pub fn renamed(entry: &Arc<Entry>) {
    let name = entry.state().payload.title();
    if let Some(array) = ledger().array(entry) {
        array.name = name;
    }
}

pub fn removed(entry: &Arc<Entry>) {
    ledger().live.remove(&(Arc::as_ptr(entry) as usize));
}

pub fn used(by: &Requester, list: &MapList, mapped: &Mapped) {
    let mut ledger = ledger();
    let is_kernel = by.origin.action == Action::Kernel;
    if is_kernel {
        let so_far = ledger.overall.kernels;
        ledger.kernels_before.entry(by.origin).or_insert(so_far);
        ledger.count(by.origin, None, |totals| totals.kernels += 1);
    }
    let mut uses: Vec<_> = (list.clauses.iter().enumerate())
        .filter_map(|(i, clause)| Some((mapped.entry(i)?, clause)))
        .collect();
    uses.sort_by_key(|(entry, _)| entry.host.start());
    uses.dedup_by_key(|(entry, _)| entry.host.start());
    for (entry, clause) in uses {
        let Some(array) = ledger.array(entry) else {
            continue;
        };
        array.totals.kernels += u64::from(is_kernel);
        // GCC gives no names, but LLVM may name the same array later.
        if array.name.is_none() && clause.range.start() == entry.host.start() {
            array.name = clause.name.and_then(|name| name.parse());
        }
        if std::mem::replace(&mut array.last_model, by.origin.front_end) != by.origin.front_end {
            ledger.count(by.origin, Some(entry), |totals| totals.hand_overs += 1);
        }
    }
}

pub fn transfer(
    Transfer {
        by,
        subject,
        direction,
        bytes,
    }: Transfer,
) {
    let bytes = bytes as u64;
    let entry = subject.map(|(entry, _)| entry);
    match direction {
        Direction::ToDevice => ledger().count(by.origin, entry, |totals| {
            totals.bytes_to_device += bytes;
            totals.transfers_to_device += 1;
        }),
        Direction::ToHost => ledger().count(by.origin, entry, |totals| {
            totals.bytes_to_host += bytes;
            totals.transfers_to_host += 1;
        }),
        Direction::BetweenDevices => {
            return ledger().count(by.origin, entry, |totals| {
                totals.bytes_between_devices += bytes
            });
        }
        Direction::OnHost => return,
    }
    let Some((entry, range)) = subject else {
        return;
    };
    // A plain copy need not come from the entry's host side, and a strided one is only part of it.
    let is_whole = by.origin.action != Action::Copy && range.len() as u64 == bytes;
    let digest =
        (is_whole && direction == Direction::ToDevice).then(|| host::with_bytes(range, xxh3_64));
    let this = is_whole.then_some((range, digest));
    if let Some(array) = ledger().array(entry)
        && std::mem::replace(&mut array.last_transfer, this) == this
        && digest.is_some()
    {
        array.unchanged_uploads += 1;
        array.unchanged_bytes += bytes;
    }
}

/// A download has arrived; uploading it again as it is would be in vain.
pub fn downloaded(entry: &Arc<Entry>, range: Range) {
    let last = ledger().array(entry).and_then(|array| array.last_transfer);
    if last != Some((range, None)) {
        return;
    }
    let digest = host::with_bytes(range, xxh3_64);
    if let Some(array) = ledger().array(entry) {
        array.last_transfer = Some((range, Some(digest)));
    }
}

pub fn memory_in_use(bytes: u64) {
    let mut ledger = ledger();
    ledger.peak_bytes_in_use = ledger.peak_bytes_in_use.max(bytes);
}
