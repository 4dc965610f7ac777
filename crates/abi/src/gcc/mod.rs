//! GCC's map lists and device images, which OpenACC and OpenMP share.

mod attached;
mod construct;
mod decode;
mod expand;
mod image;
mod item;
mod kernel;
mod nvptx;

pub use construct::{DeviceNumber, OpenAccFlags, OpenMpFlags};
pub use decode::{Decoded, Model, decode};
pub use expand::{Items, Iterators, PRIVATE_ARRAY_MARK};
pub use image::{Variable, image_variables, requirement_of_own_table};
pub use item::{Columns, Item, Kind};
pub use kernel::{KernelCode, Sharing};
pub use nvptx::NvptxImage;
