//! One device present table for OpenACC and OpenMP code from different compilers.
//!
//! The product is the C ABI in `include/copresent.h`; `docs/architecture.md` describes the layers.

#[cfg(panic = "abort")]
compile_error!("the C ABI turns panics into statuses, which needs panic=unwind");

mod auto;
mod check;
mod device;
mod error;
mod event;
pub mod ffi;
mod handle;
mod loader;
mod observe;
mod ops;
mod origin;
mod queue;
mod range;
mod runtime;
mod section;
mod settings;
mod site;
mod sync;
mod table;
