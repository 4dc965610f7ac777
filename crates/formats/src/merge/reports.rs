//! Sums reports.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::arrays::{ArrayOfRank, Arrays};
use super::{Error, Input, ProcessId, list, parse};
use crate::report::{Body, Origin, Overall, Site};
use crate::{Finding, Format, Label, Severity, Totals};

#[derive(Serialize, Deserialize)]
struct Process {
    #[serde(flatten)]
    id: ProcessId,
    #[serde(flatten)]
    overall: Overall,
}

#[derive(Serialize, Deserialize)]
struct FindingOfRanks {
    #[serde(flatten)]
    finding: Finding,
    ranks: Vec<u64>,
}

#[derive(Default, Serialize, Deserialize)]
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
    /// Named, so that reading a merged report does not keep them.
    #[serde(rename = "arrays", skip_serializing)]
    _arrays: IgnoredAny,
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
    fn of_one(id: ProcessId, report: Body) -> Self {
        let overall = report.overall;
        let of_rank = |finding| FindingOfRanks {
            finding,
            ranks: Vec::from_iter(id.rank),
        };
        Self {
            totals: overall.totals,
            live_mappings: overall.live_mappings,
            peak_bytes_in_use: overall.peak_bytes_in_use,
            ranks: vec![Process { id, overall }],
            runtimes: report.runtimes,
            arrays_are_complete: report.arrays_are_complete,
            sites: report.sites,
            findings: report.findings.into_iter().map(of_rank).collect(),
            ..Self::default()
        }
    }

    /// Reads a report, merged or not, but for its arrays, which go to `arrays`.
    fn read(input: &Input, arrays: &mut Arrays) -> Result<Self, Error> {
        let mut keep = |array| arrays.add(array).map_err(Error::Scratch);
        if input.is_merged() {
            list::for_each(input.path, "arrays", keep)?;
            return parse(input.path, Error::Damaged);
        }
        let id @ ProcessId { rank, .. } = input.processes[0];
        let mut report: Body = parse(input.path, Error::Damaged)?;
        for array in report.arrays.drain(..) {
            keep(ArrayOfRank { rank, array })?;
        }
        Ok(Self::of_one(id, report))
    }

    fn add(&mut self, other: Self) {
        self.totals.add(&other.totals);
        self.live_mappings = self.live_mappings.saturating_add(other.live_mappings);
        self.peak_bytes_in_use = self.peak_bytes_in_use.max(other.peak_bytes_in_use);
        self.ranks.extend(other.ranks);
        for (runtime, totals) in other.runtimes {
            self.runtimes.entry(runtime).or_default().add(&totals);
        }
        self.arrays_are_complete &= other.arrays_are_complete;
        for site in other.sites {
            self.add_site(site);
        }
        for finding in other.findings {
            self.add_finding(finding);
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

    fn add_finding(&mut self, FindingOfRanks { finding, ranks }: FindingOfRanks) {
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
                known.ranks.extend(ranks);
            }
            None => self.findings.push(FindingOfRanks { finding, ranks }),
        }
    }
}

pub(super) fn merge(inputs: &[Input], output: &mut impl Write) -> Result<(), Error> {
    let mut sum = Sum {
        arrays_are_complete: true,
        ..Sum::default()
    };
    let mut arrays = Arrays::new().map_err(Error::Scratch)?;
    for input in inputs {
        sum.add(Sum::read(input, &mut arrays)?);
    }
    sum.ranks.sort_by_key(|process| process.id);
    for finding in &mut sum.findings {
        finding.ranks.sort_unstable();
    }
    arrays.rank().map_err(Error::Scratch)?;
    sum.sites
        .sort_by_key(|site| Reverse(site.totals.bytes_moved()));
    let label = Format::MergedReport.into();
    serde_json::to_writer_pretty(&mut *output, &Merged { label, sum, arrays })
        .map_err(io::Error::from)?;
    Ok(writeln!(output)?)
}
