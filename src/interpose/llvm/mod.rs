//! LLVM's entry points.

mod chain;
mod items;
mod kernel;
mod list;
mod queued;
mod target;
pub mod tasks;
