//! The data constructs of GCC's OpenACC and OpenMP, once their device is known.

use crate::exec::region::{self, Region};
use crate::interpose::gcc::arrays::MapArrays;
use crate::interpose::gcc::descriptors;
use crate::interpose::gcc::list::{Decoded, Kind, decode};
use crate::interpose::sections;
use crate::mapping::{FrontEnd, Requester};
use crate::sys::error::Result;

/// A region on the host has no operation. It still opens, empty, since its end looks like any other.
///
/// # Safety
/// The arrays must be a map list that GCC made.
pub unsafe fn open_region(
    front_end: FrontEnd,
    by: Option<Requester>,
    arrays: MapArrays,
) -> Result<()> {
    let opened = match by {
        // SAFETY: the caller vouches for the list.
        Some(by) => unsafe { map_region(by, arrays) }?,
        None => Region::default(),
    };
    region::push(front_end, opened);
    Ok(())
}

/// Also writes back the addresses that `use_device` asks for.
///
/// # Safety
/// As for `open_region`.
unsafe fn map_region(by: Requester, arrays: MapArrays) -> Result<Region> {
    let mut decoded = Decoded::default();
    // SAFETY: the caller vouches for the list.
    decode(&by, unsafe { arrays.columns() }, &mut decoded)?;
    let Decoded { items, list } = decoded;
    let mut region = Region::default();
    let mapped = region.map(by, list)?;
    for item in items
        .iter()
        .filter(|item| matches!(item.kind, Kind::UseDevice { .. }))
    {
        if let Some(entry) = item.clause.and_then(|clause| mapped.entry(clause)) {
            // SAFETY: the array has `count` elements, and the program reads this one back.
            unsafe { *arrays.addresses.add(item.position) = entry.device_address(item.address) };
        }
    }
    Ok(region)
}

pub fn close_region(front_end: FrontEnd) -> Result<()> {
    region::pop(front_end).map_or(Ok(()), |mut region| region.release(None))
}

/// An enter, an exit or an update, as the operation's origin says.
///
/// # Safety
/// The arrays must be a map list that GCC made.
pub unsafe fn standalone(by: &Requester, arrays: MapArrays) -> Result<()> {
    let mut decoded = Decoded::default();
    // SAFETY: the caller vouches for the list.
    decode(by, unsafe { arrays.columns() }, &mut decoded)?;
    sections::perform(by, &mut decoded.list)?;
    if by.origin.front_end == FrontEnd::GccOpenMp {
        descriptors::note(by, &decoded.items);
    }
    Ok(())
}
