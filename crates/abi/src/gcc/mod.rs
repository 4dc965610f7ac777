//! GCC's map lists and device images, which OpenACC and OpenMP share.

mod attached;
mod decode;
mod image;
mod item;
mod nvptx;

pub use decode::{Decoded, Model, decode};
pub use image::{Variable, image_variables};
pub use item::{Columns, Item, Kind};
pub use nvptx::NvptxImage;
