//! LLVM's entry points.

mod items;
mod list;
mod target;
mod tasks;
