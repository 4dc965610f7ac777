//! The files that copresent writes, and their merging. `docs/report.md` describes them.
#![forbid(unsafe_code)]

mod finding;
mod header;
pub mod merge;
pub mod report;
mod totals;
pub mod trace;

pub use finding::{Finding, Severity};
pub use header::{Format, Header, Label, VERSION, run_of};
pub use totals::Totals;
