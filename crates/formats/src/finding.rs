//! What a check has found.

use std::fmt;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantNames};

#[derive(Clone, Copy, PartialEq, Eq, Hash, Display, EnumString, VariantNames)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum Kind {
    Partial,
    Absent,
    Freed,
    Stack,
    Leak,
    Dropped,
    Stale,
    HostPointer,
    Repointed,
    Disagreement,
    Moved,
    Unwritten,
    Overrun,
    StaleHost,
    MissingWait,
    Differs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Fails the run.
    Fault,
    /// Correct programs do this too.
    Warning,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Every occurrence of one kind at one source line.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    /// Text, since a later release may add kinds.
    pub kind: String,
    pub severity: Severity,
    pub place: Option<String>,
    pub count: u64,
    /// Of the first occurrence.
    pub message: String,
}
