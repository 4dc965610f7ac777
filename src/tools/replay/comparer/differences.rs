//! The elements in which an array differs from one recorded state.

use copresent_formats::recording::{BLOCK_BYTES, Digest, History, Reader};
use copresent_formats::variable::{Element, Field, Scalar};
use copresent_setup::Tolerance;

use super::numbers::{Limits, Number};
use crate::tools::replay::Result;
pub use crate::tools::replay::subjects::MAX_SCALAR_BYTES;

/// A recorded array, and one of its states.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Target {
    pub array: usize,
    pub version: usize,
}

#[derive(Clone, Copy)]
pub struct Difference {
    /// In this run's array.
    pub offset: usize,
    pub now: Number,
    pub recorded: Number,
}

impl Difference {
    /// Infinite for a NaN.
    pub fn size(&self) -> f64 {
        let size = (self.now.value() - self.recorded.value()).abs();
        if size.is_nan() { f64::INFINITY } else { size }
    }
}

#[derive(Clone, Copy)]
pub struct Differences {
    pub first: Difference,
    pub worst: Difference,
    pub count: usize,
    /// How many of them the kernel has just written.
    pub written: usize,
    /// Of their sizes, each relative and at most 1.
    pub distance: f64,
}

/// This run's side of a comparison.
pub struct Probe<'a> {
    pub contents: &'a [u8],
    /// Empty if they are not known.
    pub digests: &'a [Digest],
    /// Where the contents start in their variable.
    pub offset: usize,
    pub element: &'a Element,
    /// The contents before the kernel.
    pub before: &'a [u8],
    /// What was last put there by anything but a kernel, unless the recording has the same.
    pub input: Option<&'a [u8]>,
    /// The largest number in which the two runs have been seen to round differently.
    pub scale: f64,
    pub tolerance: Tolerance,
}

/// A recorded state, of which one block at a time is in memory.
struct Recorded<'a> {
    reader: &'a Reader,
    blocks: &'a [usize],
    loaded: (usize, Vec<u8>),
}

impl<'a> Recorded<'a> {
    fn new(reader: &'a Reader, blocks: &'a [usize]) -> Self {
        Self {
            reader,
            blocks,
            loaded: (usize::MAX, Vec::new()),
        }
    }

    /// The rest of the block, from an offset in the array.
    fn from(&mut self, offset: usize) -> Result<&[u8]> {
        let number = offset / BLOCK_BYTES;
        if self.loaded.0 != number {
            let block = self.reader.block(self.blocks[number]);
            self.loaded = (number, block.map_err(|cause| cause.to_string())?);
        }
        Ok(&self.loaded.1[offset % BLOCK_BYTES..])
    }
}

/// The fields' numbers that lie wholly in `span`, which is counted from an element's start.
fn numbers(
    element: &Element,
    span: std::ops::Range<usize>,
) -> impl Iterator<Item = (usize, &Field)> {
    let starts = (span.start - span.start % element.bytes..span.end).step_by(element.bytes);
    let all = starts.flat_map(move |start| {
        let fields = element.fields.iter();
        let fields = fields.filter(|field| field.scalar != Scalar::Address);
        fields.flat_map(move |field| {
            (0..field.count).map(move |i| (start + field.offset + i * field.bytes, field))
        })
    });
    all.filter(move |&(at, field)| at >= span.start && at + field.bytes <= span.end)
}

impl Probe<'_> {
    /// Where the two overlap, in the variable. Arrays with other names are laid side by side.
    fn overlap(&self, history: &History) -> (std::ops::Range<usize>, usize) {
        let theirs = match history.array.bytes == self.contents.len() {
            true => self.offset,
            false => history.array.offset,
        };
        let end = (self.offset + self.contents.len()).min(theirs + history.array.bytes);
        (self.offset.max(theirs)..end, theirs)
    }

    pub fn is_exactly(&self, reader: &Reader, target: Target) -> bool {
        let blocks = &reader.arrays[target.array].versions[target.version].blocks;
        (blocks.iter().map(|&block| reader.digest(block))).eq(self.digests.iter().copied())
    }

    /// Gives `visit` each pair of numbers that are not the same, until it returns false. Those that
    /// no kernel of either run has changed are left out: they may never have been set.
    fn unequal(
        &self,
        reader: &Reader,
        target: Target,
        mut visit: impl FnMut(Difference, Limits) -> bool,
    ) -> Result<()> {
        let history = &reader.arrays[target.array];
        let versions = &history.versions[..=target.version];
        let mut recorded = Recorded::new(reader, &versions[target.version].blocks);
        let their_input = versions.iter().rfind(|version| !version.is_output);
        let mut inputs = (self.input).zip(their_input.map(|it| Recorded::new(reader, &it.blocks)));
        let (overlap, their_start) = self.overlap(history);
        let is_reduction = self.contents.len() <= MAX_SCALAR_BYTES;
        let mut start = overlap.start;
        while start < overlap.end {
            let (ours, theirs) = (start - self.offset, start - their_start);
            let end = overlap.end.min(start + BLOCK_BYTES - theirs % BLOCK_BYTES);
            let span = std::mem::replace(&mut start, end)..end;
            let digest = reader.digest(recorded.blocks[theirs / BLOCK_BYTES]);
            if ours == theirs && self.digests.get(ours / BLOCK_BYTES) == Some(&digest) {
                continue;
            }
            let (block, first) = (recorded.from(theirs)?, span.start);
            for (at, field) in numbers(self.element, span) {
                let (offset, within) = (at - self.offset, at - first);
                let now = &self.contents[offset..][..field.bytes];
                let then = &block[within..][..field.bytes];
                if now == then {
                    continue;
                }
                if let Some((input, their_input)) = &mut inputs
                    && input[offset..].starts_with(now)
                    && their_input.from(theirs + within)?.starts_with(then)
                {
                    continue;
                }
                let [now, recorded] = [now, then].map(|bytes| Number::read(field, bytes));
                let difference = Difference {
                    offset,
                    now,
                    recorded,
                };
                if !visit(difference, Limits::of(self.tolerance, now, is_reduction)) {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    /// The scale that this state shows, unless a pair differs by more than `ceiling` could excuse.
    /// With it comes the least scale that excuses the rest.
    fn scales(&self, reader: &Reader, target: Target, ceiling: f64) -> Result<(f64, f64)> {
        let (mut shown, mut needed) = (self.scale, 0.0_f64);
        self.unequal(reader, target, |difference, limits| {
            match limits.admit(difference.now, difference.recorded) {
                true => {
                    shown = shown.max(
                        difference.recorded.value().abs().min(f64::MAX)
                            * f64::from(difference.size().is_finite()),
                    )
                }
                false if difference.now.epsilon() == 0.0 => needed = f64::INFINITY,
                false => needed = needed.max(difference.size() / limits.noise),
            }
            needed <= ceiling
        })?;
        Ok((shown, needed))
    }

    /// The new scale, if the state is equal within the tolerance. `ceiling` is a guess at the
    /// largest number, which lets another state be turned down at its first elements.
    pub fn matches(&self, reader: &Reader, target: Target, ceiling: f64) -> Result<Option<f64>> {
        let (shown, needed) = self.scales(reader, target, ceiling.max(self.scale))?;
        let overlaps = !self.overlap(&reader.arrays[target.array]).0.is_empty();
        Ok((overlaps && needed <= shown).then_some(shown))
    }

    pub fn differences(&self, reader: &Reader, target: Target) -> Result<Option<Differences>> {
        let (scale, _) = self.scales(reader, target, f64::INFINITY)?;
        let mut found = None;
        self.unequal(reader, target, |difference, limits| {
            let Difference {
                offset,
                now,
                recorded,
            } = difference;
            let size = difference.size();
            if limits.admit(now, recorded) || now.epsilon() > 0.0 && size <= scale * limits.noise {
                return true;
            }
            let all = found.get_or_insert(Differences {
                first: difference,
                worst: difference,
                count: 0,
                written: 0,
                distance: 0.0,
            });
            if size > all.worst.size() {
                all.worst = difference;
            }
            let bytes = self
                .element
                .field_at((self.offset + offset) % self.element.bytes);
            let span = offset..offset + bytes.map_or(1, |field| field.bytes);
            all.count += 1;
            all.written += usize::from(self.before.get(span.clone()) != self.contents.get(span));
            all.distance += (size / now.value().abs().max(recorded.value().abs())).min(1.0);
            true
        })?;
        Ok(found)
    }
}
