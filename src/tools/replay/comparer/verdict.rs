//! What a comparison has to say at the end of the run.

use std::fmt::Write;
use std::sync::Arc;

use copresent_formats::recording::History;
use copresent_formats::variable::{Scalar, Variable};
use copresent_setup::printable;

use super::differences::{Difference, MAX_SCALAR_BYTES, Target};
use super::numbers::{Number, guess_element};
use super::{Comparer, Divergence, Own, Weight};
use crate::sys::site::Site;
use crate::tools::findings::{Kind, Severity, is_suppressed, report_as, say_as_tool};
use crate::tools::replay::{Launch, Result};

const MAX_LISTED: usize = 4;

fn describe(variable: &Variable, difference: &Difference) -> String {
    format!(
        "{} is {}, and was {}",
        printable(&variable.element_at(difference.offset as isize)),
        difference.now,
        difference.recorded
    )
}

fn title(history: &History) -> String {
    let variable = history.array.variable.as_ref().map(Variable::to_string);
    match variable.or(history.array.name.clone()) {
        Some(name) => format!("'{}'", printable(&name)),
        None if history.array.bytes <= MAX_SCALAR_BYTES => "of one scalar".into(),
        None => format!("an array of {} bytes", history.array.bytes),
    }
}

fn when(launch: Launch) -> String {
    format!("{}, at step {}", launch.origin, launch.step)
}

/// The divergence that led to this one, as far as the kernels' arrays tell.
fn root(mut divergence: &Arc<Divergence>) -> &Arc<Divergence> {
    while let Some(cause) = &divergence.cause {
        if cause.weight == Weight::Unrecorded || is_suppressed(Kind::Differs, cause.site()) {
            break;
        }
        divergence = cause;
    }
    divergence
}

/// The verdict comes at the end, which a program with wrong data may not reach.
pub fn say_so_far(spread: &Divergence) {
    if let Some(first) = spread
        .cause
        .as_ref()
        .map(root)
        .filter(|it| !is_suppressed(Kind::Differs, it.site()))
    {
        let (title, launch) = (&first.title, when(first.launch));
        say_as_tool(
            "compare",
            format_args!("so far, {title} is the first to differ, after the {launch}"),
        );
    }
}

impl Divergence {
    fn site(&self) -> Site {
        self.launch.origin.site
    }
}

impl Comparer {
    fn recorded_origin(&self, target: Target) -> String {
        let by = self.reader.arrays[target.array].versions[target.version].by;
        printable(&self.reader.origins[by].to_string()).into()
    }

    /// An array with no namesake is held against a recorded one that no other array turns out to be.
    fn counts(&self, own: &Own, divergence: &Divergence) -> bool {
        let Target { array, version } = divergence.target;
        let is_others = |other: &Own| {
            !std::ptr::eq(own, other) && other.last_match.is_some_and(|it| it.array == array)
        };
        let is_taken = self.course.is_claimed[array]
            || self.course.reached[array] >= Some(version) && self.own.values().any(is_others);
        (!own.namesakes.is_empty() || !is_taken)
            && (divergence.weight != Weight::Unwritten || own.has_escaped)
    }

    fn message(&self, found: &Divergence, others: usize) -> String {
        let Divergence {
            title,
            variable,
            differences,
            ..
        } = found;
        let numbers: usize = variable.element.fields.iter().map(|it| it.count).sum();
        let mut text = format!(
            "{title} differs from the recording after the {}\n  {} of {} elements differ{}\n  \
             first: {}\n  worst: {}\n  recorded after the {}",
            when(found.launch),
            differences.count,
            variable.bytes.div_ceil(variable.element.bytes) * numbers,
            match differences.written {
                0 if found.earlier_parts.is_empty() => ", and the kernel has changed none of those",
                _ => "",
            },
            describe(variable, &differences.first),
            describe(variable, &differences.worst),
            self.recorded_origin(found.target)
        );
        for part in &found.earlier_parts {
            _ = write!(text, "\n  the {part} seems to do part of the same work");
        }
        for suspect in found.suspects.iter().take(MAX_LISTED) {
            _ = write!(
                text,
                "\n  before the kernel, {} differed already: {}\n    the recording has it from the {}",
                suspect.title,
                describe(&suspect.variable, &suspect.differences.first),
                self.recorded_origin(suspect.target)
            );
            _ = match suspect.by {
                Some(origin) if suspect.other_copies.is_empty() => {
                    write!(text, ", and this run from the {origin}")
                }
                _ => Ok(()),
            };
            (suspect.other_copies.iter()).for_each(|line| _ = write!(text, "\n    {line}"));
        }
        if others > 0 {
            _ = write!(text, "\n  more arrays that differ from then on: {others}");
        }
        text + "\n  try: "
            + match found.weight {
                Weight::Rounding => {
                    "--tolerance, if this is more than rounding where large terms cancel"
                }
                Weight::Unrecorded => {
                    "record again if the kernel is new: the recording ends before it"
                }
                _ if !found.suspects.is_empty() => "look at how that array gets to the device",
                _ if !differences.worst.size().is_finite() => {
                    "--check=strict: memory that nobody has written holds NaN in a comparison"
                }
                _ => "compare the two kernels' bounds and clauses; for rounding, widen --tolerance",
            }
    }

    pub(super) fn give_verdict(&self, is_cut_off: bool) -> Result<()> {
        let lasting = self.own.values().filter_map(|own| {
            (own.divergence.as_ref()).filter(|divergence| self.counts(own, divergence))
        });
        let mut all: Vec<_> = lasting.chain(&self.escaped).collect();
        let is_sure = |it: &Divergence| matches!(it.weight, Weight::Sure | Weight::Unwritten);
        all.sort_by_key(|it| (!is_sure(it), root(it).launch.number, it.target.array));
        let mut first = None;
        for found in &all {
            let severity = if is_sure(found) {
                Severity::Fault
            } else {
                Severity::Warning
            };
            let found = root(found);
            report_as(severity, Kind::Differs, found.site(), || {
                self.message(
                    found,
                    all.iter().filter(|it| !Arc::ptr_eq(it, found)).count(),
                )
            });
            if !is_suppressed(Kind::Differs, found.site()) {
                first = (severity == Severity::Fault).then_some(found.launch.number);
                break;
            }
        }
        let has_lost_result =
            !is_cut_off && !self.is_narrowed && self.report_lost_results(first)?;
        let has_results = self.reader.launches.iter().any(|it| !it.outputs.is_empty());
        if self.matches == 0 && all.is_empty() && !has_lost_result && has_results && !is_cut_off {
            return Err(
                "nothing could be compared: no array of this run's kernels has the name or \
                 the size of a recorded one; is the recording of this program and this input?"
                    .into(),
            );
        }
        say_as_tool(
            "compare",
            format_args!(
                "{} launches against {} recorded; equal results: {}",
                self.launches,
                self.reader
                    .launches
                    .iter()
                    .filter(|it| it.is_recorded)
                    .count(),
                self.matches
            ),
        );
        Ok(())
    }

    /// Results that the recorded host got, of which this run has neither the like nor another
    /// value. Only those from before the first difference matter.
    fn report_lost_results(&self, first_difference: Option<u64>) -> Result<bool> {
        let mut lost = Vec::new();
        for (array, history) in self.reader.arrays.iter().enumerate() {
            let versions = &history.versions;
            let is_result = |&i: &usize| versions[i].is_output && versions[i].is_downloaded;
            let is_scalar = history.array.bytes <= MAX_SCALAR_BYTES;
            // A sum that the next kernel adds to is not needed on its own.
            let is_lost = |&i: &usize| match is_scalar {
                true if versions.get(i + 1).is_some_and(|next| next.is_output) => false,
                true if !self.accounted.contains(&(array, versions[i].by)) => true,
                _ => first_difference.is_none() && self.course.reached[array] < Some(i),
            };
            let diverges = |own: &Own| own.divergence.iter().any(|it| it.target.array == array);
            let version = (0..versions.len()).filter(is_result).find(is_lost);
            if let Some(version) = version.filter(|_| !self.own.values().any(diverges)) {
                lost.push((versions[version].launch, Target { array, version }));
            }
        }
        lost.sort_by_key(|&(launch, target)| (launch, target.array));
        for &(launch, target) in lost.iter().take(MAX_LISTED) {
            let kernel = self.reader.launches[launch].kernel;
            let is_reached = launch < self.course.position;
            let counterpart = self.counterparts.get(&kernel).filter(|_| is_reached);
            let is_later = |first| counterpart.is_none_or(|it| it.number >= first);
            if !first_difference.is_some_and(is_later) && self.report_lost(target, counterpart)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Returns whether it is a fault.
    fn report_lost(&self, target: Target, counterpart: Option<&Launch>) -> Result<bool> {
        let history = &self.reader.arrays[target.array];
        let version = &history.versions[target.version];
        let is_scalar = history.array.bytes <= MAX_SCALAR_BYTES;
        let block = is_scalar
            .then(|| self.reader.block(version.blocks[0]))
            .transpose();
        let block = block
            .map_err(|cause| cause.to_string())?
            .unwrap_or_default();
        let element = history.array.variable.as_ref().map(|it| it.element.clone());
        let element = element.unwrap_or_else(|| guess_element(&block));
        let field = element
            .field_at(0)
            .filter(|field| field.bytes == block.len());
        let mut result = title(history);
        field.inspect(|field| _ = write!(result, " = {}", Number::read(field, &block)));
        let recorded = self.recorded_origin(target);
        // OpenACC's `kernels` returns loop counters too.
        let may_be_counter = |launch: &Launch| {
            field.is_some_and(|field| field.scalar != Scalar::Real)
                && self.reader.origins[version.by].runtime == "openacc"
                && launch.origin.front_end.key() != "openacc"
        };
        let is_fault = match counterpart {
            Some(launch) if is_scalar => !may_be_counter(launch),
            Some(_) => self.course.is_claimed[target.array] && self.has_the_rest_of(target),
            None => self.matches > 0,
        };
        let severity = if is_fault {
            Severity::Fault
        } else {
            Severity::Warning
        };
        let site = counterpart.map_or(Site(0), |launch| launch.origin.site);
        report_as(severity, Kind::Differs, site, || match counterpart {
            Some(&launch) => format!(
                "no kernel gives the result {result}, which the recording has from the {recorded}\n  \
                 this run has the {} in its place\n  try: {}",
                when(launch),
                match is_scalar {
                    true => "a `reduction` clause, and for OpenMP `map(tofrom: ...)` too",
                    false =>
                        "look for a kernel that is left out, unless the host now does its work",
                }
            ),
            None => format!(
                "this run ends before the result {result}, which the recording has from the \
                 {recorded}, at step {}{}\n  \
                 try: look at what ends the run, or record only the steps that both runs make",
                self.reader.launches[version.launch].step,
                self.last_copies()
            ),
        });
        Ok(is_fault && !is_suppressed(Kind::Differs, site))
    }

    /// A line for each of the first arrays whose copies since the last kernel are not as recorded.
    fn last_copies(&self) -> String {
        let mut arrays: Vec<_> = self.own.iter().collect();
        arrays.sort_by_key(|&(number, own)| (own.copies.is_empty(), number));
        let lines = arrays
            .into_iter()
            .flat_map(|(_, own)| self.other_copies(own));
        lines
            .take(MAX_LISTED)
            .map(|line| format!("\n  {line}"))
            .collect()
    }

    /// Whether it is the array's last state, so that no later one could have made up for it.
    fn has_the_rest_of(&self, target: Target) -> bool {
        let is_used_so = |own: &Own| own.last_match.is_some_and(|it| it.array == target.array);
        self.own
            .values()
            .any(|own| is_used_so(own) && own.input_by.is_none())
    }
}
