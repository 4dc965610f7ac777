//! OpenACC's constructs and routines.

mod constructs;
pub mod device;
mod routines;
