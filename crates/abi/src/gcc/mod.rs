//! GCC's map lists, which OpenACC and OpenMP share.

mod decode;
mod item;

pub use decode::{Decoded, Model, decode};
pub use item::{Columns, Item, Kind};
