//! LLVM's entry points.

mod chain;
mod direct;
mod items;
mod kernel;
mod list;
mod queued;
mod repeats;
mod target;
pub mod tasks;
