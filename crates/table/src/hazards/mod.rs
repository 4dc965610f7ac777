//! Queued work, by the bytes of one address space that it uses.

use std::sync::atomic::Ordering;

use smallvec::SmallVec;

use crate::index::Index;
use crate::range::Range;
use crate::sync::{AtomicU32, AtomicUsize, Mutex, MutexGuard, POISONED};

/// Work that covers more pieces than this makes them one, so that it pays for them only once.
const MAX_PIECES: usize = 64;
/// The fewest steps between two sweeps for work that has ended.
const SWEEP_PERIOD: usize = if cfg!(loom) { 1 } else { 256 };

const SEVERAL: usize = usize::MAX;

/// A point on a stream.
pub trait Queued: Clone {
    fn stream(&self) -> usize;
    /// On one stream, work ends in the order of its serials.
    fn serial(&self) -> u64;
    /// Asks no driver.
    fn is_known_pending(&self) -> bool;
    /// May ask the driver, whose answer `is_known_pending` then gives.
    fn is_pending(&self) -> bool;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    Read,
    Write,
    /// Also writes whatever the pointers in the range lead to, as a kernel may.
    WriteThrough,
}

impl Effect {
    /// The least effect that this one must follow. Two reads do not conflict.
    pub fn conflicts_from(self) -> Self {
        match self {
            Self::Read => Self::Write,
            _ => Self::Read,
        }
    }
}

#[derive(Clone)]
pub struct Mark<W> {
    pub work: W,
    /// One bit, by which searches choose whose work they want.
    pub queuer: u32,
    pub effect: Effect,
}

impl<W: Queued> Mark<W> {
    fn stands_for(&self, other: &Self) -> bool {
        (self.queuer, self.work.stream()) == (other.queuer, other.work.stream())
            && self.work.serial() >= other.work.serial()
            && self.effect >= other.effect
    }
}

/// Of each queuer's work on each stream, only the latest.
#[derive(Clone)]
pub struct Marks<W>(SmallVec<[Mark<W>; 1]>);

impl<W> Default for Marks<W> {
    fn default() -> Self {
        Self(SmallVec::new())
    }
}

impl<W: Queued> Marks<W> {
    fn add(&mut self, mark: &Mark<W>) {
        // A time loop replaces the one mark again and again.
        if let [only] = &mut self.0[..]
            && mark.stands_for(only)
        {
            *only = mark.clone();
        } else if !self.0.iter().any(|other| other.stands_for(mark)) {
            self.0.retain(|other| !mark.stands_for(other));
            self.0.push(mark.clone());
        }
    }

    fn add_from(&mut self, other: &Self, queuers: u32, least: Effect) {
        let is_wanted = |mark: &&Mark<W>| mark.queuer & queuers != 0 && mark.effect >= least;
        other
            .iter()
            .filter(is_wanted)
            .for_each(|mark| self.add(mark));
    }

    pub fn iter(&self) -> impl Iterator<Item = &Mark<W>> {
        self.0.iter()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Asks the driver, so no lock may be held.
    pub fn drop_completed(&mut self) {
        self.0.retain(|mark| mark.work.is_pending());
    }
}

struct Pieces<W> {
    by_address: Index<(Range, Marks<W>)>,
    anywhere: Marks<W>,
    steps: usize,
    /// A sweep takes a step for each piece, so as many pass before the next.
    sweep_at: usize,
}

impl<W: Queued> Pieces<W> {
    fn mark(&mut self, range: Range, mark: &Mark<W>) {
        self.steps += 1;
        // A time loop marks the same ranges again and again.
        if let Some((piece, marks)) = self.by_address.at_mut(range.start())
            && *piece == range
        {
            return marks.add(mark);
        }
        let hits: SmallVec<[Range; 4]> = (self.by_address.overlapping(range))
            .map(|&(piece, _)| piece)
            .collect();
        self.steps += hits.len();
        let mut merged = Marks(SmallVec::from_buf([mark.clone()]));
        let mut unmarked = range.start();
        for &hit in &hits {
            let (_, mut marks) = self.by_address.remove(hit).expect("it was found");
            self.put(Range::between(hit.start(), range.start()), &marks);
            self.put(Range::between(range.end(), hit.end()), &marks);
            if hits.len() > MAX_PIECES {
                merged.add_from(&marks, u32::MAX, Effect::Read);
            } else {
                self.put(Range::between(unmarked, hit.start()), &merged);
                marks.add(mark);
                self.put(hit.intersection(range), &marks);
                unmarked = hit.end();
            }
        }
        self.put(Range::between(unmarked, range.end()), &merged);
    }

    fn stream(&self) -> usize {
        let streams = self.anywhere.iter().map(|mark| mark.work.stream());
        streams
            .reduce(|a, b| if a == b { a } else { SEVERAL })
            .unwrap_or(SEVERAL)
    }

    fn put(&mut self, piece: Option<Range>, marks: &Marks<W>) {
        if let Some(piece) = piece {
            self.by_address.insert((piece, marks.clone()));
        }
    }
}

pub struct Hazards<W> {
    /// Those who have work in `pieces`.
    queuers: AtomicU32,
    /// The stream of all that work, or `SEVERAL`.
    stream: AtomicUsize,
    /// Lock order: last, but for events' own locks. No driver is called under it.
    pieces: Mutex<Pieces<W>>,
}

impl<W> Default for Hazards<W> {
    fn default() -> Self {
        Self {
            queuers: AtomicU32::new(0),
            stream: AtomicUsize::new(SEVERAL),
            pieces: Mutex::new(Pieces {
                by_address: Index::new(),
                anywhere: Marks::default(),
                steps: 0,
                sweep_at: SWEEP_PERIOD,
            }),
        }
    }
}

impl<W: Queued> Hazards<W> {
    /// False if these queuers surely have no work. One load.
    #[inline]
    pub fn may_have_work_of(&self, queuers: u32) -> bool {
        self.queuers.load(Ordering::Acquire) & queuers != 0
    }

    /// True if there is surely no work on any other stream. One load.
    #[inline]
    pub fn is_all_on(&self, stream: usize) -> bool {
        self.stream.load(Ordering::Acquire) == stream
    }

    pub fn record(&self, work: &W, queuer: u32, uses: impl IntoIterator<Item = (Range, Effect)>) {
        let mut pieces = self.pieces.lock().expect(POISONED);
        let mut mark = Mark {
            work: work.clone(),
            queuer,
            effect: Effect::Read,
        };
        let mut most = None;
        for (range, effect) in uses {
            (mark.effect, most) = (effect, most.max(Some(effect)));
            pieces.mark(range, &mark);
        }
        if let Some(effect) = most {
            pieces.anywhere.add(&Mark { effect, ..mark });
        }
        self.stream.store(pieces.stream(), Ordering::Release);
        if !self.may_have_work_of(queuer) {
            self.queuers.fetch_or(queuer, Ordering::Release);
        }
        self.sweep_if_due(pieces);
    }

    /// Adds the queuers' work that has at least the given effect on each range.
    pub fn find(
        &self,
        queuers: u32,
        ranges: impl IntoIterator<Item = (Range, Effect)>,
        found: &mut Marks<W>,
    ) {
        if !self.may_have_work_of(queuers) {
            return;
        }
        let mut pieces = self.pieces.lock().expect(POISONED);
        let mut steps = 1;
        for (range, least) in ranges {
            for (_, marks) in pieces.by_address.overlapping(range) {
                found.add_from(marks, queuers, least);
                steps += 1;
            }
        }
        pieces.steps += steps;
        self.sweep_if_due(pieces);
    }

    /// The same, wherever the work is.
    pub fn find_anywhere(&self, queuers: u32, least: Effect, found: &mut Marks<W>) {
        if self.may_have_work_of(queuers) {
            let pieces = self.pieces.lock().expect(POISONED);
            found.add_from(&pieces.anywhere, queuers, least);
        }
    }

    fn sweep_if_due(&self, mut pieces: MutexGuard<Pieces<W>>) {
        if pieces.steps < pieces.sweep_at {
            return;
        }
        pieces.steps = 0;
        let marks = pieces.by_address.iter().flat_map(|(_, marks)| marks.iter());
        let mut works: Vec<W> = marks.map(|mark| mark.work.clone()).collect();
        drop(pieces);
        works.sort_unstable_by_key(|work| (work.stream(), work.serial()));
        for on_stream in works.chunk_by(|a, b| a.stream() == b.stream()) {
            // What follows the first pending work is pending too.
            _ = on_stream.iter().any(Queued::is_pending);
        }

        let mut pieces = self.pieces.lock().expect(POISONED);
        let (mut anywhere, mut left) = (Marks::default(), 0);
        pieces.by_address.retain(|(_, marks)| {
            marks.0.retain(|mark| mark.work.is_known_pending());
            anywhere.add_from(marks, u32::MAX, Effect::Read);
            left += marks.0.len();
            !marks.is_empty()
        });
        let queuers = anywhere.iter().fold(0, |all, mark| all | mark.queuer);
        self.queuers.store(queuers, Ordering::Release);
        pieces.anywhere = anywhere;
        self.stream.store(pieces.stream(), Ordering::Release);
        pieces.sweep_at = SWEEP_PERIOD + left;
    }
}

#[cfg(all(test, not(loom)))]
mod tests;
