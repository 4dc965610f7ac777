//! An array that a kernel has left in none of its recorded states, and what may explain it.

use std::sync::Arc;

use copresent_formats::variable::Variable;
use copresent_setup::Tolerance;

use super::course::version_at;
use super::differences::{Differences, MAX_SCALAR_BYTES, Probe, Target};
use super::{Change, Comparer, Launch, Result, numbers, verdict};
use crate::mapping::Origin;

/// An array that matches no state is described against the nearest of this many.
pub(super) const LIKELIEST: usize = 4;
/// A difference within this many roundings of a kernel's other data may be cancellation.
const ROUNDINGS: f64 = 16.0;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Weight {
    Sure,
    /// The kernel changed nothing, which is right for a work array that a port no longer needs.
    Unwritten,
    Rounding,
    /// A new kernel, after the array's last recorded state.
    Unrecorded,
}

/// An array of a kernel's that was not as recorded before the kernel ran.
pub(super) struct Suspect {
    pub title: String,
    pub variable: Variable,
    pub differences: Differences,
    pub by: Option<Origin>,
    pub target: Target,
    pub other_copies: Vec<String>,
}

pub(super) struct Divergence {
    pub launch: Launch,
    pub title: String,
    pub variable: Variable,
    pub target: Target,
    pub differences: Differences,
    pub weight: Weight,
    /// Earlier kernels that seem to be parts of the same recorded one.
    pub earlier_parts: Vec<Origin>,
    pub suspects: Vec<Suspect>,
    /// The earliest divergence among the kernel's other arrays.
    pub cause: Option<Arc<Divergence>>,
}

impl Comparer {
    /// The nearest of the likeliest states. The inner `None` is a match after all.
    fn nearest(
        &self,
        probe: &Probe,
        targets: &[Target],
    ) -> Result<Option<(Target, Option<Differences>)>> {
        let versions = |target: &Target| &self.reader.arrays[target.array].versions;
        let is_ahead = |it: &&Target| self.course.reached[it.array] < Some(it.version);
        let is_output = |it: &&Target| versions(it)[it.version].is_output;
        let mut likeliest: Vec<_> = targets.iter().filter(is_output).filter(is_ahead).collect();
        if likeliest.is_empty() {
            likeliest.extend(targets.iter().filter(is_output).max_by_key(|it| it.version));
        }
        likeliest.extend(targets.first().filter(|_| likeliest.is_empty()));
        let mut nearest: Option<(Target, Differences)> = None;
        for &target in likeliest.into_iter().take(LIKELIEST) {
            let Some(found) = probe.differences(&self.reader, target)? else {
                return Ok(Some((target, None)));
            };
            // The next state is the likeliest, unless a later one is much nearer.
            if nearest.is_none_or(|(_, best)| 2.0 * found.distance < best.distance) {
                nearest = Some((target, found));
            }
        }
        Ok(nearest.map(|(target, differences)| (target, Some(differences))))
    }

    /// Notes that a kernel has left an array in none of the states that it may have.
    pub(super) fn diverge(
        &mut self,
        launch: Launch,
        (change, targets): (&Change, &[Target]),
        mut weight: Weight,
        all: &[&Change],
    ) -> Result<()> {
        let (subject, contents) = (change.subject.number, &change.view.contents);
        let own = &self.own[&subject];
        let earlier = own
            .divergence
            .clone()
            .filter(|it| it.weight == Weight::Sure);
        // Only the next few kernels can be further parts of a recorded one.
        let is_recent = |it: &Divergence| launch.number - it.launch.number < LIKELIEST as u64;
        if earlier.as_ref().is_some_and(|it| !is_recent(it)) {
            return Ok(());
        }
        let variable = self.variable(own, targets.first().map(|it| it.array), contents);
        let probe = self.probe(own, change, &variable.element);
        let (target, differences) = match self.nearest(&probe, targets)? {
            Some((target, Some(differences))) => (target, differences),
            Some((target, None)) => {
                self.reach(subject, target, own.scale);
                return Ok(());
            }
            None => return Ok(()),
        };
        let mut earlier_parts = Vec::new();
        if let Some(earlier) = &earlier {
            let comes_nearer = earlier.target == target
                && earlier.launch.origin != launch.origin
                && differences.distance < earlier.differences.distance;
            if !comes_nearer {
                return Ok(());
            }
            earlier_parts.clone_from(&earlier.earlier_parts);
        }
        // What a later part of a split kernel has not written is the doing of an earlier one.
        let culprit = match &earlier {
            Some(earlier) if differences.written == 0 => {
                earlier_parts.push(launch.origin);
                earlier.launch
            }
            _ => {
                earlier_parts.extend(earlier.as_ref().map(|it| it.launch.origin));
                launch
            }
        };
        let is_last = self.course.reached[target.array] >= Some(target.version);
        if is_last && !self.kernels_that_matched.contains(&launch.origin) {
            weight = Weight::Unrecorded;
        } else if weight == Weight::Sure && self.may_be_rounding(&differences, change, all) {
            weight = Weight::Rounding;
        }
        if own.divergence.is_some() && weight != Weight::Sure {
            return Ok(());
        }
        let others = all.iter().filter(|other| other.subject.number != subject);
        let causes = others.filter_map(|it| self.own.get(&it.subject.number)?.divergence.clone());
        // A kernel that should have written the array comes before one that reads it.
        let causes = causes.chain(
            own.divergence
                .clone()
                .filter(|it| earlier.is_none() && it.target != target),
        );
        let causes = causes.filter(|cause| cause.weight != Weight::Unwritten || is_recent(cause));
        let causes = causes.filter(|cause| cause.launch.number < culprit.number);
        let divergence = Divergence {
            launch: culprit,
            title: own.title(),
            variable,
            target,
            differences,
            weight,
            earlier_parts,
            suspects: self.suspects(all)?,
            cause: causes.min_by_key(|cause| cause.launch.number),
        };
        let has_spread = (divergence.cause.iter()).any(|it| it.weight == Weight::Sure);
        if has_spread
            && weight == Weight::Sure
            && !std::mem::replace(&mut self.has_said_so_far, true)
        {
            verdict::say_so_far(&divergence);
        }
        self.account_for(target);
        self.own(change.subject).divergence = Some(Arc::new(divergence));
        Ok(())
    }

    fn may_be_rounding(&self, found: &Differences, change: &Change, all: &[&Change]) -> bool {
        let is_sum = change.view.contents.len() <= MAX_SCALAR_BYTES;
        let size = |other: &&Change| {
            let own = self.own.get(&other.subject.number)?;
            let element = self.variable(own, None, &own.contents).element;
            let terms = if is_sum {
                own.contents.len() / element.bytes
            } else {
                1
            };
            Some(numbers::magnitude(&element, &own.contents) * (terms as f64).powf(0.75))
        };
        let largest = all.iter().filter_map(size).fold(0.0, f64::max);
        self.tolerance == Tolerance::default()
            && found.worst.size() <= ROUNDINGS * found.worst.now.epsilon() * largest
    }

    /// The kernel's arrays that an upload, or the lack of one, had left other than recorded.
    fn suspects(&self, all: &[&Change]) -> Result<Vec<Suspect>> {
        let mut suspects = Vec::new();
        for own in all.iter().filter_map(|it| self.own.get(&it.subject.number)) {
            let partner = own.partner();
            let Some(target) = partner.and_then(|array| self.state_before(array)) else {
                continue;
            };
            let is_output = self.reader.arrays[target.array].versions[target.version].is_output;
            if own.contents.is_empty()
                || own.divergence.is_some()
                || is_output && own.input_by.is_none()
            {
                continue;
            }
            let variable = self.variable(own, partner, &own.contents);
            let probe = Probe {
                contents: &own.contents,
                digests: &[],
                offset: own.array.offset,
                element: &variable.element,
                before: &[],
                input: None,
                scale: own.scale,
                tolerance: self.tolerance,
            };
            if let Some(differences) = probe.differences(&self.reader, target)? {
                suspects.push(Suspect {
                    title: own.title(),
                    variable,
                    differences,
                    by: own.input_by,
                    other_copies: self.other_copies(own),
                    target,
                });
            }
        }
        Ok(suspects)
    }

    /// What a recorded array held before the launch that this run has come to.
    pub(super) fn state_before(&self, array: usize) -> Option<Target> {
        let (history, position) = (&self.reader.arrays[array], self.course.position);
        let version = version_at(history, position)?;
        let latest = &history.versions[version];
        let version =
            version.checked_sub((latest.is_output && latest.launch == position).into())?;
        Some(Target { array, version })
    }
}
