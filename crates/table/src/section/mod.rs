//! Strided blocks, reduced to the fewest and longest rows.

mod pieces;
#[cfg(test)]
mod tests;

pub use pieces::Pieces;
use smallvec::SmallVec;

use crate::invalid::{Invalid, Result};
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

impl Shape {
    #[inline]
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
            shape.repeat(axis).ok_or(Invalid::SectionOverflow)?;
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

    #[inline]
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
    #[inline]
    pub fn for_each_offset<E>(
        &self,
        inner: usize,
        mut visit: impl FnMut(usize, usize) -> Result<(), E>,
    ) -> Result<(), E> {
        fn walk<E>(
            axes: &[Axis],
            offsets: (usize, usize),
            visit: &mut impl FnMut(usize, usize) -> Result<(), E>,
        ) -> Result<(), E> {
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
        match &self.axes[inner..] {
            [] => visit(0, 0),
            axes => walk(axes, (0, 0), &mut visit),
        }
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
    /// Fails if the block leaves the array's dimensions.
    fn check(self, volume: &[usize]) -> Result<()> {
        for (dimension, &count) in volume.iter().enumerate().rev() {
            let (offset, extent) = (self.offsets[dimension], self.dimensions[dimension]);
            if offset.checked_add(count).is_none_or(|end| end > extent) {
                return Err(Invalid::OutOfBounds {
                    dimension,
                    extent,
                    count,
                    offset,
                });
            }
        }
        Ok(())
    }

    /// The block's first address and its strides, fastest first. The first dimension is not read.
    fn locate(self, element_bytes: usize) -> Result<(usize, Vec<usize>)> {
        let mut start = Range::byte(self.array)?.start();
        let mut strides = Vec::with_capacity(self.offsets.len());
        let mut stride = Some(element_bytes);
        for (&offset, &extent) in self.offsets.iter().zip(self.dimensions).rev() {
            let step = stride.ok_or(Invalid::SectionOverflow)?;
            start = (offset.checked_mul(step))
                .and_then(|skipped| start.checked_add(skipped))
                .ok_or(Invalid::SectionOverflow)?;
            strides.push(step);
            stride = step.checked_mul(extent);
        }
        Ok((start, strides))
    }
}

/// A shape with the first address on each side.
#[derive(Clone, Debug)]
pub struct StridedCopy {
    pub destination: usize,
    pub source: usize,
    pub shape: Shape,
}

impl StridedCopy {
    #[inline]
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
        if element_bytes != 0 && !volume.contains(&0) {
            for side in [destination, source] {
                Range::byte(side.array)?;
                side.check(volume)?;
                let mut extents = side.dimensions.iter();
                (extents.try_fold(element_bytes, |bytes, &extent| bytes.checked_mul(extent)))
                    .ok_or(Invalid::SectionOverflow)?;
            }
        }
        Self::by_strides(element_bytes, volume, destination, source)
    }

    /// The same where the dimensions only give the strides, and the block may leave them.
    pub fn by_strides(
        element_bytes: usize,
        volume: &[usize],
        destination: Placement,
        source: Placement,
    ) -> Result<Option<Self>> {
        if element_bytes == 0 || volume.contains(&0) {
            return Ok(None);
        }
        let (destination, destination_strides) = destination.locate(element_bytes)?;
        let (source, source_strides) = source.locate(element_bytes)?;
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
