//! The report of one process.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Finding, Header, Totals};

/// Of a report, or of a header alone.
pub fn text(report: &impl Serialize) -> String {
    serde_json::to_string_pretty(report).expect("a report has only text and numbers") + "\n"
}

#[derive(Serialize)]
pub struct Report {
    #[serde(flatten)]
    pub header: Header,
    #[serde(flatten)]
    pub body: Body,
}

#[derive(Serialize, Deserialize)]
pub struct Body {
    #[serde(flatten)]
    pub overall: Overall,
    pub runtimes: BTreeMap<String, Totals>,
    pub arrays: Vec<Array>,
    pub arrays_are_complete: bool,
    pub sites: Vec<Site>,
    pub findings: Vec<Finding>,
}

#[derive(Serialize, Deserialize)]
pub struct Overall {
    /// The signal that ended the process.
    pub signal: Option<i32>,
    pub device_kind: Option<String>,
    #[serde(flatten)]
    pub totals: Totals,
    pub live_mappings: u64,
    pub peak_bytes_in_use: u64,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Origin {
    pub runtime: String,
    pub construct: String,
    pub place: Option<String>,
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.construct)?;
        (self.place.iter()).try_for_each(|place| write!(f, " at {place}"))
    }
}

#[derive(Serialize, Deserialize)]
pub struct Array {
    pub name: Option<String>,
    pub device: u64,
    pub host: String,
    pub bytes: u64,
    pub owner: String,
    #[serde(flatten)]
    pub origin: Origin,
    #[serde(flatten)]
    pub totals: Totals,
    pub unchanged_uploads: u64,
    pub crosses_on_every_call: bool,
    /// What a later release has added; merging keeps it.
    #[serde(flatten)]
    pub other_fields: serde_json::Map<String, serde_json::Value>,
}

#[derive(Serialize, Deserialize)]
pub struct Site {
    #[serde(flatten)]
    pub origin: Origin,
    #[serde(flatten)]
    pub totals: Totals,
    /// How many kernels had been launched before this one's first launch.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kernels_before: Option<u64>,
}
