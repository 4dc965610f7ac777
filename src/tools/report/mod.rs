//! The JSON report. `docs/report.md` describes the format.

mod ledger;
mod summary;

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use serde::Serialize;

use super::output::Output;
use crate::device::Direction;
use crate::mapping::Origin;
use crate::mapping::opened_tables;
use crate::mapping::tool::{Kinds, Scope, Tool, ToolEvent, Verdict};
use copresent_formats::Finding;
use copresent_setup::Settings;
use copresent_setup::say;
use copresent_table::Owner;
use ledger::{Totals, ledger};
use parking_lot::Mutex;

const VERSION: u32 = 1;

#[derive(Serialize)]
struct Report {
    format: &'static str,
    version: u32,
    rank: Option<usize>,
    process: u32,
    device_kind: Option<String>,
    #[serde(flatten)]
    totals: Totals,
    live_mappings: usize,
    peak_bytes_in_use: u64,
    runtimes: BTreeMap<&'static str, Totals>,
    arrays: Vec<Array>,
    arrays_are_complete: bool,
    sites: Vec<Site>,
    findings: Vec<Finding>,
}

#[derive(Serialize)]
struct Place {
    runtime: &'static str,
    construct: String,
    place: Option<String>,
}

impl From<Origin> for Place {
    fn from(origin: Origin) -> Self {
        Self {
            runtime: origin.front_end.key(),
            construct: origin.construct(),
            place: origin.site.known().map(|site| site.to_string()),
        }
    }
}

#[derive(Serialize)]
struct Array {
    name: Option<String>,
    device: usize,
    host: String,
    bytes: usize,
    owner: &'static str,
    #[serde(flatten)]
    origin: Place,
    #[serde(flatten)]
    totals: Totals,
    unchanged_uploads: u64,
    crosses_on_every_call: bool,
}

impl From<&ledger::Array> for Array {
    fn from(array: &ledger::Array) -> Self {
        Self {
            name: array.name(),
            device: array.device,
            host: format!("{:#x}", array.host.start()),
            bytes: array.host.len(),
            owner: array.owner.key(),
            origin: array.origin.into(),
            totals: array.totals,
            unchanged_uploads: array.unchanged_uploads,
            crosses_on_every_call: array.crosses_on_every_call(),
        }
    }
}

#[derive(Serialize)]
struct Site {
    #[serde(flatten)]
    origin: Place,
    #[serde(flatten)]
    totals: Totals,
}

/// The entries that the table owns.
pub(super) fn live_mappings() -> usize {
    let entries = opened_tables().iter().flat_map(|env| env.table.entries());
    entries.filter(|entry| entry.owner == Owner::Table).count()
}

struct Reporter {
    output: Option<Output>,
    has_summary: bool,
    findings: Mutex<Vec<Finding>>,
}

pub fn tool(settings: &Settings) -> Option<Box<dyn Tool>> {
    (settings.report.is_some() || settings.summary).then(|| {
        Box::new(Reporter {
            output: settings.report.as_deref().map(Output::new),
            has_summary: settings.summary,
            findings: Mutex::default(),
        }) as _
    })
}

impl Tool for Reporter {
    fn wants(&self) -> Kinds {
        let entries = Kinds::CREATED | Kinds::RENAMED | Kinds::REMOVED | Kinds::USED;
        entries | Kinds::COPY | Kinds::COPIED | Kinds::MEMORY | Kinds::FINDING
    }

    fn on(&self, event: &ToolEvent) -> Option<Box<dyn Scope>> {
        match *event {
            ToolEvent::Created(by, entry) => ledger::created(by, entry),
            ToolEvent::Renamed(entry) => ledger::renamed(entry),
            ToolEvent::Removed(_, entry) => ledger::removed(entry),
            ToolEvent::Used(by, list, mapped) => ledger::used(by, list, mapped),
            ToolEvent::Copy(copy) => ledger::transfer(copy),
            ToolEvent::Copied(by, entry, range, Direction::ToHost) if by.stream.is_none() => {
                ledger::downloaded(entry, range);
            }
            ToolEvent::Memory { bytes, .. } => ledger::memory_in_use(bytes),
            ToolEvent::Finding(finding) => self.findings.lock().push(finding.clone()),
            _ => {}
        }
        None
    }

    fn finish(&self) -> Verdict {
        if let Some(output) = self.output.as_ref().filter(|output| output.is_ours()) {
            output.warn_unless(write(
                &output.path(),
                std::mem::take(&mut self.findings.lock()),
            ));
        }
        if self.has_summary && !opened_tables().is_empty() {
            say(summary::text().trim_end());
        }
        Verdict::Pass
    }
}

fn write(path: &Path, findings: Vec<Finding>) -> io::Result<()> {
    let live_mappings = live_mappings();
    let ledger = ledger();
    let report = Report {
        format: "copresent-report",
        version: VERSION,
        rank: copresent_setup::rank(),
        process: std::process::id(),
        device_kind: opened_tables()
            .first()
            .map(|env| env.device.kind.to_string()),
        totals: ledger.overall,
        live_mappings,
        peak_bytes_in_use: ledger.peak_bytes_in_use,
        runtimes: ledger
            .runtimes
            .iter()
            .map(|(front_end, totals)| (front_end.key(), *totals))
            .collect(),
        arrays: ledger
            .ranked_arrays()
            .into_iter()
            .map(Array::from)
            .collect(),
        arrays_are_complete: !ledger.has_omitted_arrays,
        sites: (ledger.ranked_sites().into_iter())
            .map(|(origin, totals)| Site {
                origin: origin.into(),
                totals,
            })
            .collect(),
        findings,
    };
    std::fs::write(path, serde_json::to_string_pretty(&report)? + "\n")
}
