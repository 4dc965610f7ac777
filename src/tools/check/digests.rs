//! Digests of an entry's host bytes as they were at the last transfer, and the time to make them.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use copresent_table::Range;
use xxhash_rust::xxh3::xxh3_64;

use crate::mapping::{DeviceTable, Entry};
use crate::sys::host;
use crate::tools::findings::say_as_tool;

const MAX_BLOCKS: usize = 1024;
const MIN_BLOCK_BYTES: usize = 64;

/// Reading data is slower than a GPU's kernels, so it gets this long, and a part of the run time.
const FREE_TIME: Duration = Duration::from_millis(100);
const TIME_SHARE: u32 = 4;

static SKIPPED_READS: AtomicU64 = AtomicU64::new(0);

/// Runs `work` unless the checks have used up their time.
pub fn within_budget<R>(work: impl FnOnce() -> R) -> Option<R> {
    static FIRST_USE: LazyLock<Instant> = LazyLock::new(Instant::now);
    static SPENT_NANOSECONDS: AtomicU64 = AtomicU64::new(0);
    let start = FIRST_USE.elapsed();
    let spent = Duration::from_nanos(SPENT_NANOSECONDS.load(Ordering::Relaxed));
    if spent >= FREE_TIME + start / TIME_SHARE {
        SKIPPED_READS.fetch_add(1, Ordering::Relaxed);
        return None;
    }
    let result = work();
    let taken = FIRST_USE.elapsed() - start;
    SPENT_NANOSECONDS.fetch_add(taken.as_nanos() as u64, Ordering::Relaxed);
    Some(result)
}

pub fn admit_skipped_reads() {
    if let skipped @ 1.. = SKIPPED_READS.load(Ordering::Relaxed) {
        say_as_tool(
            "check",
            format_args!(
                "{skipped} reads of arrays were skipped to save time; \
                 a smaller problem gets the whole stale and dropped checks"
            ),
        );
    }
}

#[derive(Clone, Copy)]
pub struct Known {
    pub digest: u64,
    /// Otherwise only part of the block has been copied, and the device may have anything else.
    pub is_on_device: bool,
    pub was_uploaded: bool,
}

/// What is known of each block of an entry.
#[derive(Default)]
pub struct Digests(Vec<Option<Known>>);

/// The number and extent of each of the entry's blocks that `range` touches.
fn blocks(entry: Range, range: Range) -> impl Iterator<Item = (usize, Range)> {
    let bytes = entry
        .len()
        .div_ceil(MAX_BLOCKS)
        .next_multiple_of(MIN_BLOCK_BYTES);
    let numbers = (range.start() - entry.start()) / bytes..=(range.last() - entry.start()) / bytes;
    numbers.filter_map(move |number| {
        let start = entry.start() + number * bytes;
        Some((
            number,
            Range::between(start, entry.end().min(start + bytes))?,
        ))
    })
}

pub fn host_digest(range: Range) -> u64 {
    host::with_bytes(range, xxh3_64)
}

pub fn device_digest(env: &DeviceTable, entry: &Entry, part: Range) -> Option<u64> {
    Some(xxh3_64(&env.contents_of(entry, part)?))
}

impl Digests {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// After a copy of `range`.
    pub fn set(
        &mut self,
        (entry, range): (Range, Range),
        was_uploaded: bool,
        digest: impl Fn(Range) -> Option<u64>,
    ) {
        for (number, block) in blocks(entry, range) {
            if self.0.len() <= number {
                self.0.resize(number + 1, None);
            }
            self.0[number] = digest(block).map(|digest| Known {
                digest,
                is_on_device: range.contains(block),
                was_uploaded,
            });
        }
    }

    /// The known blocks inside `range`. One that the range only touches may have changed outside it.
    pub fn inside(&self, entry: Range, range: Range) -> impl Iterator<Item = (Range, Known)> {
        let whole = blocks(entry, range).filter(move |&(_, block)| range.contains(block));
        whole.filter_map(|(number, block)| Some((block, (*self.0.get(number)?)?)))
    }

    /// Whether a kernel has changed any block since it was copied.
    pub fn differ_from_device(&self, env: &DeviceTable, entry: &Entry) -> bool {
        let mut copied = (self.inside(entry.host, entry.host)).filter(|it| it.1.is_on_device);
        let differs = || {
            let contents = env.contents_of(entry, entry.host)?;
            Some(copied.any(|(block, known)| {
                let offset = block.start() - entry.host.start();
                xxh3_64(&contents[offset..][..block.len()]) != known.digest
            }))
        };
        within_budget(differs).flatten() == Some(true)
    }
}
