//! Device memory that the program asks for by itself.

use parking_lot::RwLock;

use super::{DeviceTable, Turn, describe_entry, opened_tables};
use crate::sys::error::{Error, Result, error, fail};
use copresent_table::Index;
use copresent_table::Range;

#[derive(Clone, Copy)]
struct Allocation {
    env: &'static DeviceTable,
    is_managed: bool,
}

/// All devices share one address space.
static ALLOCATIONS: RwLock<Index<(Range, Allocation)>> = RwLock::new(Index::new());

/// Zero bytes give null.
pub fn allocate(env: &'static DeviceTable, bytes: usize, is_managed: bool) -> Result<usize> {
    let memory = match is_managed {
        _ if bytes == 0 => return Ok(0),
        true => env.device.allocate_managed(bytes)?,
        false => env.device.allocate(bytes, None)?,
    };
    ALLOCATIONS
        .write()
        .insert((memory, Allocation { env, is_managed }));
    Ok(memory.start())
}

pub fn is_ours(address: usize) -> bool {
    ALLOCATIONS.read().at(address).is_some()
}

pub(super) fn is_device_only(address: usize) -> bool {
    (ALLOCATIONS.read().at(address)).is_some_and(|(_, allocation)| !allocation.is_managed)
}

/// The allocation that holds an address, and its device.
pub fn around(address: usize) -> Option<(&'static DeviceTable, Range)> {
    let &(memory, allocation) = ALLOCATIONS.read().at(address)?;
    Some((allocation.env, memory))
}

fn not_allocated(address: usize) -> Error {
    error!(
        Absent,
        "{address:#x} is not allocated: copresent did not give it out, or it was freed already"
    )
}

/// The allocation that starts at an address, and its device.
pub fn starting_at(address: usize) -> Result<(&'static DeviceTable, Range)> {
    let (env, memory) = around(address).ok_or_else(|| not_allocated(address))?;
    if memory.start() != address {
        fail!(
            Invalid,
            "{address:#x} is an interior address of the allocation {memory}; pass its start"
        );
    }
    Ok((env, memory))
}

impl Turn<'_> {
    pub fn free(&mut self, memory: Range) -> Result<()> {
        let tables = || opened_tables().iter();
        if let Some(entry) = tables().find_map(|env| env.table.on_device(memory)) {
            fail!(
                Busy,
                "the allocation {memory} is still associated with {}\n  try: disassociate that first",
                describe_entry(&entry)
            );
        }
        let removed = ALLOCATIONS.write().remove(memory);
        let (memory, allocation) = removed.ok_or_else(|| not_allocated(memory.start()))?;
        if allocation.is_managed {
            tables().for_each(|env| env.drain(memory));
            return allocation.env.device.backend.free(memory);
        }
        allocation.env.release_memory(memory, true);
        Ok(())
    }
}

/// Checks memory that is about to be associated. False if it is not from `allocate`.
pub(super) fn check_slice(env: &DeviceTable, slice: Range) -> Result<bool> {
    let allocations = ALLOCATIONS.read();
    let Some((memory, allocation)) = allocations.overlapping(slice).next() else {
        return Ok(false);
    };
    if !memory.contains(slice) {
        fail!(Invalid, "{slice} overruns its device allocation {memory}");
    }
    if !allocation.is_managed && !std::ptr::eq(allocation.env, env) {
        fail!(
            Invalid,
            "{slice} is memory of device {}, not of device {}",
            allocation.env.number(),
            env.number()
        );
    }
    Ok(true)
}

/// Fails if a range starts in one of our allocations and leaves it.
pub fn check_bounds(range: Range) -> Result<()> {
    match ALLOCATIONS.read().at(range.start()) {
        Some((memory, _)) if !memory.contains(range) => fail!(
            Invalid,
            "{range} is out of bounds: it overruns its device allocation {memory}"
        ),
        _ => Ok(()),
    }
}
