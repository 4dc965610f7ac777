//! The sections of a `target update` that are not contiguous.

use copresent_table::section::{Axis, Shape};
use copresent_table::{Invalid, POINTER_BYTES};
use smallvec::SmallVec;

use super::Item;
use crate::Memory;
use crate::error::{DecodeError, Result};
use crate::host::word;

const DIMENSION_BYTES: usize = 3 * POINTER_BYTES;

struct Dimension {
    offset: usize,
    count: usize,
    stride_bytes: usize,
}

/// A strided item points to `size` dimensions, slowest first; the last is the element.
fn dimensions(item: &Item, memory: &impl Memory) -> Result<SmallVec<[Dimension; 4]>> {
    let bytes = item.size.checked_mul(DIMENSION_BYTES);
    let bytes = bytes.ok_or(Invalid::SectionOverflow)?;
    let records = memory
        .read(item.begin, bytes)?
        .chunks_exact(DIMENSION_BYTES);
    Ok(records
        .map(|record| Dimension {
            offset: word(record, 0),
            count: word(record, 1),
            stride_bytes: word(record, 2),
        })
        .collect())
}

/// The first address and the shape of an item of the `STRIDED` type. `None` if it is empty.
pub fn strided_block(item: &Item, memory: &impl Memory) -> Result<Option<(usize, Shape)>> {
    let dimensions = dimensions(item, memory)?;
    let Some((element, dimensions)) = dimensions.split_last() else {
        return Ok(None);
    };
    let (offset, count) = (element.offset, element.count);
    if (offset, count) != (0, 1) {
        return Err(DecodeError::UnknownStrided { offset, count });
    }
    let fastest_first = || dimensions.iter().rev();
    let axes: SmallVec<[_; 4]> = fastest_first()
        .map(|dimension| Axis::alike(dimension.count, dimension.stride_bytes))
        .collect();
    // An offset counts elements, but a stride includes the section's step. Only in the last
    // dimension can the step be told from the element's size.
    let units = std::iter::once(element).chain(fastest_first().skip(1));
    let start = fastest_first()
        .zip(units)
        .try_fold(item.base, |start, (dimension, unit)| {
            start.checked_add(dimension.offset.checked_mul(unit.stride_bytes)?)
        });
    let start = start.ok_or(Invalid::SectionOverflow)?;
    let Some(shape) = Shape::new(element.stride_bytes, &axes)? else {
        return Ok(None);
    };
    shape.source_range(start)?;
    Ok(Some((start, shape)))
}
