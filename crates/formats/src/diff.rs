//! What has changed between two reports: the kernels' times, and the bytes that arrays move.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;

use crate::Totals;
use crate::merge::{Error, read_report};
use crate::report::{Array, Site};
use crate::variable::without_section;

/// What a report and a merged report have in common.
#[derive(Deserialize)]
struct Run {
    #[serde(flatten)]
    totals: Totals,
    sites: Vec<Site>,
    arrays: Vec<Array>,
}

/// Before and after. One of them is missing for what only one run has.
pub type Pair<T> = [Option<T>; 2];

pub struct Diff {
    pub totals: [Totals; 2],
    /// Those that have lost the most time first.
    pub kernels: Vec<Pair<Site>>,
    /// Those whose bytes have grown most first.
    pub arrays: Vec<Pair<Array>>,
}

impl Diff {
    pub fn of(before: &Path, after: &Path) -> Result<Self, Error> {
        let [before, after]: [Run; 2] = [read_report(before)?, read_report(after)?];
        let mut kernels = pair_kernels([before.sites, after.sites]);
        kernels.sort_by_key(|pair| growth(pair, |site| site.totals.kernel_ns));
        let mut arrays = pair_arrays([before.arrays, after.arrays]);
        arrays.sort_by_key(|pair| growth(pair, |array| array.totals.bytes_moved()));
        Ok(Self {
            totals: [before.totals, after.totals],
            kernels,
            arrays,
        })
    }
}

fn growth<T>(pair: &Pair<T>, size: impl Fn(&T) -> u64) -> Reverse<i128> {
    let [before, after] = pair.each_ref().map(|it| it.as_ref().map_or(0, &size));
    Reverse(i128::from(after) - i128::from(before))
}

/// Edits move kernels to other lines and files, but seldom change the order in which they first run.
fn pair_kernels(sites: [Vec<Site>; 2]) -> Vec<Pair<Site>> {
    let [before, mut after] = sites.map(|mut sites| {
        sites.retain(|site| site.totals.kernels > 0);
        sites.sort_by_key(|site| site.kernels_before);
        sites
    });
    let runs_alike = |one: &Site, other: &Site| one.totals.kernels == other.totals.kernels;
    let is_ordered = before
        .iter()
        .chain(&after)
        .all(|it| it.kernels_before.is_some());
    let keeps_places = before
        .iter()
        .all(|old| after.iter().any(|new| new.origin == old.origin));
    if is_ordered
        && !keeps_places
        && before.len() == after.len()
        && before
            .iter()
            .zip(&after)
            .all(|(old, new)| runs_alike(old, new))
    {
        let pairs = before.into_iter().zip(after);
        return pairs.map(|(old, new)| [Some(old), Some(new)]).collect();
    }
    let mut pairs: Vec<_> = before.into_iter().map(|old| [Some(old), None]).collect();
    let has_same_place = |old: &Site, new: &Site| old.origin.place == new.origin.place;
    type Test<'a> = &'a dyn Fn(&Site, &Site) -> bool;
    let tests: [Test; 2] = [&has_same_place, &runs_alike];
    for is_same in tests {
        for pair in &mut pairs {
            if let [Some(old), new @ None] = pair {
                let position = after.iter().position(|new| is_same(old, new));
                *new = position.map(|position| after.remove(position));
            }
        }
    }
    pairs.extend(after.into_iter().map(|new| [None, Some(new)]));
    pairs
}

/// All mappings of an array count as one, under the one that moved most.
fn pair_arrays(runs: [Vec<Array>; 2]) -> Vec<Pair<Array>> {
    let mut pairs = BTreeMap::<_, Pair<Array>>::new();
    for (run, arrays) in runs.into_iter().enumerate() {
        for array in arrays {
            let key = match &array.name {
                Some(name) => Ok(without_section(name).to_lowercase()),
                None => Err(array.bytes),
            };
            match &mut pairs.entry(key).or_default()[run] {
                Some(first) => first.totals.add(&array.totals),
                none => *none = Some(array),
            }
        }
    }
    pairs.into_values().collect()
}
