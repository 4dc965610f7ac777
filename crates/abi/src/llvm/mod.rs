//! LLVM's map lists, launch arguments and device images, which clang, flang and ifx share.

mod arguments;
mod attached;
mod decode;
mod descriptors;
mod dialect;
mod image;
mod item;
mod registration;
mod strided;
mod task;

pub use arguments::{Arrays, KernelArguments};
pub use decode::{Decoded, Outcome, decode};
pub use dialect::Dialect;
pub use image::{Image, Variable};
pub use item::{Item, Items, Listed, Type};
pub use registration::{Descriptor, Entry, EntryKind};
pub use strided::{Offsets, strided_block};
pub use task::TaskData;
