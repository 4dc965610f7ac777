//! Device memory that the program asks for by itself.

use parking_lot::RwLock;

use super::{DeviceTable, describe_entry, opened_tables};
use crate::device::{Pending, Work};
use crate::sys::error::{Result, error, fail};
use copresent_table::Index;
use copresent_table::Range;

#[derive(Clone)]
struct Allocation {
    env: &'static DeviceTable,
    is_managed: bool,
    pending: Pending,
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
    let pending = Pending::default();
    ALLOCATIONS.write().insert((
        memory,
        Allocation {
            env,
            is_managed,
            pending,
        },
    ));
    Ok(memory.start())
}

pub fn is_ours(address: usize) -> bool {
    ALLOCATIONS.read().at(address).is_some()
}

pub fn free(address: usize) -> Result<()> {
    if address == 0 {
        return Ok(());
    }
    let unknown = || {
        error!(
            Absent,
            "{address:#x} is not allocated: copresent did not give it out, or it was freed already"
        )
    };
    let memory = ALLOCATIONS.read().at(address).ok_or_else(unknown)?.0;
    if memory.start() != address {
        fail!(
            Invalid,
            "{address:#x} is an interior address of the allocation {memory}; pass its start"
        );
    }
    if let Some(entry) = opened_tables()
        .iter()
        .find_map(|env| env.table.on_device(memory))
    {
        fail!(
            Busy,
            "the allocation {memory} is still associated with {}\n  try: disassociate that first",
            describe_entry(&entry)
        );
    }
    let (
        _,
        Allocation {
            env,
            is_managed,
            mut pending,
        },
    ) = ALLOCATIONS.write().remove(memory).ok_or_else(unknown)?;
    if is_managed {
        pending.iter().for_each(|work| drop(work.event.wait()));
        return env.device.backend.free(memory);
    }
    pending.merge(env.device.unseen_work().into_iter().collect());
    env.device.release(memory, pending);
    Ok(())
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

pub(super) fn note_work(address: usize, work: &Work) {
    if let Some((_, allocation)) = ALLOCATIONS.write().at_mut(address) {
        allocation.pending.add(work.clone());
    }
}

pub(super) fn work_at(address: usize) -> Pending {
    ALLOCATIONS
        .read()
        .at(address)
        .map(|(_, allocation)| allocation.pending.clone())
        .unwrap_or_default()
}
