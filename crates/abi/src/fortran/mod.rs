//! Fortran's array descriptors.

mod array;
mod layout;

pub use array::{Array, ArrayError};
pub(crate) use layout::MIN_DESCRIPTOR_BYTES;
pub use layout::{is_empty_array, is_flang_descriptor};

pub(crate) use layout::may_be_gfortran_descriptor;
