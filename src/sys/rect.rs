//! A rectangular block, as `omp_target_memcpy_rect` and `copresent_copy_rect` describe it.

use std::ffi::c_int;

use copresent_table::section::{Placement, StridedCopy};

use super::error::{Result, fail};

/// An array, the block's offsets in it, and its dimensions.
pub type RectSide = (usize, *const usize, *const usize);

/// Reads the arguments of `omp_target_memcpy_rect`. `None` for an empty block.
///
/// # Safety
/// Each list must be null or have `rank` numbers.
pub unsafe fn read_rect(
    element_bytes: usize,
    rank: c_int,
    volume: *const usize,
    to: RectSide,
    from: RectSide,
) -> Result<Option<StridedCopy>> {
    let Ok(rank @ 1..) = usize::try_from(rank) else {
        fail!(Invalid, "the rank is {rank}, and must be at least 1");
    };
    let list = |numbers: *const usize| match numbers.is_null() {
        true => fail!(Invalid, "a list of extents or offsets is null"),
        // SAFETY: the caller vouches for the length.
        false => Ok(unsafe { std::slice::from_raw_parts(numbers, rank) }),
    };
    let place = |(array, offsets, dimensions): RectSide| -> Result<_> {
        Ok(Placement {
            array,
            offsets: list(offsets)?,
            dimensions: list(dimensions)?,
        })
    };
    Ok(StridedCopy::rectangular(
        element_bytes,
        list(volume)?,
        place(to)?,
        place(from)?,
    )?)
}
