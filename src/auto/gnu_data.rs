//! The data constructs of GCC's OpenACC and OpenMP, once their device is known.

use super::gnu_arrays::MapArrays;
use super::gnu_list::{Decoded, Kind, decode};
use super::tasks;
use crate::error::Result;
use crate::ops::region::{self, Region};
use crate::ops::{MapList, Operation};
use crate::origin::{Action, Model};
use crate::table::Count;

/// A region on the host has no operation. It still opens, empty, since its end looks like any other.
///
/// # Safety
/// The arrays must be a map list that GCC made.
pub unsafe fn open_region(model: Model, op: Option<Operation>, arrays: MapArrays) -> Result<()> {
    let opened = match op {
        // SAFETY: the caller vouches for the list.
        Some(op) => unsafe { map_region(op, arrays) }?,
        None => Region::default(),
    };
    region::push(model, opened);
    Ok(())
}

/// Also writes back the addresses that `use_device` asks for.
///
/// # Safety
/// As for `open_region`.
unsafe fn map_region(op: Operation, arrays: MapArrays) -> Result<Region> {
    let mut decoded = Decoded::default();
    // SAFETY: the caller vouches for the list.
    decode(unsafe { arrays.columns() }, op.origin, &mut decoded)?;
    let Decoded { items, list } = decoded;
    tasks::wait_for_earlier(&op, &list);
    let mut region = Region::default();
    let mapped = region.map(op, list)?;
    for (i, item) in items
        .iter()
        .enumerate()
        .filter(|(_, item)| matches!(item.kind, Kind::UseDevice { .. }))
    {
        if let Some(entry) = item.clause.and_then(|clause| mapped.entry(clause)) {
            // SAFETY: the array has `count` elements, and the program reads this one back.
            unsafe { *arrays.addresses.add(i) = entry.device_address(item.address) };
        }
    }
    Ok(region)
}

pub fn close_region(model: Model) -> Result<()> {
    region::pop(model).map_or(Ok(()), |mut region| {
        region.release(None, tasks::wait_for_earlier)
    })
}

/// An enter, an exit or an update, as the operation's origin says.
///
/// # Safety
/// The arrays must be a map list that GCC made.
pub unsafe fn standalone(op: &Operation, arrays: MapArrays) -> Result<()> {
    let mut decoded = Decoded::default();
    // SAFETY: the caller vouches for the list.
    decode(unsafe { arrays.columns() }, op.origin, &mut decoded)?;
    perform(op, &decoded.list)
}

pub fn perform(op: &Operation, list: &MapList) -> Result<()> {
    tasks::wait_for_earlier(op, list);
    match op.origin.action {
        Action::Exit | Action::Detach => op.exit(list),
        Action::Update => op.update(list),
        _ => op.enter(list, Count::Dynamic).map(drop),
    }
}
