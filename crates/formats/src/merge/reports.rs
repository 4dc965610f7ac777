//! Sums reports.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::Serialize;

use super::arrays::Arrays;
use super::{Error, Identity, Input, parse};
use crate::report::{Body, Origin, Overall, Site};
use crate::{Finding, Format, Label, Severity, Totals};

#[derive(Serialize)]
struct Process {
    rank: Option<u64>,
    process: u64,
    #[serde(flatten)]
    overall: Overall,
}

#[derive(Serialize)]
struct FindingOfRanks {
    #[serde(flatten)]
    finding: Finding,
    ranks: Vec<u64>,
}

#[derive(Default, Serialize)]
struct Sum {
    #[serde(flatten)]
    totals: Totals,
    live_mappings: u64,
    peak_bytes_in_use: u64,
    ranks: Vec<Process>,
    runtimes: BTreeMap<String, Totals>,
    arrays_are_complete: bool,
    sites: Vec<Site>,
    findings: Vec<FindingOfRanks>,
    #[serde(skip)]
    site_positions: BTreeMap<Origin, usize>,
    #[serde(skip)]
    finding_positions: BTreeMap<(String, Severity, Option<String>), usize>,
}

#[derive(Serialize)]
struct Merged {
    #[serde(flatten)]
    label: Label,
    #[serde(flatten)]
    sum: Sum,
    arrays: Arrays,
}

impl Sum {
    fn add(&mut self, Identity { rank, process, .. }: Identity, report: Body) {
        let overall = report.overall;
        self.totals.add(&overall.totals);
        self.live_mappings = self.live_mappings.saturating_add(overall.live_mappings);
        self.peak_bytes_in_use = self.peak_bytes_in_use.max(overall.peak_bytes_in_use);
        self.ranks.push(Process {
            rank,
            process,
            overall,
        });
        for (runtime, totals) in report.runtimes {
            self.runtimes.entry(runtime).or_default().add(&totals);
        }
        self.arrays_are_complete &= report.arrays_are_complete;
        for site in report.sites {
            self.add_site(site);
        }
        for finding in report.findings {
            self.add_finding(finding, rank);
        }
    }

    fn add_site(&mut self, site: Site) {
        let position = self.site_positions.entry(site.origin.clone());
        let position = *position.or_insert(self.sites.len());
        match self.sites.get_mut(position) {
            Some(known) => known.totals.add(&site.totals),
            None => self.sites.push(site),
        }
    }

    fn add_finding(&mut self, finding: Finding, rank: Option<u64>) {
        let key = (
            finding.kind.clone(),
            finding.severity,
            finding.place.clone(),
        );
        let position = *self
            .finding_positions
            .entry(key)
            .or_insert(self.findings.len());
        match self.findings.get_mut(position) {
            Some(known) => {
                known.finding.count = known.finding.count.saturating_add(finding.count);
                known.ranks.extend(rank);
            }
            None => self.findings.push(FindingOfRanks {
                finding,
                ranks: Vec::from_iter(rank),
            }),
        }
    }
}

pub(super) fn merge(inputs: &[Input], output: &mut impl Write) -> Result<(), Error> {
    let mut sum = Sum {
        arrays_are_complete: true,
        ..Sum::default()
    };
    let mut arrays = Arrays::new().map_err(Error::Scratch)?;
    for Input { path, identity } in inputs {
        let mut report: Body = parse(path, Error::Damaged)?;
        for array in report.arrays.drain(..) {
            arrays.add(identity.rank, array).map_err(Error::Scratch)?;
        }
        sum.add(*identity, report);
    }
    arrays.rank().map_err(Error::Scratch)?;
    sum.sites
        .sort_by_key(|site| Reverse(site.totals.bytes_moved()));
    let label = Format::MergedReport.into();
    serde_json::to_writer_pretty(&mut *output, &Merged { label, sum, arrays })
        .map_err(io::Error::from)?;
    Ok(writeln!(output)?)
}
