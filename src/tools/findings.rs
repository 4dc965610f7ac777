//! The findings of every tool, folded by kind and source line, and their tally at the end.

use std::collections::HashMap;
use std::fmt::Display;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{LazyLock, OnceLock};

use copresent_formats::Finding;
use copresent_formats::suppressions::Suppressions;
pub use copresent_formats::{Kind, Severity};
use copresent_setup::{Check, Settings, printable, say};
use parking_lot::Mutex;

use crate::mapping::opened_tables;
use crate::mapping::tool::{self, Ending, Kinds, Scope, Tool, ToolEvent, Verdict};
use crate::sys::site::Site;

#[derive(Default)]
struct Findings {
    in_order: Vec<Finding>,
    positions: HashMap<(Kind, Severity, Option<String>), usize>,
}

static FINDINGS: LazyLock<Mutex<Findings>> = LazyLock::new(Mutex::default);
static SUPPRESSIONS: OnceLock<Suppressions> = OnceLock::new();
static SUPPRESSED: AtomicU64 = AtomicU64::new(0);

struct Tally {
    is_checking: bool,
    /// Why the suppressions could not be read.
    failure: Option<String>,
}

/// It must come after the tools that find things.
pub fn tool(settings: &Settings) -> Option<Box<dyn Tool>> {
    let is_checking = settings.check != Check::Off;
    (is_checking || settings.compare.is_some()).then(|| {
        let read = settings.suppress.as_deref().map(Suppressions::read);
        let read = read.map(|read| read.map(|rules| SUPPRESSIONS.get_or_init(|| rules)));
        Box::new(Tally {
            is_checking,
            failure: read.and_then(Result::err).map(|cause| cause.to_string()),
        }) as _
    })
}

pub fn is_suppressed(kind: Kind, site: Site) -> bool {
    (SUPPRESSIONS.get()).is_some_and(|rules| rules.cover(kind, site.known_place().as_deref()))
}

pub fn report(kind: Kind, site: Site, message: impl FnOnce() -> String) {
    report_as(Severity::Fault, kind, site, message);
}

/// Prints the first of its kind at its line at once, since the program may be about to crash.
pub fn report_as(severity: Severity, kind: Kind, site: Site, message: impl FnOnce() -> String) {
    if is_suppressed(kind, site) {
        SUPPRESSED.fetch_add(1, Ordering::Relaxed);
        return;
    }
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

pub fn say_as_tool(tool: &str, text: impl Display) {
    match copresent_setup::rank() {
        Some(rank) => say(format_args!("{tool} of rank {rank}: {text}")),
        None => say(format_args!("{tool}: {text}")),
    }
}

impl Tool for Tally {
    fn wants(&self) -> Kinds {
        Kinds::empty()
    }

    fn on(&self, _: &ToolEvent) -> Option<Box<dyn Scope>> {
        None
    }

    /// A process that has mapped nothing prints nothing.
    fn finish(&self, _: Ending) -> Verdict {
        let findings = FINDINGS.lock().in_order.clone();
        if findings.is_empty() && opened_tables().is_empty() {
            return Verdict::Pass;
        }
        let tool = if self.is_checking { "check" } else { "compare" };
        if findings.is_empty() && self.is_checking {
            say_as_tool(tool, "no findings");
        }
        for finding in &findings {
            let place = finding.place.as_deref().map(printable);
            let place = place.map(|it| format!(" at {it}")).unwrap_or_default();
            let times = match finding.count {
                1 => "once".into(),
                count => format!("{count} times"),
            };
            let Finding { severity, kind, .. } = finding;
            say_as_tool(tool, format_args!("{severity} [{kind}]{place}, {times}"));
            tool::finding(finding);
        }
        if let count @ 1.. = SUPPRESSED.load(Ordering::Relaxed) {
            say_as_tool(tool, format_args!("{count} suppressed"));
        }
        if let Some(cause) = &self.failure {
            say(format_args!("error: {}", printable(cause)));
        }
        match self.failure.is_some() || findings.iter().any(|it| it.severity == Severity::Fault) {
            true => Verdict::Fail,
            false => Verdict::Pass,
        }
    }
}
