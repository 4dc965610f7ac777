//! Sums reports. `docs/report.md` describes both formats.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::Write;

use anyhow::{Context, Result};
use copresent_setup::Totals;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Input, VERSION, damaged, read};

pub const MERGED: &str = "copresent-merged-report";

#[derive(Deserialize)]
struct Report {
    #[serde(flatten)]
    process: Process,
    runtimes: BTreeMap<String, Totals>,
    arrays: Vec<Array>,
    arrays_are_complete: bool,
    sites: Vec<Site>,
    findings: Vec<Finding>,
}

#[derive(Deserialize, Serialize)]
struct Process {
    rank: Option<u64>,
    process: u64,
    device_kind: Option<String>,
    #[serde(flatten)]
    totals: Totals,
    live_mappings: u64,
    peak_bytes_in_use: u64,
}

#[derive(Deserialize, Serialize)]
struct Array {
    #[serde(skip_deserializing)]
    rank: Option<u64>,
    #[serde(flatten)]
    totals: Totals,
    #[serde(flatten)]
    other_fields: Map<String, Value>,
}

#[derive(Deserialize, Serialize)]
struct Site {
    runtime: String,
    construct: String,
    place: Option<String>,
    #[serde(flatten)]
    totals: Totals,
}

#[derive(Deserialize, Serialize)]
struct Finding {
    kind: String,
    severity: String,
    place: Option<String>,
    count: u64,
    message: String,
    #[serde(skip_deserializing)]
    ranks: Vec<u64>,
}

#[derive(Default, Serialize)]
struct Merged {
    format: &'static str,
    version: u64,
    #[serde(flatten)]
    totals: Totals,
    live_mappings: u64,
    peak_bytes_in_use: u64,
    ranks: Vec<Process>,
    runtimes: BTreeMap<String, Totals>,
    arrays: Vec<Array>,
    arrays_are_complete: bool,
    sites: Vec<Site>,
    findings: Vec<Finding>,
}

impl Merged {
    fn add(&mut self, report: Report) {
        let Process {
            rank,
            totals,
            live_mappings,
            peak_bytes_in_use,
            ..
        } = report.process;
        self.totals.add(&totals);
        self.live_mappings = self.live_mappings.saturating_add(live_mappings);
        self.peak_bytes_in_use = self.peak_bytes_in_use.max(peak_bytes_in_use);
        self.ranks.push(report.process);
        for (runtime, totals) in report.runtimes {
            self.runtimes.entry(runtime).or_default().add(&totals);
        }
        let arrays = report.arrays.into_iter();
        self.arrays
            .extend(arrays.map(|array| Array { rank, ..array }));
        self.arrays_are_complete &= report.arrays_are_complete;
        for site in report.sites {
            self.add_site(site);
        }
        for finding in report.findings {
            self.add_finding(finding, rank);
        }
    }

    fn add_site(&mut self, site: Site) {
        let is_same =
            |known: &&mut Site| known.place == site.place && known.construct == site.construct;
        match self.sites.iter_mut().find(is_same) {
            Some(known) => known.totals.add(&site.totals),
            None => self.sites.push(site),
        }
    }

    fn add_finding(&mut self, finding: Finding, rank: Option<u64>) {
        let is_same = |known: &&mut Finding| {
            known.kind == finding.kind
                && known.severity == finding.severity
                && known.place == finding.place
        };
        match self.findings.iter_mut().find(is_same) {
            Some(known) => {
                known.count = known.count.saturating_add(finding.count);
                known.ranks.extend(rank);
            }
            None => self.findings.push(Finding {
                ranks: Vec::from_iter(rank),
                ..finding
            }),
        }
    }
}

pub fn merge(inputs: &[Input], output: &mut impl Write) -> Result<()> {
    let mut merged = Merged {
        format: MERGED,
        version: VERSION,
        arrays_are_complete: true,
        ..Merged::default()
    };
    for Input { path, .. } in inputs {
        merged.add(serde_json::from_slice(&read(path)?).with_context(|| damaged(path))?);
    }
    merged
        .arrays
        .sort_by_key(|array| Reverse(array.totals.bytes_moved()));
    merged
        .sites
        .sort_by_key(|site| Reverse(site.totals.bytes_moved()));
    serde_json::to_writer_pretty(&mut *output, &merged)?;
    Ok(writeln!(output)?)
}
