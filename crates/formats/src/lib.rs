//! The files that copresent writes and reads. `docs/report.md` describes them.
#![forbid(unsafe_code)]

pub mod diff;
mod finding;
mod header;
pub mod merge;
pub mod recording;
pub mod report;
pub mod suppressions;
mod totals;
pub mod trace;
pub mod variable;
mod wildcard;

pub use finding::{Finding, Kind, Severity};
pub use header::{Format, Header, Label, VERSION, run_of};
pub use totals::Totals;
pub use wildcard::Wildcard;
