//! A trace, in the Trace Event format. It is written and read one event at a time.

use serde::{Deserialize, Serialize};

pub const SEPARATOR: &str = ",\n";
pub const ENDING: &str = "\n]}\n";

/// All the text before the first event.
pub fn opening(header: &impl Serialize, start_unix_us: u64) -> String {
    let header = serde_json::to_string(header).expect("a header has only text and numbers");
    let fields = header.trim_end_matches('}');
    format!("{fields},\"start_unix_us\":{start_unix_us},\"traceEvents\":[\n")
}

/// `Rest` is a [`Phase`], or any fields at all in merging.
#[derive(Serialize, Deserialize)]
pub struct Event<Rest> {
    pub pid: u64,
    /// In microseconds since `start_unix_us`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ts: Option<f64>,
    #[serde(flatten)]
    pub rest: Rest,
}

#[derive(Serialize)]
#[serde(tag = "ph")]
pub enum Phase<'a> {
    #[serde(rename = "M")]
    Name {
        /// `process_name` or `thread_name`.
        name: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        tid: Option<u64>,
        args: Name<'a>,
    },
    #[serde(rename = "X")]
    Slice {
        tid: u64,
        dur: f64,
        #[serde(flatten)]
        slice: &'a Slice,
    },
    #[serde(rename = "C")]
    Counter { name: &'a str, args: Bytes },
}

#[derive(Serialize)]
pub struct Name<'a> {
    pub name: &'a str,
}

#[derive(Serialize)]
pub struct Bytes {
    pub bytes: u64,
}

#[derive(Clone, Serialize)]
pub struct Slice {
    pub cat: String,
    pub name: String,
    pub args: Arguments,
}

#[derive(Clone, Serialize)]
pub struct Arguments {
    pub runtime: &'static str,
    #[serde(flatten)]
    pub construct: Option<Construct>,
    #[serde(flatten)]
    pub transfer: Option<Transfer>,
}

#[derive(Clone, Serialize)]
pub struct Construct {
    pub device: u64,
    pub construct: String,
    pub place: Option<String>,
}

#[derive(Clone, Serialize)]
pub struct Transfer {
    pub bytes: u64,
    pub array: Option<String>,
}
