//! The fields with which every file begins.

use std::io::{self, Read};

use serde::{Deserialize, Serialize};

/// Of every format. A version may gain fields.
pub const VERSION: u64 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Format {
    #[serde(rename = "copresent-report")]
    Report,
    /// A header alone, which stands for a report while its process runs.
    #[serde(rename = "copresent-unfinished-report")]
    UnfinishedReport,
    #[serde(rename = "copresent-trace")]
    Trace,
    #[serde(rename = "copresent-merged-report")]
    MergedReport,
    #[serde(rename = "copresent-merged-trace")]
    MergedTrace,
}

/// All that is common to every version.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Label {
    pub format: Format,
    pub version: u64,
}

impl From<Format> for Label {
    fn from(format: Format) -> Self {
        Self {
            format,
            version: VERSION,
        }
    }
}

/// Of a file that one process wrote.
#[derive(Clone, Copy, Serialize)]
pub struct Header {
    #[serde(flatten)]
    pub label: Label,
    pub rank: Option<u64>,
    pub process: u64,
    pub run_start_unix_us: u64,
}

/// The start of the run that wrote a file, from its first bytes alone: 0 if it does not say, and
/// `None` if the file is not copresent's.
pub fn run_of(file: impl Read) -> io::Result<Option<u64>> {
    const HEADER_BYTES: u64 = 512;
    let mut start = Vec::new();
    file.take(HEADER_BYTES).read_to_end(&mut start)?;
    start.retain(|byte| !byte.is_ascii_whitespace());
    let start = String::from_utf8_lossy(&start);
    let run = || {
        let (_, rest) = start.split_once(r#""run_start_unix_us":"#)?;
        rest.split_once([',', '}'])?.0.parse().ok()
    };
    let is_ours = start.starts_with(r#"{"format":"copresent-"#);
    Ok(is_ours.then(|| run().unwrap_or(0)))
}

#[test]
fn a_run_is_read_from_the_start_of_a_file() {
    let header = Header {
        label: Format::Trace.into(),
        rank: Some(u64::MAX),
        process: u64::MAX,
        run_start_unix_us: 42,
    };
    let unfinished = crate::trace::opening(&header, 7);
    let alone = crate::report::text(&header);
    let older = "{\n  \"format\": \"copresent-report\",\n  \"version\": 1,";
    for (text, run) in [
        (&*unfinished, Some(42)),
        (&*alone, Some(42)),
        (older, Some(0)),
        (r#"{"format":"other","run_start_unix_us":42,"#, None),
        ("", None),
    ] {
        assert_eq!(run_of(text.as_bytes()).unwrap(), run, "{text}");
    }
}
