//! `--compare`. Kernels are not paired with the recorded ones, since a port splits, merges and
//! moves them. Each array is followed along its recorded states instead: it diverges when a kernel
//! leaves it in none of them, and recovers when a later kernel does.

mod copies;
mod course;
mod differences;
mod divergence;
mod numbers;
mod verdict;

use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Arc;

use copresent_formats::recording::{Array, Reader, Transfer};
use copresent_formats::variable::{Element, Language, Variable};
use copresent_setup::{Settings, Tolerance};

use self::copies::Copies;
use self::course::{Course, outputs, version_at};
use self::differences::{MAX_SCALAR_BYTES, Probe, Target};
use self::divergence::{Divergence, LIKELIEST, Weight};
use super::subjects::Subject;
use super::{Change, Launch, Listener, Result};
use crate::mapping::Origin;

/// What is known of one of this run's arrays.
struct Own {
    array: Array,
    title: Option<Arc<str>>,
    namesakes: Vec<usize>,
    /// As last seen.
    contents: Vec<u8>,
    /// The last contents that no kernel made, unless the recording has the same, and who put them.
    input: Option<Vec<u8>>,
    input_by: Option<Origin>,
    scale: f64,
    divergence: Option<Arc<Divergence>>,
    /// Whether the host has been given the array while it diverged.
    has_escaped: bool,
    last_match: Option<Target>,
    copies: Copies,
}

pub struct Comparer {
    reader: Reader,
    tolerance: Tolerance,
    course: Course,
    own: HashMap<usize, Own>,
    /// Divergences of results that the host got, although the array recovered later.
    escaped: Vec<Arc<Divergence>>,
    /// The recorded arrays and kernels of which some state has matched, or been found to differ.
    accounted: HashSet<(usize, usize)>,
    /// For each recorded kernel, the first launch here that stood for it.
    counterparts: HashMap<usize, Launch>,
    kernels_that_matched: HashSet<Origin>,
    launches: u64,
    matches: u64,
    is_narrowed: bool,
    has_said_so_far: bool,
}

impl Comparer {
    pub fn open(folder: &Path, rank: usize, settings: &Settings) -> Result<Self> {
        let reader = Reader::open(folder, rank).map_err(|cause| cause.to_string())?;
        Ok(Self {
            course: Course::new(&reader),
            reader,
            tolerance: settings.tolerance,
            own: HashMap::new(),
            escaped: Vec::new(),
            accounted: HashSet::new(),
            counterparts: HashMap::new(),
            kernels_that_matched: HashSet::new(),
            launches: 0,
            matches: 0,
            has_said_so_far: false,
            is_narrowed: !settings.arrays.is_empty(),
        })
    }

    fn own(&mut self, subject: &Subject) -> &mut Own {
        self.own.entry(subject.number).or_insert_with(|| Own {
            array: subject.array.clone(),
            title: subject.title.clone(),
            namesakes: self.course.claim(&self.reader, &subject.array),
            contents: Vec::new(),
            input: None,
            input_by: None,
            scale: 0.0,
            divergence: None,
            has_escaped: false,
            last_match: None,
            copies: Copies::default(),
        })
    }

    /// The types and bounds from whichever run has them.
    fn variable(&self, own: &Own, recorded: Option<usize>, contents: &[u8]) -> Variable {
        let theirs = recorded.map(|array| &self.reader.arrays[array].array);
        let theirs = theirs.filter(|theirs| theirs.bytes == own.array.bytes);
        let known = [Some(&own.array), theirs].into_iter().flatten();
        let mut known = known.filter_map(|array| array.variable.as_ref());
        let typed = known.find(|variable| !variable.element.fields.is_empty());
        typed.cloned().unwrap_or_else(|| {
            let name = own.array.name.clone().unwrap_or("value".into());
            let element = numbers::guess_element(contents);
            Variable::flat(name, Language::C, element, contents.len())
        })
    }

    fn probe<'a>(&self, own: &'a Own, change: &'a Change, element: &'a Element) -> Probe<'a> {
        Probe {
            contents: &change.view.contents,
            digests: &change.view.digests,
            offset: own.array.offset,
            element,
            before: &own.contents,
            input: own.input.as_deref(),
            scale: own.scale,
            tolerance: self.tolerance,
        }
    }

    /// The first of the targets that the array matches, and its scale from then on.
    fn find_match(&self, change: &Change, targets: &[Target]) -> Result<Option<(Target, f64)>> {
        let (own, contents) = (&self.own[&change.subject.number], &change.view.contents);
        let untyped = Element {
            bytes: 1,
            fields: Vec::new(),
        };
        let exact = self.probe(own, change, &untyped);
        let mut likeliest = targets.iter().take(LIKELIEST);
        if let Some(&target) = likeliest.find(|&&it| exact.is_exactly(&self.reader, it)) {
            return Ok(Some((target, own.scale)));
        }
        let variable = self.variable(own, targets.first().map(|it| it.array), contents);
        let probe = self.probe(own, change, &variable.element);
        // A peak may be far above most of the numbers.
        let ceiling = 1e6 * numbers::magnitude(&variable.element, contents);
        for &target in targets {
            if let Some(scale) = probe.matches(&self.reader, target, ceiling)? {
                return Ok(Some((target, scale)));
            }
        }
        Ok(None)
    }

    /// Moves the array on to the first of the targets that it matches. `None` if there is none;
    /// otherwise the recorded launch that this shows the run to have come to, if it does.
    fn follow(
        &mut self,
        launch: Launch,
        change: &Change,
        targets: &[Target],
    ) -> Result<Option<Option<usize>>> {
        let Some((target, scale)) = self.find_match(change, targets)? else {
            return Ok(None);
        };
        let version = &self.reader.arrays[target.array].versions[target.version];
        // A state that comes back, such as all zeros, says little of the position.
        let is_progress =
            version.is_output && self.course.reached[target.array] < Some(target.version);
        let position = is_progress.then_some(version.launch);
        self.kernels_that_matched.insert(launch.origin);
        self.reach(change.subject.number, target, scale);
        Ok(Some(position))
    }

    fn account_for(&mut self, Target { array, version }: Target) {
        let by = self.reader.arrays[array].versions[version].by;
        self.accounted.insert((array, by));
    }

    fn reach(&mut self, subject: usize, target: Target, scale: f64) {
        self.account_for(target);
        self.matches += 1;
        let reached = self.course.reached[target.array].replace(target.version);
        let own = self.own.get_mut(&subject).expect("it was looked at");
        (own.scale, own.last_match) = (scale, Some(target));
        let has_escaped = std::mem::take(&mut own.has_escaped);
        if let Some(divergence) = own.divergence.take().filter(|_| has_escaped) {
            let versions = &self.reader.arrays[target.array].versions[..target.version];
            let mut passed = versions.iter().skip(reached.map_or(0, |it| it + 1));
            if passed.any(|version| version.is_output && version.is_downloaded) {
                self.escaped.push(divergence);
            }
        }
    }

    fn advance(&mut self, launch: Launch, matched: Option<usize>) {
        let (from, launches) = (self.course.position, &self.reader.launches);
        let to = matched.unwrap_or(from);
        for recorded in launches.iter().take(to + 1).skip(from.min(to)) {
            self.counterparts.entry(recorded.kernel).or_insert(launch);
        }
        self.course.position = to + 1;
    }
}

impl Own {
    /// The recorded array that it most likely is.
    fn partner(&self) -> Option<usize> {
        (self.namesakes.first().copied()).or(self.last_match.map(|it| it.array))
    }

    fn title(&self) -> String {
        match &self.title {
            Some(title) => format!("'{}'", copresent_setup::printable(title)),
            None if self.array.bytes <= MAX_SCALAR_BYTES => "a scalar result".into(),
            None => format!("an array of {} bytes", self.array.bytes),
        }
    }
}

impl Listener for Comparer {
    fn steps(&self) -> RangeInclusive<u64> {
        self.reader.extent.first_step..=self.reader.extent.last_step
    }

    fn selects(&self, _: Launch) -> bool {
        let is_past_end = self.course.position > self.reader.launches.len() + LIKELIEST;
        !(self.reader.extent.is_cut_off && is_past_end)
    }

    fn skipped(&mut self, launch: Launch) -> Result<()> {
        self.advance(launch, None);
        Ok(())
    }

    fn input(&mut self, change: Change, by: Origin) -> Result<()> {
        let partner = self.own(change.subject).namesakes.first().copied();
        let target = partner.and_then(|array| self.state_before(array));
        let own = &self.own[&change.subject.number];
        let element = Element::plain(copresent_formats::variable::Scalar::Unsigned, 1);
        let probe = self.probe(own, &change, &element);
        let is_as_recorded = target.is_some_and(|target| {
            let is_output = self.reader.arrays[target.array].versions[target.version].is_output;
            !is_output && probe.is_exactly(&self.reader, target)
        });
        let own = self.own(change.subject);
        own.contents.clear();
        own.contents.extend_from_slice(&change.view.contents);
        own.input = (!is_as_recorded).then(|| own.contents.clone());
        own.input_by = Some(by);
        Ok(())
    }

    fn launched(&mut self, launch: Launch, changed: &[Change], unchanged: &[Change]) -> Result<()> {
        self.launches += 1;
        self.course.arrive(launch);
        let all: Vec<_> = changed.iter().chain(unchanged).collect();
        all.iter().for_each(|change| _ = self.own(change.subject));
        let (mut unmatched, mut furthest) = (Vec::new(), None);
        for change in changed {
            let own = &self.own[&change.subject.number];
            let targets = (self.course).candidates(&self.reader, &own.namesakes, own.array.bytes);
            match self.follow(launch, change, &targets)? {
                Some(position) => furthest = furthest.max(position),
                None => unmatched.push((change, targets, Weight::Sure)),
            }
        }
        // What the recorded kernel has changed, this one should have.
        let position = furthest.unwrap_or(self.course.position);
        for array in outputs(&self.reader, position).collect::<Vec<_>>() {
            let is_partner = |it: &&Change| self.own[&it.subject.number].partner() == Some(array);
            let version = version_at(&self.reader.arrays[array], position);
            if let Some(change) = unchanged.iter().find(is_partner)
                && let Some(version) = version.filter(|_| version > self.course.reached[array])
                && let targets = vec![Target { array, version }]
                && self.follow(launch, change, &targets)?.is_none()
            {
                unmatched.push((change, targets, Weight::Unwritten));
            }
        }
        if self.course.is_covered(&self.reader) {
            for (change, targets, weight) in unmatched {
                self.diverge(launch, (change, &targets), weight, &all)?;
            }
        }
        for change in changed {
            let own = self.own(change.subject);
            own.contents.clear();
            own.contents.extend_from_slice(&change.view.contents);
            own.input_by = None;
        }
        self.advance(launch, furthest);
        let position = self.course.position;
        (all.iter()).for_each(|change| self.own(change.subject).copies.restart(position));
        Ok(())
    }

    fn copied(&mut self, subject: &Subject, transfer: Transfer, by: Origin) -> Result<()> {
        let own = self.own(subject);
        own.has_escaped |=
            !transfer.is_upload && subject.is_as_last_seen() && own.divergence.is_some();
        own.copies.add(transfer, by);
        Ok(())
    }

    fn finish(self: Box<Self>, is_cut_off: bool) -> Result<()> {
        self.give_verdict(is_cut_off)
    }
}
