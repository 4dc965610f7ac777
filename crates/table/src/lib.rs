//! The present table of one device: ranges, entries, counts and guards. It calls no device.
#![forbid(unsafe_code)]

mod attachments;
mod cache;
mod counts;
mod entry;
mod guard;
mod hazards;
mod index;
mod invalid;
mod latch;
#[cfg(all(test, loom))]
mod races;
mod range;
pub mod section;
mod small_map;
mod sync;
mod table;
#[cfg(test)]
mod tests;

pub use attachments::{Attachment, Attachments};
pub use cache::Cache;
pub use counts::{Count, Counts};
pub use entry::{Entry, Owner, Payload, Settled, State};
pub use guard::{Claim, Guard, Guards, Use};
pub use hazards::{Effect, Hazards, Mark, Marks, Queued};
pub use index::Index;
pub use invalid::Invalid;
pub use latch::Latch;
pub use range::{POINTER_BYTES, Range};
pub use table::{Clash, Found, Table};
