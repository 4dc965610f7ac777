//! The files that copresent writes. `docs/report.md` describes them.
#![forbid(unsafe_code)]

mod finding;

pub use finding::{Finding, Severity};
