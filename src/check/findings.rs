//! Findings, folded by kind and source line.

use parking_lot::Mutex;
use serde::Serialize;

use crate::origin::Site;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Partial,
    Absent,
    Freed,
    Stack,
    Leak,
    Dropped,
    Stale,
    HostPointer,
    Disagreement,
    Moved,
}

impl Kind {
    fn key(self) -> &'static str {
        match self {
            Self::Partial => "partial",
            Self::Absent => "absent",
            Self::Freed => "freed",
            Self::Stack => "stack",
            Self::Leak => "leak",
            Self::Dropped => "dropped",
            Self::Stale => "stale",
            Self::HostPointer => "host-pointer",
            Self::Disagreement => "disagreement",
            Self::Moved => "moved",
        }
    }

    fn severity(self) -> &'static str {
        if self == Self::Dropped {
            WARNING
        } else {
            "fault"
        }
    }
}

const WARNING: &str = "warning";

#[derive(Clone, Serialize)]
pub struct Finding {
    kind: &'static str,
    severity: &'static str,
    place: Option<String>,
    count: u64,
    /// Of the first occurrence.
    message: String,
}

static FINDINGS: Mutex<Vec<Finding>> = Mutex::new(Vec::new());

pub fn findings() -> Vec<Finding> {
    FINDINGS.lock().clone()
}

/// Prints the first of its kind at its line at once, since the program may be about to crash.
pub fn report(kind: Kind, site: Site, message: impl FnOnce() -> String) {
    let place = site.known().map(|site| site.to_string());
    let is_same = |finding: &&mut Finding| finding.kind == kind.key() && finding.place == place;
    if let Some(finding) = FINDINGS.lock().iter_mut().find(is_same) {
        finding.count += 1;
        return;
    }
    let (severity, message) = (kind.severity(), message());
    eprintln!("copresent: {severity} [{}]: {message}", kind.key());
    FINDINGS.lock().push(Finding {
        kind: kind.key(),
        severity,
        place,
        count: 1,
        message,
    });
}

/// Returns whether any finding is a fault. A process that mapped nothing prints nothing.
pub fn print_tally(has_mapped: bool) -> bool {
    let findings = findings();
    if findings.is_empty() && has_mapped {
        eprintln!("copresent: check: no findings");
    }
    for Finding {
        kind,
        severity,
        place,
        count,
        ..
    } in &findings
    {
        let place = place
            .as_ref()
            .map(|place| format!(" at {place}"))
            .unwrap_or_default();
        let times = if *count == 1 {
            "once".into()
        } else {
            format!("{count} times")
        };
        eprintln!("copresent: check: {severity} [{kind}]{place}, {times}");
    }
    findings.iter().any(|finding| finding.severity != WARNING)
}
