//! LLVM's entry points.

pub mod items;
mod list;
mod target;
