//! The sections of a `target update` that are not contiguous.

use copresent_table::section::{Axis, Shape};
use copresent_table::{Invalid, POINTER_BYTES, Range};
use smallvec::SmallVec;

use super::Item;
use crate::Host;
use crate::error::{DecodeError, Result};

struct Dimension {
    offset: usize,
    count: usize,
    stride_bytes: usize,
}

/// A strided item points to `size` dimensions, slowest first; the last is the element.
fn dimensions(item: &Item, host: &impl Host) -> Result<SmallVec<[Dimension; 4]>> {
    let bytes = item.size.checked_mul(3 * POINTER_BYTES);
    let bytes = bytes.ok_or(Invalid::SectionOverflow)?;
    let Some(range) = Range::unless_empty(item.begin, bytes)? else {
        return Ok(SmallVec::new());
    };
    let bytes = host.bytes(range).ok_or(DecodeError::Unreadable(range))?;
    let (dimensions, _) = bytes.as_chunks::<POINTER_BYTES>().0.as_chunks();
    let read = |words: &[_; 3]| {
        let [offset, count, stride_bytes] = words.map(usize::from_ne_bytes);
        Dimension {
            offset,
            count,
            stride_bytes,
        }
    };
    Ok(dimensions.iter().map(read).collect())
}

/// The first address and the shape of an item of the `STRIDED` type. `None` if it is empty.
pub fn strided_block(item: &Item, host: &impl Host) -> Result<Option<(usize, Shape)>> {
    let dimensions = dimensions(item, host)?;
    let Some((element, dimensions)) = dimensions.split_last() else {
        return Ok(None);
    };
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
    let element_bytes = element.count.checked_mul(element.stride_bytes);
    let (start, element_bytes) = start.zip(element_bytes).ok_or(Invalid::SectionOverflow)?;
    Ok(Shape::new(element_bytes, &axes)?.map(|shape| (start, shape)))
}
