//! The array that a Fortran program passes to a C routine.

use copresent_table::section::{Axis, Shape};
use copresent_table::{Invalid, Range};
use smallvec::SmallVec;

use super::layout::{Header, Layout, MAX_RANK};
use crate::{DecodeError, Memory};

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ArrayError {
    #[error("the array's descriptor is null")]
    NoDescriptor,
    #[error("Fortran descriptor version {0} is unknown; pass an address and a size instead")]
    UnknownVersion(i32),
    #[error("the array's descriptor has rank {0}, but Fortran allows at most {MAX_RANK}")]
    Rank(usize),
    #[error("the array's address is null: it is not allocated or not associated")]
    Unallocated,
    #[error(
        "the array is assumed-size, so its size is unknown; pass a section such as a(1:n)\n  \
         gfortran passes the empty a(1:-1) in the same way; write a(1:max(n, 0))"
    )]
    AssumedSize,
    #[error(
        "the array is a strided section, not contiguous: it has pieces of {piece_bytes} bytes, \
         {stride_bytes} bytes apart\n  try: map the whole array; updates do take sections"
    )]
    Strided {
        piece_bytes: usize,
        stride_bytes: usize,
    },
    #[error(
        "the array is a section with a negative stride, not contiguous\n  try: map the whole array"
    )]
    Reversed,
    #[error(transparent)]
    Decode(#[from] DecodeError),
}

impl From<Invalid> for ArrayError {
    fn from(cause: Invalid) -> Self {
        Self::Decode(cause.into())
    }
}

/// The elements of an array that is not empty.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Array {
    /// The lowest address.
    pub start: usize,
    pub shape: Shape,
    is_reversed: bool,
}

impl Array {
    /// Reads the C descriptor at an address. `None` for an empty array.
    pub fn read(descriptor: usize, memory: &impl Memory) -> Result<Option<Self>, ArrayError> {
        if descriptor == 0 {
            return Err(ArrayError::NoDescriptor);
        }
        let header = Header::read(Layout::C, descriptor, memory)?;
        if !header.has_known_version() {
            return Err(ArrayError::UnknownVersion(header.version));
        }
        if header.rank > MAX_RANK {
            return Err(ArrayError::Rank(header.rank));
        }
        let mut dimensions = header
            .dimensions(memory)?
            .map(|[_, extent, stride]| (extent, stride));
        // gfortran leaves an empty dimension's extent below zero, so -1 may be either.
        let extents = dimensions.clone().map(|(extent, _)| extent);
        if extents.clone().last() == Some(-1) && extents.filter(|&extent| extent <= 0).count() == 1
        {
            return Err(ArrayError::AssumedSize);
        }
        let axes: SmallVec<[Axis; 4]> = dimensions
            .clone()
            .map(|(extent, stride)| Axis::alike(extent.max(0) as usize, stride.unsigned_abs()))
            .collect();
        let Some(shape) = Shape::new(header.element_bytes, &axes)? else {
            return Ok(None);
        };
        if header.base == 0 {
            return Err(ArrayError::Unallocated);
        }
        let start = dimensions
            .try_fold(header.base, |start, (extent, stride)| {
                start.checked_add_signed((extent - 1).checked_mul(stride.min(0))?)
            })
            .ok_or(Invalid::SectionOverflow)?;
        shape.source_range(start)?;
        Ok(Some(Self {
            start,
            shape,
            is_reversed: start != header.base,
        }))
    }

    pub fn contiguous(&self) -> Result<Range, ArrayError> {
        if let Some(axis) = self.shape.axes().first() {
            return Err(ArrayError::Strided {
                piece_bytes: self.shape.row_bytes(),
                stride_bytes: axis.source_stride,
            });
        }
        if self.is_reversed {
            return Err(ArrayError::Reversed);
        }
        Ok(Range::new(self.start, self.shape.bytes())?)
    }
}
