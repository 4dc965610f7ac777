//! Strided blocks, reduced to the fewest and longest rows.
#![forbid(unsafe_code)]

use smallvec::SmallVec;

use crate::error::{Error, Result, error, fail};
use crate::range::Range;

/// One dimension of a copy. Strides are in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Axis {
    pub count: usize,
    pub destination_stride: usize,
    pub source_stride: usize,
}

impl Axis {
    /// An axis of a block that is laid out alike on both sides.
    pub fn alike(count: usize, stride: usize) -> Self {
        Self {
            count,
            destination_stride: stride,
            source_stride: stride,
        }
    }
}

/// Contiguous rows, repeated along axes; the first axis varies fastest.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shape {
    row_bytes: usize,
    axes: SmallVec<[Axis; 2]>,
    destination_span: usize,
    source_span: usize,
}

fn overflow() -> Error {
    error!(Invalid, "the section's size overflows the address space")
}

impl Shape {
    pub fn contiguous(bytes: usize) -> Self {
        Self {
            row_bytes: bytes,
            axes: SmallVec::new(),
            destination_span: bytes,
            source_span: bytes,
        }
    }

    /// `None` for an empty block.
    pub fn new(element_bytes: usize, axes: &[Axis]) -> Result<Option<Self>> {
        if element_bytes == 0 || axes.iter().any(|axis| axis.count == 0) {
            return Ok(None);
        }
        let mut shape = Self::contiguous(element_bytes);
        for &axis in axes.iter().filter(|axis| axis.count > 1) {
            shape.repeat(axis).ok_or_else(overflow)?;
        }
        Ok(Some(shape))
    }

    fn repeat(&mut self, axis: Axis) -> Option<()> {
        let grow =
            |span: usize, stride: usize| span.checked_add(stride.checked_mul(axis.count - 1)?);
        self.destination_span = grow(self.destination_span, axis.destination_stride)?;
        self.source_span = grow(self.source_span, axis.source_stride)?;
        self.bytes().checked_mul(axis.count)?;
        let continues = |last: &Axis| {
            last.destination_stride.checked_mul(last.count) == Some(axis.destination_stride)
                && last.source_stride.checked_mul(last.count) == Some(axis.source_stride)
        };
        match self.axes.last_mut() {
            None if axis == Axis::alike(axis.count, self.row_bytes) => self.row_bytes *= axis.count,
            Some(last) if continues(last) => last.count *= axis.count,
            _ => self.axes.push(axis),
        }
        Some(())
    }

    pub fn row_bytes(&self) -> usize {
        self.row_bytes
    }

    pub fn axes(&self) -> &[Axis] {
        &self.axes
    }

    /// The bytes that a copy moves.
    pub fn bytes(&self) -> usize {
        self.axes
            .iter()
            .fold(self.row_bytes, |bytes, axis| bytes * axis.count)
    }

    pub fn destination_range(&self, start: usize) -> Result<Range> {
        Range::new(start, self.destination_span)
    }

    pub fn source_range(&self, start: usize) -> Result<Range> {
        Range::new(start, self.source_span)
    }

    /// Calls `visit(destination_offset, source_offset)` for each index of the axes after the first
    /// `inner`, which the visitor covers itself.
    pub fn for_each_offset(
        &self,
        inner: usize,
        mut visit: impl FnMut(usize, usize) -> Result<()>,
    ) -> Result<()> {
        fn walk(
            axes: &[Axis],
            offsets: (usize, usize),
            visit: &mut impl FnMut(usize, usize) -> Result<()>,
        ) -> Result<()> {
            let Some((outer, rest)) = axes.split_last() else {
                return visit(offsets.0, offsets.1);
            };
            (0..outer.count).try_for_each(|index| {
                let destination = offsets.0 + index * outer.destination_stride;
                walk(
                    rest,
                    (destination, offsets.1 + index * outer.source_stride),
                    visit,
                )
            })
        }
        walk(&self.axes[inner..], (0, 0), &mut visit)
    }
}

/// A block's place in a C array, as `omp_target_memcpy_rect` gives it.
#[derive(Clone, Copy)]
pub struct Placement<'a> {
    pub array: usize,
    pub offsets: &'a [usize],
    pub dimensions: &'a [usize],
}

impl Placement<'_> {
    /// The block's first address and its strides, fastest first.
    fn locate(self, element_bytes: usize, volume: &[usize]) -> Result<(usize, Vec<usize>)> {
        let mut start = Range::byte(self.array)?.start();
        let mut strides = Vec::with_capacity(volume.len());
        let mut stride = element_bytes;
        for (dimension, &count) in volume.iter().enumerate().rev() {
            let (offset, extent) = (self.offsets[dimension], self.dimensions[dimension]);
            if offset.checked_add(count).is_none_or(|end| end > extent) {
                fail!(
                    Invalid,
                    "the section is out of bounds: dimension {dimension} has {extent} elements, \
                     and the block takes {count} from offset {offset}"
                );
            }
            let next_stride = stride.checked_mul(extent).ok_or_else(overflow)?;
            start = start.checked_add(offset * stride).ok_or_else(overflow)?;
            strides.push(stride);
            stride = next_stride;
        }
        Ok((start, strides))
    }
}

/// A shape with the first address on each side.
#[derive(Clone, Debug)]
pub struct Block {
    pub destination: usize,
    pub source: usize,
    pub shape: Shape,
}

impl Block {
    pub fn contiguous(destination: usize, source: usize, bytes: usize) -> Self {
        let shape = Shape::contiguous(bytes);
        Self {
            destination,
            source,
            shape,
        }
    }

    /// `None` for an empty block.
    pub fn rectangular(
        element_bytes: usize,
        volume: &[usize],
        destination: Placement,
        source: Placement,
    ) -> Result<Option<Self>> {
        if element_bytes == 0 || volume.contains(&0) {
            return Ok(None);
        }
        let (destination, destination_strides) = destination.locate(element_bytes, volume)?;
        let (source, source_strides) = source.locate(element_bytes, volume)?;
        let strides = destination_strides.into_iter().zip(source_strides);
        let axes: Vec<_> = (volume.iter().rev().zip(strides))
            .map(|(&count, (destination_stride, source_stride))| Axis {
                count,
                destination_stride,
                source_stride,
            })
            .collect();
        let shape = Shape::new(element_bytes, &axes)?;
        Ok(shape.map(|shape| Self {
            destination,
            source,
            shape,
        }))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::error::Status;

    const ARRAY: usize = 0x1000;

    /// Each element's index in its array, in C order, found the slow way.
    fn indices(volume: &[usize], offsets: &[usize], dimensions: &[usize]) -> Vec<usize> {
        (0..volume.len()).fold(vec![0], |outer, d| {
            let row =
                |index: usize| (0..volume[d]).map(move |i| index * dimensions[d] + offsets[d] + i);
            outer.into_iter().flat_map(row).collect()
        })
    }

    proptest! {
        #![proptest_config(crate::table::tests::seeded())]

        #[test]
        fn rows_cover_the_block(axes in prop::collection::vec([1..4usize, 0..2, 0..2, 0..2, 0..2], 1..6)) {
            let column = |f: fn(&[usize; 5]) -> usize| axes.iter().map(f).collect::<Vec<_>>();
            let volume = column(|a| a[0]);
            let (to, to_size) = (column(|a| a[1]), column(|a| a[0] + a[1] + a[2]));
            let (from, from_size) = (column(|a| a[3]), column(|a| a[0] + a[3] + a[4]));
            let place = |offsets, dimensions| Placement { array: ARRAY, offsets, dimensions };
            let block = Block::rectangular(1, &volume, place(&to, &to_size), place(&from, &from_size));
            let block = block.unwrap().unwrap();

            let mut moved = Vec::new();
            block.shape.for_each_offset(0, |to, from| {
                let (to, from) = (block.destination + to - ARRAY, block.source + from - ARRAY);
                moved.extend((0..block.shape.row_bytes()).map(|i| (to + i, from + i)));
                Ok(())
            }).unwrap();

            let expected = indices(&volume, &to, &to_size).into_iter().zip(indices(&volume, &from, &from_size));
            prop_assert_eq!(block.shape.bytes(), moved.len());
            prop_assert_eq!(moved, expected.collect::<Vec<_>>());
        }
    }

    #[test]
    fn whole_planes_merge_into_one_axis() {
        let axes = [
            Axis::alike(64, 8),
            Axis::alike(256, 2048),
            Axis::alike(256, 2048 * 256),
        ];
        let shape = Shape::new(8, &axes).unwrap().unwrap();
        assert_eq!(shape.row_bytes(), 512);
        assert_eq!(shape.axes(), [Axis::alike(256 * 256, 2048)]);
    }

    #[test]
    fn a_block_that_leaves_its_array_is_refused() {
        let place = Placement {
            array: ARRAY,
            offsets: &[0, 3],
            dimensions: &[4, 4],
        };
        let error = Block::rectangular(8, &[2, 2], place, place).unwrap_err();
        assert_eq!(error.status, Status::Invalid);
        assert!(error.to_string().contains("dimension 1 has 4 elements"));
    }
}
