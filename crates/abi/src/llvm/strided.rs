//! The sections of a `target update` that are not contiguous.

use copresent_table::section::{Axis, Shape};
use copresent_table::{Invalid, POINTER_BYTES};
use smallvec::SmallVec;

use super::Item;
use crate::Memory;
use crate::error::{DecodeError, Result};
use crate::host::word;

const DIMENSION_BYTES: usize = 3 * POINTER_BYTES;

/// What a dimension's offset counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Offsets {
    /// Before LLVM 23. The last dimension is one element.
    Elements,
    /// From LLVM 23 on. The last dimension is the element's bytes.
    Bytes,
}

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
///
/// A section of single bytes looks the same in both layouts, and is read as the runtime would.
pub fn strided_block(
    item: &Item,
    runtime: Offsets,
    memory: &impl Memory,
) -> Result<Option<(usize, Shape)>> {
    let dimensions = dimensions(item, memory)?;
    let Some((element, dimensions)) = dimensions.split_last() else {
        return Ok(None);
    };
    let (offsets, element_bytes) = match (element.offset, element.count, element.stride_bytes) {
        (0, 1, 1) => (runtime, 1),
        (0, 1, bytes) => (Offsets::Elements, bytes),
        (0, bytes, 1) => (Offsets::Bytes, bytes),
        (offset, count, _) => return Err(DecodeError::UnknownStrided { offset, count }),
    };
    let fastest_first = || dimensions.iter().rev();
    let axes: SmallVec<[_; 4]> = fastest_first()
        .map(|dimension| Axis::alike(dimension.count, dimension.stride_bytes))
        .collect();
    // A stride includes the section's step. Only in the last dimension can that be told from the
    // size of an element.
    let units = std::iter::once(element).chain(fastest_first().skip(1));
    let units = units.map(|unit| match offsets {
        Offsets::Elements => unit.stride_bytes,
        Offsets::Bytes => 1,
    });
    let start = fastest_first()
        .zip(units)
        .try_fold(item.base, |start, (dimension, unit)| {
            start.checked_add(dimension.offset.checked_mul(unit)?)
        });
    let start = start.ok_or(Invalid::SectionOverflow)?;
    let Some(shape) = Shape::new(element_bytes, &axes)? else {
        return Ok(None);
    };
    shape.source_range(start)?;
    Ok(Some((start, shape)))
}
