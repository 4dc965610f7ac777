//! LLVM's entry points.

mod items;
mod kernel;
mod list;
mod target;
mod tasks;
