//! The present table of one device: ranges, entries, counts and guards. It calls no device.
#![forbid(unsafe_code)]

mod attachments;
mod cache;
mod counts;
mod entry;
mod index;
mod invalid;
mod latch;
mod range;
pub mod section;
mod sync;
mod table;
#[cfg(test)]
mod tests;

pub use attachments::Attachments;
pub use cache::Cache;
pub use counts::{Count, Counts};
pub use entry::{Entry, Owner, Payload, State};
pub use index::Index;
pub use invalid::Invalid;
pub use latch::Latch;
pub use range::{POINTER_BYTES, Range};
pub use table::{Clash, Found, Table};
