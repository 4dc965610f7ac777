//! Fortran's C descriptors. gfortran and flang agree on the fields that are read here.

use std::ffi::c_void;

use smallvec::SmallVec;

use crate::sys::error::{Result, fail};
use copresent_abi::fortran::FLANG_VERSIONS;
use copresent_table::Range;
use copresent_table::section::{Axis, Shape};

const GFORTRAN_VERSION: i32 = 1;

#[repr(C)]
struct Header {
    base: usize,
    element_bytes: usize,
    version: i32,
    rank: u8,
    /// Type and attribute, which the compilers lay out differently.
    _unread: [u8; 3],
}

#[repr(C)]
#[derive(Clone, Copy)]
struct Dimension {
    _lower_bound: isize,
    extent: isize,
    stride_bytes: isize,
}

/// The elements of an array that is not empty.
pub struct Array {
    /// The lowest address.
    pub start: usize,
    pub shape: Shape,
    is_reversed: bool,
}

impl Array {
    /// `None` for an empty array.
    ///
    /// # Safety
    /// `descriptor` must be null or a Fortran descriptor.
    pub unsafe fn read(descriptor: *const c_void) -> Result<Option<Self>> {
        // SAFETY: the caller vouches for the header.
        let Some(header) = (unsafe { descriptor.cast::<Header>().as_ref() }) else {
            fail!(Invalid, "the array's descriptor is null");
        };
        if header.version != GFORTRAN_VERSION && !FLANG_VERSIONS.contains(&header.version) {
            fail!(
                Invalid,
                "Fortran descriptor version {} is unknown; pass an address and a size instead",
                header.version
            );
        }
        // SAFETY: in the known versions, `rank` dimensions follow the header.
        let dimensions: &[Dimension] = unsafe {
            std::slice::from_raw_parts(
                descriptor.cast::<Header>().add(1).cast(),
                header.rank.into(),
            )
        };
        if dimensions.last().is_some_and(|last| last.extent == -1) {
            fail!(
                NotContiguous,
                "the array is assumed-size, so its size is unknown; pass a section such as a(1:n)"
            );
        }
        let axis = |dimension: &Dimension| {
            Axis::alike(
                dimension.extent.max(0) as usize,
                dimension.stride_bytes.unsigned_abs(),
            )
        };
        let axes: SmallVec<[Axis; 4]> = dimensions.iter().map(axis).collect();
        let Some(shape) = Shape::new(header.element_bytes, &axes)? else {
            return Ok(None);
        };
        if header.base == 0 {
            fail!(
                Invalid,
                "the array's address is null: it is not allocated or not associated"
            );
        }
        let backwards = dimensions
            .iter()
            .map(|dimension| (dimension.extent - 1) * dimension.stride_bytes.min(0));
        let start = header.base.wrapping_add_signed(backwards.sum());
        Ok(Some(Self {
            start,
            shape,
            is_reversed: start != header.base,
        }))
    }

    pub fn contiguous(&self) -> Result<Range> {
        if let Some(axis) = self.shape.axes().first() {
            fail!(
                NotContiguous,
                "the array is a strided section, not contiguous: it has pieces of {} bytes, {} bytes \
                 apart\n  try: map the whole array; updates do take sections",
                self.shape.row_bytes(),
                axis.source_stride
            );
        }
        if self.is_reversed {
            fail!(
                NotContiguous,
                "the array is a section with a negative stride, not contiguous\n  try: map the whole array"
            );
        }
        Ok(Range::new(self.start, self.shape.bytes())?)
    }
}
