//! A rectangular block, as `omp_target_memcpy_rect` and `copresent_copy_rect` describe it.

use std::ffi::c_int;

use copresent_table::section::{Placement, StridedCopy};

use super::error::{Result, fail};

/// An array, the block's offsets in it, and its dimensions.
pub type RectSide = (usize, *const usize, *const usize);

/// Reads a block that must lie inside both arrays. `None` for an empty block.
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
    // SAFETY: the caller vouches for the lists.
    let (volume, to, from) = unsafe { read_lists(rank, volume, to, from) }?;
    Ok(StridedCopy::rectangular(element_bytes, volume, to, from)?)
}

/// The same as libgomp and libomptarget read them: a block may leave its array's dimensions.
///
/// # Safety
/// As for `read_rect`.
pub unsafe fn read_openmp_rect(
    element_bytes: usize,
    rank: c_int,
    volume: *const usize,
    mut to: RectSide,
    mut from: RectSide,
) -> Result<Option<StridedCopy>> {
    // With one dimension libgomp never reads the lists of dimensions, so they may be null.
    if rank == 1 {
        (to.2, from.2) = (volume, volume);
    }
    // SAFETY: the caller vouches for the lists.
    let (volume, to, from) = unsafe { read_lists(rank, volume, to, from) }?;
    Ok(StridedCopy::by_strides(element_bytes, volume, to, from)?)
}

/// # Safety
/// As for `read_rect`, and the lists must outlive the result.
unsafe fn read_lists<'a>(
    rank: c_int,
    volume: *const usize,
    to: RectSide,
    from: RectSide,
) -> Result<(&'a [usize], Placement<'a>, Placement<'a>)> {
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
    Ok((list(volume)?, place(to)?, place(from)?))
}
