//! Findings, folded by kind and source line.

use std::collections::HashMap;
use std::fmt::Display;
use std::sync::LazyLock;

use copresent_formats::Finding;
pub use copresent_formats::Severity;
use copresent_setup::{printable, say};
use parking_lot::Mutex;

use crate::sys::site::Site;

#[derive(Clone, Copy, PartialEq, Eq, Hash, strum::Display)]
#[strum(serialize_all = "kebab-case")]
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
}

#[derive(Default)]
struct Findings {
    in_order: Vec<Finding>,
    positions: HashMap<(Kind, Severity, Option<String>), usize>,
}

static FINDINGS: LazyLock<Mutex<Findings>> = LazyLock::new(Mutex::default);

pub fn findings() -> Vec<Finding> {
    FINDINGS.lock().in_order.clone()
}

pub fn report(kind: Kind, site: Site, message: impl FnOnce() -> String) {
    report_as(Severity::Fault, kind, site, message);
}

/// Prints the first of its kind at its line at once, since the program may be about to crash.
pub fn report_as(severity: Severity, kind: Kind, site: Site, message: impl FnOnce() -> String) {
    let place = site.known_place();
    let mut findings = FINDINGS.lock();
    let next = findings.in_order.len();
    let position = *findings
        .positions
        .entry((kind, severity, place.clone()))
        .or_insert(next);
    if let Some(finding) = findings.in_order.get_mut(position) {
        finding.count += 1;
        return;
    }
    findings.in_order.push(Finding {
        kind: kind.to_string(),
        severity,
        place,
        count: 1,
        message: String::new(),
    });
    // Making the message locks entries.
    drop(findings);
    let message = message();
    say(format_args!("{severity} [{kind}]: {message}"));
    FINDINGS.lock().in_order[position].message = message;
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
