//! LLVM's entry points.

mod items;
mod kernel;
mod list;
mod target;
pub mod tasks;
