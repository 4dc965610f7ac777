//! One device present table for OpenACC and OpenMP code from different compilers.
//!
//! The product is the C ABI in `include/copresent.h`; `docs/architecture.md` describes the layers.

#[cfg(panic = "abort")]
compile_error!("the C ABI turns panics into statuses, which needs panic=unwind");

mod device;
mod exec;
pub mod ffi;
mod init;
mod interpose;
mod mapping;
mod runtime;
mod sys;
mod tools;
