//! The report, the trace and the checks. Each listens to `mapping`, and changes no table.

pub mod check;
pub mod findings;
pub mod no_transfers;
pub mod output;
pub mod replay;
pub mod report;
pub mod trace;
