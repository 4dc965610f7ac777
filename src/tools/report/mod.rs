//! The JSON report. `docs/report.md` describes the format.

mod ledger;
mod summary;
mod timing;

use std::io;

use copresent_formats::report::{Array, Body, Overall, Report, Site};
use copresent_formats::{Finding, Format};
use copresent_setup::{Settings, say};
use copresent_table::Owner;
use parking_lot::Mutex;

use self::ledger::ledger;
use super::output::{Output, OutputFile};
use crate::device::Direction;
use crate::mapping::opened_tables;
use crate::mapping::tool::{Ending, Kinds, Scope, Tool, ToolEvent, Verdict};

struct Reporter {
    output: Option<Output>,
    /// Held open to keep other processes from it.
    reserved: Mutex<Option<OutputFile>>,
    has_summary: bool,
    findings: Mutex<Vec<Finding>>,
}

pub fn tool(settings: &Settings) -> Option<Box<dyn Tool>> {
    let output = |pattern| Output::new(pattern, |output| text(output, None, Vec::new()));
    (settings.report.is_some() || settings.summary).then(|| {
        Box::new(Reporter {
            output: settings.report.as_deref().map(output),
            reserved: Mutex::default(),
            has_summary: settings.summary,
            findings: Mutex::default(),
        }) as _
    })
}

impl Tool for Reporter {
    fn wants(&self) -> Kinds {
        let entries = Kinds::CREATED | Kinds::RENAMED | Kinds::REMOVED | Kinds::USED;
        entries | Kinds::COPY | Kinds::COPIED | Kinds::KERNEL | Kinds::MEMORY | Kinds::FINDING
    }

    /// Whatever the file holds is untrue from now on. A failure is left for the end to report.
    fn begin(&self) {
        if let Some(output) = self.output.as_ref().filter(|output| !output.is_stream())
            && let Ok(mut file) = output.open()
        {
            _ = file.end_with(0, &unfinished(output));
            *self.reserved.lock() = Some(file);
        }
    }

    fn on(&self, event: &ToolEvent) -> Option<Box<dyn Scope>> {
        match *event {
            ToolEvent::Created(by, entry) => ledger::created(by, entry),
            ToolEvent::Renamed(entry) => ledger::renamed(entry),
            ToolEvent::Removed(_, entry) => ledger::removed(entry),
            ToolEvent::Used(by, list, mapped) => ledger::used(by, list, mapped),
            ToolEvent::Kernel(by, ..) => return Some(Box::new(timing::Timing::start(by))),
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

    fn finish(&self, ending: Ending) -> Verdict {
        if let Some(output) = self.output.as_ref().filter(|output| output.is_due()) {
            output.warn_unless(self.write(output, ending));
        }
        if self.has_summary && !opened_tables().is_empty() {
            say(summary::text().trim_end());
        }
        Verdict::Pass
    }
}

impl Reporter {
    fn write(&self, output: &Output, ending: Ending) -> io::Result<()> {
        let findings = std::mem::take(&mut *self.findings.lock());
        let text = text(output, ending.signal(), findings);
        // The program may have moved or removed the file since.
        drop(self.reserved.lock().take());
        let mut file = output.open()?;
        file.give_way(ending);
        let outcome = file.append(&text);
        if outcome.is_err() && file.is_plain() {
            _ = file.end_with(0, &unfinished(output));
        }
        outcome.and(file.close())
    }
}

fn unfinished(output: &Output) -> String {
    copresent_formats::report::text(&output.header(Format::UnfinishedReport))
}

/// The entries that the table owns.
fn live_mappings() -> usize {
    let entries = opened_tables().iter().flat_map(|env| env.table.entries());
    entries.filter(|entry| entry.owner == Owner::Table).count()
}

fn array(array: &ledger::Array) -> Array {
    Array {
        name: array.name(),
        device: array.device as u64,
        host: format!("{:#x}", array.host.start()),
        bytes: array.host.len() as u64,
        owner: array.owner.key().into(),
        origin: array.origin.into(),
        totals: array.totals,
        unchanged_uploads: array.unchanged_uploads,
        crosses_on_every_call: array.crosses_on_every_call(),
        other_fields: Default::default(),
    }
}

fn text(output: &Output, signal: Option<i32>, findings: Vec<Finding>) -> String {
    let live_mappings = live_mappings() as u64;
    let ledger = ledger();
    let runtimes = ledger.runtimes.iter();
    let sites = ledger.ranked_sites().into_iter();
    let body = Body {
        overall: Overall {
            signal,
            device_kind: opened_tables()
                .first()
                .map(|env| env.device.kind.to_string()),
            totals: ledger.overall,
            live_mappings,
            peak_bytes_in_use: ledger.peak_bytes_in_use,
        },
        runtimes: runtimes
            .map(|(front_end, &totals)| (front_end.key().into(), totals))
            .collect(),
        arrays: ledger.ranked_arrays().into_iter().map(array).collect(),
        arrays_are_complete: !ledger.has_omitted_arrays,
        sites: sites
            .map(|(site, totals)| Site {
                kernels_before: ledger.kernels_before.get(&site).copied(),
                origin: site.into(),
                totals,
            })
            .collect(),
        findings,
    };
    let header = output.header(Format::Report);
    copresent_formats::report::text(&Report { header, body })
}
