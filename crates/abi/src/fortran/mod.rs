//! Fortran's array descriptors.

mod array;
mod layout;

pub use array::{Array, ArrayError};
pub(crate) use layout::MIN_DESCRIPTOR_BYTES;
pub use layout::{gfortran_array, is_empty_array, is_flang_descriptor};

pub(crate) use layout::may_be_gfortran_descriptor;

/// As the length in `acc_is_present`, says that the address is that of the C descriptor of a section
/// which the next update names. Built programs hold this number, so it never changes.
pub const SECTION_MARK: usize = (1 << 61) + 0x5ec;
/// The same for a section that is all that the next update names, at whatever address.
pub const ONLY_SECTION_MARK: usize = SECTION_MARK + 1;
