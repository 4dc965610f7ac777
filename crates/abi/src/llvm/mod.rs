//! LLVM's map lists, which clang and flang share.

mod decode;
mod item;
mod strided;

pub use decode::{Decoded, Role, decode};
pub use item::{Item, Items, Listed, Type};
pub use strided::strided_block;
