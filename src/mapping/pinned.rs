//! Pinned host memory, which copies at the link's full rate and which kernels can address.

use parking_lot::Mutex;

use super::{DeviceTable, Turn, describe_entry, opened_tables};
use crate::sys::error::{Result, error, fail};
use copresent_table::Index;
use copresent_table::Range;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Allocated,
    Registered,
}

#[derive(Clone)]
struct Pinned {
    env: &'static DeviceTable,
    source: Source,
}

static PINNED: Mutex<Index<(Range, Pinned)>> = Mutex::new(Index::new());

fn add(env: &'static DeviceTable, range: Range, source: Source) -> Result<()> {
    let mut pinned = PINNED.lock();
    if let Some((other, _)) = pinned.overlapping(range).next() {
        fail!(
            Conflict,
            "{range} overlaps {other}, which is pinned already"
        );
    }
    pinned.insert((range, Pinned { env, source }));
    Ok(())
}

/// Zero bytes give null.
pub fn allocate(env: &'static DeviceTable, bytes: usize) -> Result<usize> {
    if bytes == 0 {
        return Ok(0);
    }
    let host = env.device.backend.allocate_pinned(bytes)?;
    add(env, Range::new(host, bytes)?, Source::Allocated)
        .inspect_err(|_| drop(env.device.backend.free_pinned(host)))
        .map(|()| host)
}

pub fn register(env: &'static DeviceTable, range: Range) -> Result<()> {
    add(env, range, Source::Registered)?;
    env.device
        .backend
        .pin(range)
        .inspect_err(|_| _ = PINNED.lock().remove(range))
}

pub fn is_ours(address: usize) -> bool {
    PINNED.lock().at(address).is_some()
}

fn find(address: usize) -> Result<(Range, Pinned)> {
    let found = PINNED.lock().at(Range::byte(address)?.start()).cloned();
    found.ok_or_else(|| error!(Absent, "{address:#x} is not pinned by copresent"))
}

/// The pinned range that starts at an address, and its device.
pub fn starting_at(address: usize, source: Source) -> Result<(&'static DeviceTable, Range)> {
    let (range, pinned) = find(address)?;
    if range.start() != address {
        fail!(
            Invalid,
            "{address:#x} is an interior address of the pinned range {range}; pass its start"
        );
    }
    match pinned.source {
        Source::Allocated if source != pinned.source => {
            fail!(Invalid, "{range} was allocated; use copresent_host_free")
        }
        Source::Registered if source != pinned.source => fail!(
            Invalid,
            "{range} was registered; use copresent_host_unregister"
        ),
        _ => Ok((pinned.env, range)),
    }
}

impl Turn<'_> {
    /// Frees or unregisters, once the work that uses the memory has run.
    pub fn unpin(&mut self, range: Range, source: Source) -> Result<()> {
        let mapped = (opened_tables().iter())
            .find_map(|env| env.table.overlapping(range).into_iter().next());
        if let Some(entry) = mapped.filter(|_| source == Source::Allocated) {
            fail!(
                Busy,
                "the pinned range {range} is still mapped: {}\n  try: unmap that first",
                describe_entry(&entry)
            );
        }
        opened_tables().iter().for_each(|env| env.drain(range));
        let removed = PINNED.lock().remove(range);
        removed.ok_or_else(|| error!(Absent, "{range} is not pinned by copresent"))?;
        match source {
            Source::Allocated => self.env.device.backend.free_pinned(range.start()),
            Source::Registered => self.env.device.backend.unpin(range.start()),
        }
    }
}

pub fn device_address(env: &DeviceTable, host: usize) -> Result<usize> {
    find(host)?;
    env.device.backend.pinned_device_address(host)
}
