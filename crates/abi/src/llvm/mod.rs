//! LLVM's map lists, launch arguments and device images, which clang and flang share.

mod arguments;
mod decode;
mod descriptors;
mod image;
mod item;
mod registration;
mod strided;
mod task;

pub use arguments::{Arrays, KernelArguments};
pub use decode::{Decoded, Outcome, decode};
pub use image::{Image, Variable};
pub use item::{Item, Items, Listed, Type};
pub use registration::{Descriptor, Entry, EntryKind};
pub use strided::strided_block;
pub use task::TaskData;
