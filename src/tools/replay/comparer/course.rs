//! Where this run is in the recording, and which recorded states an array may have reached.

use std::collections::HashMap;
use std::sync::Arc;

use copresent_formats::recording::{Array, History, Reader};

use super::differences::Target;
use crate::tools::replay::Launch;

/// How many recorded states a merged kernel may pass over.
const AHEAD: usize = 16;
const BEHIND: usize = 2;
const MAX_NAMESAKES: usize = 32;

pub struct Course {
    by_name: HashMap<String, Vec<usize>>,
    by_place: HashMap<(Arc<str>, u64), usize>,
    /// For each recorded array, the state that this run has last matched.
    pub reached: Vec<Option<usize>>,
    /// Whether this run has an array of its name.
    pub is_claimed: Vec<bool>,
    /// The recorded launch that the running kernel most likely stands for.
    pub position: usize,
    has_gaps: bool,
}

/// The last state from before the end of a launch.
pub fn version_at(history: &History, launch: usize) -> Option<usize> {
    (history.versions.partition_point(|it| it.launch <= launch)).checked_sub(1)
}

impl Course {
    pub fn new(reader: &Reader) -> Self {
        let mut by_name = HashMap::<_, Vec<_>>::new();
        for (number, history) in reader.arrays.iter().enumerate() {
            if let Some(name) = &history.array.name {
                by_name.entry(name.clone()).or_default().push(number);
            }
        }
        let has_gaps = reader.launches.iter().any(|launch| !launch.is_recorded);
        let launches = reader.launches.iter().enumerate().filter(|_| has_gaps);
        let by_place = launches.filter_map(|(number, launch)| {
            let place = reader.origins[launch.kernel].place.as_deref()?;
            Some(((place.into(), launch.step), number))
        });
        Self {
            by_name,
            by_place: by_place.collect(),
            reached: vec![None; reader.arrays.len()],
            is_claimed: vec![false; reader.arrays.len()],
            position: 0,
            has_gaps,
        }
    }

    /// Where kernels were left out, too few states match to keep the position, so places help.
    pub fn arrive(&mut self, launch: Launch) {
        if self.has_gaps {
            let known = self
                .by_place
                .get(&(launch.origin.site.place(), launch.step));
            self.position = known.copied().unwrap_or(self.position);
        }
    }

    /// Whether the recording could have the running kernel's results.
    pub fn is_covered(&self, reader: &Reader) -> bool {
        match reader.launches.get(self.position) {
            Some(launch) => launch.is_recorded,
            None => !reader.extent.is_cut_off && !self.has_gaps,
        }
    }

    /// The recorded arrays with an array's name and some of its elements, the likeliest first.
    pub fn claim(&mut self, reader: &Reader, own: &Array) -> Vec<usize> {
        let named = own.name.as_ref().and_then(|name| self.by_name.get(name));
        let mut found: Vec<_> = named.into_iter().flatten().copied().collect();
        found.retain(|&number| {
            let theirs = &reader.arrays[number].array;
            theirs.offset < own.offset + own.bytes && own.offset < theirs.offset + theirs.bytes
        });
        found.sort_by_key(|&number| {
            let theirs = &reader.arrays[number].array;
            let is_other_section = (theirs.offset, theirs.bytes) != (own.offset, own.bytes);
            (is_other_section, theirs.ordinal.abs_diff(own.ordinal))
        });
        found.truncate(MAX_NAMESAKES);
        for &number in &found {
            self.is_claimed[number] = true;
        }
        found
    }

    /// The states that an array may have now, the likeliest first. One with no namesakes may be
    /// any of its size that no other has claimed.
    pub fn candidates(&self, reader: &Reader, namesakes: &[usize], bytes: usize) -> Vec<Target> {
        let mut found = Vec::new();
        let mut add = |array: usize, version: usize| {
            let target = Target { array, version };
            if version < reader.arrays[array].versions.len() && !found.contains(&target) {
                found.push(target);
            }
        };
        for &array in namesakes {
            let next = self.reached[array].map_or(0, |version| version + 1);
            let here = version_at(&reader.arrays[array], self.position).unwrap_or(0);
            let likely = [next, here, next + 1, here + 1].into_iter();
            let ahead = (2..AHEAD).flat_map(|step| [next + step, here + step]);
            let behind = (1..=BEHIND).flat_map(|step| [next, here].map(|it| it.checked_sub(step)));
            let all = likely.chain(behind.flatten()).chain(ahead);
            all.for_each(|version| add(array, version));
        }
        if namesakes.is_empty() {
            let behind = (1..=BEHIND).filter_map(|step| self.position.checked_sub(step));
            for launch in (self.position..self.position + AHEAD).chain(behind) {
                for array in outputs(reader, launch) {
                    let history = &reader.arrays[array];
                    if history.array.bytes == bytes && !self.is_claimed[array] {
                        version_at(history, launch).inspect(|&version| add(array, version));
                    }
                }
            }
        }
        found
    }
}

/// The arrays that a recorded launch changed.
pub fn outputs(reader: &Reader, launch: usize) -> impl Iterator<Item = usize> {
    let states = reader.launches.get(launch).into_iter();
    states.flat_map(|launch| launch.outputs.iter().map(|state| state.array))
}
