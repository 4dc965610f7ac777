//! Findings, folded by kind and source line.

use std::fmt::Display;

use copresent_formats::Finding;
pub use copresent_formats::Severity;
use copresent_setup::{printable, say};
use parking_lot::Mutex;

use crate::sys::site::Site;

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
}

static FINDINGS: Mutex<Vec<Finding>> = Mutex::new(Vec::new());

pub fn findings() -> Vec<Finding> {
    FINDINGS.lock().clone()
}

pub fn report(kind: Kind, site: Site, message: impl FnOnce() -> String) {
    report_as(Severity::Fault, kind, site, message);
}

/// Prints the first of its kind at its line at once, since the program may be about to crash.
pub fn report_as(severity: Severity, kind: Kind, site: Site, message: impl FnOnce() -> String) {
    let place = site.known_place();
    let is_same = |finding: &&mut Finding| {
        (&*finding.kind, finding.severity, &finding.place) == (kind.key(), severity, &place)
    };
    let mut findings = FINDINGS.lock();
    if let Some(finding) = findings.iter_mut().find(is_same) {
        finding.count += 1;
        return;
    }
    let position = findings.len();
    findings.push(Finding {
        kind: kind.key().into(),
        severity,
        place,
        count: 1,
        message: String::new(),
    });
    // Making the message locks entries.
    drop(findings);
    let message = message();
    say(format_args!("{severity} [{}]: {message}", kind.key()));
    FINDINGS.lock()[position].message = message;
}

pub fn say_in_tally(text: impl Display) {
    match copresent_setup::rank() {
        Some(rank) => say(format_args!("check of rank {rank}: {text}")),
        None => say(format_args!("check: {text}")),
    }
}

/// Returns whether any finding is a fault. A process that mapped nothing prints nothing.
pub fn print_tally(has_mapped: bool) -> bool {
    let findings = findings();
    if findings.is_empty() && has_mapped {
        say_in_tally("no findings");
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
            .map(|place| format!(" at {}", printable(place)))
            .unwrap_or_default();
        let times = if *count == 1 {
            "once".into()
        } else {
            format!("{count} times")
        };
        say_in_tally(format_args!("{severity} [{kind}]{place}, {times}"));
    }
    findings
        .iter()
        .any(|finding| finding.severity == Severity::Fault)
}
