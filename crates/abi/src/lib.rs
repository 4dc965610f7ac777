//! What GCC, LLVM and ifx pass to their offload runtimes. Each decoder is a function of its input and
//! of a [`Host`], so it can be tested with no compiler and no device.

pub mod cuda_image;
mod error;
pub mod fortran;
pub mod gcc;
mod host;
pub mod intel;
mod list;
pub mod llvm;
pub mod markers;
mod sorted;
pub mod versions;

pub use error::DecodeError;
pub use host::{Host, Memory};
pub use list::{
    Absent, Clause, ConstructKind, Flags, MapList, PointerClause, PointerFlags, Role, SourceName,
};

/// Absent data of a kernel up to this size is a scalar, which the runtime packs with the others.
pub const MAX_SCALAR_BYTES: usize = 16;
