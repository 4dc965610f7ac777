//! A device with its table, and lookups in it.

use std::cell::{Cell, RefCell};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock, OnceLock};

use super::entry_data::{Entry, EntryData};
use super::globals::Imports;
use super::lending::{Borrowers, Depth, Presence};
use super::{Absent, Clause, Flags, Requester, current};
use crate::device::{self, Device, Work};
use crate::mapping::{Action, FrontEnd, Origin};
use crate::runtime::callback::refuse_in_host_call;
use crate::runtime::{LendTo, bridged, callback};
use crate::sys::error::{Error, Result, Status, error};
use crate::sys::settings::settings;
use copresent_table::{Cache, Found, Hazards, Owner, Range, Table};

pub struct DeviceTable {
    pub device: &'static Device,
    pub table: Table<EntryData>,
    pub bytes_to_device: AtomicU64,
    pub bytes_to_host: AtomicU64,
    pub(super) borrowers: Borrowers,
    /// Queued work, by device address.
    pub(super) work: Hazards<Work>,
    /// That of all devices, by host address.
    pub(super) host_work: &'static Hazards<Work>,
    pub(super) orders_by_entry: bool,
    pub(super) imports: Imports,
}

static TABLES: OnceLock<Vec<DeviceTable>> = OnceLock::new();

#[inline]
pub fn device_tables() -> Result<&'static [DeviceTable]> {
    if let Some(device_tables) = TABLES.get() {
        return Ok(device_tables);
    }
    static HOST_WORK: LazyLock<Hazards<Work>> = LazyLock::new(Hazards::default);
    let (devices, orders_by_entry) = (device::devices()?, settings()?.order_by_entry);
    let open = |device| DeviceTable::new(device, &HOST_WORK, orders_by_entry);
    Ok(TABLES.get_or_init(|| devices.iter().map(open).collect()))
}

/// None in a process that has not needed a device.
pub fn opened_tables() -> &'static [DeviceTable] {
    TABLES.get().map_or(&[], Vec::as_slice)
}

#[inline]
pub fn device_table(
    number: impl TryInto<usize> + Copy + std::fmt::Display,
) -> Result<&'static DeviceTable> {
    let all = device_tables()?;
    number
        .try_into()
        .ok()
        .and_then(|number| all.get(number))
        .ok_or_else(|| {
            let kind = all[0].device.kind;
            error!(
                NoDevice,
                "there is no device {number}: the {kind} devices are 0 to {}",
                all.len() - 1
            )
        })
}

struct ThreadCache {
    /// The environment that the cache has entries of.
    serves: *const DeviceTable,
    cache: Cache<EntryData>,
}

thread_local! {
    static CACHE: RefCell<ThreadCache> = const {
        RefCell::new(ThreadCache { serves: std::ptr::null(), cache: Cache::new() })
    };
}

/// Until its address is exposed, a global's data may be in another image's copy.
#[inline(always)]
fn is_ready(entry: &Entry) -> bool {
    entry.owner != Owner::Image || entry.address_is_exposed()
}

/// `lookup`, as far as the thread's hot entries go.
#[inline(always)]
pub fn lookup_hot(start: usize, bytes: usize) -> Option<usize> {
    let hot = CACHE.try_with(|thread| {
        // SAFETY: nothing is called while the reference lives, so nothing can borrow the cache.
        let thread = unsafe { thread.try_borrow_unguarded() }.ok()?;
        let entry = thread.cache.find_hot(start, bytes)?;
        (thread.serves == current::last_known() && is_ready(entry))
            .then(|| entry.device_address(start))
    });
    hot.ok()?
}

/// The device address of a range on the thread's current device.
#[inline]
pub fn lookup(range: Range) -> Result<usize> {
    let env = current::last_known_or_current()?;
    let translate =
        |entry: &Arc<Entry>| is_ready(entry).then(|| entry.device_address(range.start()));
    if let Some(device) = env.with_visible(range, translate).flatten() {
        return Ok(device);
    }
    let by = Requester::now(env, Origin::new(FrontEnd::Api, Action::Lookup, 0));
    if bridged::any() && callback::callee().is_none() {
        env.enrol(LendTo::Uninterposed)?;
    }
    by.import_globals()?;
    match env.table.find(range) {
        Found::Inside(entry) if entry.is_visible() => {
            if !is_ready(&entry) {
                by.expose(&entry)?;
            }
            Ok(entry.device_address(range.start()))
        }
        Found::Partial(hits) => Err(by.partial(range, None, &hits)),
        _ => Err(Error::not_present(range)),
    }
}

impl DeviceTable {
    pub(super) fn new(
        device: &'static Device,
        host_work: &'static Hazards<Work>,
        orders_by_entry: bool,
    ) -> Self {
        Self {
            device,
            table: Table::new(),
            bytes_to_device: AtomicU64::new(0),
            bytes_to_host: AtomicU64::new(0),
            borrowers: Borrowers::default(),
            work: Hazards::default(),
            host_work,
            orders_by_entry,
            imports: Imports::default(),
        }
    }

    pub fn number(&self) -> usize {
        self.device.number
    }

    pub fn bytes_moved(&self) -> (u64, u64) {
        (
            self.bytes_to_device.load(Ordering::Relaxed),
            self.bytes_to_host.load(Ordering::Relaxed),
        )
    }

    /// Gives `work` the thread's cache for this table, or an empty one while the thread is ending.
    #[inline]
    pub(super) fn with_cache<R>(&self, mut work: impl FnMut(&mut Cache<EntryData>) -> R) -> R {
        let cached = CACHE.try_with(|thread| {
            let thread = &mut *thread.borrow_mut();
            if !std::ptr::eq(thread.serves, self) {
                *thread = ThreadCache {
                    serves: self,
                    cache: Cache::new(),
                };
            }
            work(&mut thread.cache)
        });
        cached.unwrap_or_else(|_| work(&mut Cache::new()))
    }

    #[inline]
    pub fn with_visible<R>(&self, range: Range, read: impl Fn(&Arc<Entry>) -> R) -> Option<R> {
        self.with_cache(|cache| cache.find(&self.table, range, &read))
    }

    /// The visible entry that contains a range. It is for changes, which would spoil the cache.
    #[inline]
    pub fn visible(&self, range: Range) -> Option<Arc<Entry>> {
        self.table
            .containing(range)
            .filter(|entry| entry.is_visible())
    }

    #[inline]
    pub fn visible_at(&self, address: usize) -> Option<Arc<Entry>> {
        self.visible(Range::between(address, address.wrapping_add(1))?)
    }

    /// Like `Table::find`, but waits for entries that other threads are bringing or removing. The
    /// caller must have claimed none.
    pub fn find_settled(&self, range: Range) -> Found<EntryData> {
        loop {
            let found = self.table.find(range);
            if found.hits().iter().all(|entry| entry.settled().is_some()) {
                return found;
            }
        }
    }

    #[inline]
    pub fn entry_at(&self, address: usize) -> Option<Arc<Entry>> {
        self.settled_around(Range::between(address, address.wrapping_add(1))?)
    }

    /// The same for the entry that contains a range.
    #[inline]
    pub(super) fn settled_around(&self, range: Range) -> Option<Arc<Entry>> {
        std::iter::from_fn(|| self.table.containing(range)).find(|entry| entry.settled().is_some())
    }

    /// The entry that a pointer belongs to: the one it points into, or a section of its array.
    pub fn entry_for_pointer(&self, address: usize) -> Option<Arc<Entry>> {
        self.table.at_or_above(address).filter(|entry| {
            let base = || {
                entry
                    .state()
                    .payload
                    .extras()
                    .and_then(|extras| extras.base)
            };
            entry.is_visible()
                && (entry.host.holds(address) || base().is_some_and(|base| base <= address))
        })
    }

    pub fn host_address(&self, device: usize) -> Result<usize> {
        let entry = self
            .table
            .on_device(Range::byte(device)?)
            .filter(|entry| entry.is_visible());
        let absent = || {
            error!(
                Absent,
                "device address {device:#x} is not present in any entry"
            )
        };
        Ok(entry.ok_or_else(absent)?.host_address(device))
    }
}

impl Requester {
    /// Starts runtimes that are new to the device, and learns of new globals.
    #[inline(always)]
    pub fn prepare(&self) -> Result<()> {
        refuse_in_host_call()?;
        self.env.enrol(self.rules().lends_to)?;
        self.catch_up_with_device()
    }

    /// The same for a kernel that will make no entry, and so has nothing to lend to a new runtime.
    #[inline(always)]
    pub fn prepare_to_repeat(&self) -> Result<()> {
        refuse_in_host_call()?;
        self.env.learn_of_departures()?;
        self.catch_up_with_device()
    }

    #[inline(always)]
    fn catch_up_with_device(&self) -> Result<()> {
        if !self.rules().takes_shortcuts
            && let Some(gpu) = self.env.device.fast_paths()
        {
            gpu.stop_uploading_later()?;
        }
        self.import_globals()
    }

    /// The device address of a range, also if only a runtime that we do not interpose has it.
    /// `escapes` says that the program gets to see the address.
    #[inline]
    pub fn find_anywhere(&self, range: Range, escapes: bool) -> Result<Option<usize>> {
        let to_expose = Cell::new(None);
        let ours = self.env.with_visible(range, |entry| {
            if escapes && (entry.owner == Owner::Image || !entry.address_is_exposed()) {
                to_expose.set(Some(entry.clone()));
            }
            entry.device_address(range.start())
        });
        if let Some(entry) = to_expose.take() {
            self.expose(&entry)?;
        }
        let theirs = || match self.env.probe(range, LendTo::Uninterposed, Depth::Ends) {
            Ok(Presence::Foreign(foreign)) => Some(foreign.device),
            _ => None,
        };
        Ok(ours.or_else(theirs))
    }

    /// Also accepts data that a runtime has and that nobody has shared.
    pub fn assert_present(&self, range: Range) -> Result<()> {
        match self.require(range) {
            Err(miss) if miss.status == Status::Absent => {
                match self.env.probe(range, LendTo::All, Depth::Ends)? {
                    Presence::Foreign(_) => Ok(()),
                    Presence::Absent | Presence::Ours => {
                        Err(self
                            .absent(&Clause::new(range, Flags::empty()).when_absent(Absent::Fail)))
                    }
                }
            }
            found => found.map(drop),
        }
    }

    /// The entry that contains a range.
    pub fn require(&self, range: Range) -> Result<Arc<Entry>> {
        self.import_globals()?;
        match self.env.find_settled(range) {
            Found::Inside(entry) => Ok(entry),
            Found::Partial(hits) => Err(self.partial(range, None, &hits)),
            Found::Absent => Err(Error::not_present(range)),
        }
    }
}
