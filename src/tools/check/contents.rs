//! Checks on the data itself, by digests of the host's bytes as they were at the last transfer.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use xxhash_rust::xxh3::xxh3_64;

use super::findings::{Kind, Severity, report_as, say_in_tally};
use super::watch::{self, Watched};
use crate::device::{Direction, When};
use crate::mapping::Action;
use crate::mapping::{Entry, Flags, MapList, Mapped, Requester, Role, describe_entry};
use crate::sys::host;
use copresent_table::Owner;
use copresent_table::Range;
use copresent_table::section::StridedCopy;

const MAX_BLOCKS: usize = 1024;
const MIN_BLOCK_BYTES: usize = 64;

/// Reading data is slower than a GPU's kernels, so it gets this long, and a part of the run time.
const FREE_TIME: Duration = Duration::from_millis(100);
const TIME_SHARE: u32 = 4;

static SKIPPED_READS: AtomicU64 = AtomicU64::new(0);

/// Runs `work` unless the checks have used up their time.
fn within_budget<R>(work: impl FnOnce() -> R) -> Option<R> {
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
        say_in_tally(format_args!(
            "{skipped} reads of arrays were skipped to save time; \
             a smaller problem gets the whole stale and dropped checks"
        ));
    }
}

/// A digest for each block of an entry whose host bytes at its last transfer are known.
#[derive(Default)]
pub struct Digests(Vec<Option<u64>>);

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

impl Digests {
    fn set(&mut self, entry: Range, range: Range, digest: impl Fn(Range) -> Option<u64>) {
        for (number, block) in blocks(entry, range) {
            if self.0.len() <= number {
                self.0.resize(number + 1, None);
            }
            self.0[number] = digest(block);
        }
    }

    /// The first block inside `range` that is not as it was. One that the range only touches may
    /// have changed outside it.
    fn first_change(
        &self,
        entry: Range,
        range: Range,
        digest: impl Fn(Range) -> u64,
    ) -> Option<Range> {
        let differs = |&(number, block): &(usize, Range)| {
            self.0
                .get(number)
                .copied()
                .flatten()
                .is_some_and(|known| known != digest(block))
        };
        blocks(entry, range)
            .filter(|&(_, block)| range.contains(block))
            .find(differs)
            .map(|(_, block)| block)
    }
}

fn host_digest(range: Range) -> u64 {
    host::with_bytes(range, xxh3_64)
}

pub fn copied(by: &Requester, entry: &Arc<Entry>, range: Range, direction: Direction) {
    let Some(watched) = watch::get(entry) else {
        return;
    };
    // Queued downloads have yet to write the host, and a plain copy need not involve it at all.
    let is_settled = by.origin.action != Action::Copy
        && (by.stream.is_none() || direction == Direction::ToDevice)
        && !by.env.has_work_on(entry);
    // The host side of an association is the program's to vouch for, and only where it is copied.
    let readable = if entry.owner == Owner::Table {
        entry.host
    } else {
        range
    };
    let mut notes = watched.notes.lock();
    notes.was_downloaded |= direction != Direction::ToDevice;
    notes.has_new_contents |= direction == Direction::ToDevice && by.origin.action != Action::Copy;
    let is_readable = is_settled && !notes.is_gone;
    let digest = |block| (is_readable && readable.contains(block)).then(|| host_digest(block));
    if within_budget(|| notes.digests.set(entry.host, range, digest)).is_none() {
        notes.digests.set(entry.host, range, |_| None);
    }
}

pub fn look_for_stale_copies(by: &Requester, list: &MapList, mapped: &Mapped) {
    for (i, clause) in list
        .clauses
        .iter()
        .enumerate()
        .filter(|(_, clause)| clause.is_reference())
    {
        let Some((entry, watched)) = mapped
            .entry(i)
            .and_then(|entry| Some((entry, watch::get(entry)?)))
        else {
            continue;
        };
        let range = if clause.role == Role::Pointer {
            Some(entry.host)
        } else {
            clause.range.intersection(entry.host)
        };
        let is_new = entry.origin() == by.origin;
        let is_output = clause.has(Flags::TO_HOST) && !clause.has(Flags::TO_DEVICE);
        let is_struct = entry.may_hold_pointers() && !entry.state().attachments.is_empty();
        let mut notes = watched.notes.lock();
        notes.kernels += 1;
        notes.has_held_pointers |= is_struct;
        let changed = range
            .filter(|_| !notes.has_repointed_member)
            .filter(|_| !notes.is_gone && !is_new && !is_output && !notes.digests.0.is_empty())
            .and_then(|range| {
                // Without the preloaded library, nothing tells us of memory that has gone.
                within_budget(|| {
                    let is_there = host::is_mapped(range.start()) && host::is_mapped(range.last());
                    is_there.then(|| notes.digests.first_change(entry.host, range, host_digest))?
                })?
            });
        drop(notes);
        if let Some(block) = changed {
            // A struct often has members that only the host uses.
            let severity = if is_struct {
                Severity::Warning
            } else {
                Severity::Fault
            };
            report_as(severity, Kind::Stale, by.origin.site, || {
                format!(
                    "{} runs on a device copy that is older than the host's\n  \
                     the host has changed {}, near byte {}, since it was last copied\n  \
                     try: update the device after the host writes the array",
                    by.origin,
                    describe_entry(entry),
                    block.start() - entry.host.start()
                )
            });
        }
    }
}

/// Data that was uploaded, changed by a kernel and never read back is likely a missing `copyout`.
/// Data that was never uploaded is likely scratch space.
pub fn look_for_dropped_results(by: &Requester, entry: &Arc<Entry>, watched: &Watched) {
    let is_plain = entry.owner == Owner::Table
        && !entry.address_is_exposed()
        && entry.state().attachments.is_empty();
    let is_idle = || !by.env.has_work_on(entry);
    let digests = {
        let mut notes = watched.notes.lock();
        let is_suspect = notes.kernels > 0
            && !notes.was_downloaded
            && !notes.has_held_pointers
            && !notes.digests.0.is_empty();
        is_suspect.then(|| std::mem::take(&mut notes.digests))
    };
    let Some(digests) = digests.filter(|_| is_plain && is_idle()) else {
        return;
    };
    let changed = within_budget(|| {
        let contents = read_device(by, entry, entry.host)?;
        let digest =
            |block: Range| xxh3_64(&contents[block.start() - entry.host.start()..][..block.len()]);
        digests.first_change(entry.host, entry.host, digest)
    });
    if changed.flatten().is_some() {
        report_as(Severity::Warning, Kind::Dropped, by.origin.site, || {
            format!(
                "{}, was changed on the device and never copied back\n  it is removed by {}\n  \
                 try: `copy`, `copyout` or `from`, if the host needs the results; \
                 `create` or `alloc` for a work array",
                describe_entry(entry),
                by.origin
            )
        });
    }
}

/// The device copy of part of an entry.
pub fn read_device(by: &Requester, entry: &Entry, range: Range) -> Option<Vec<u8>> {
    let mut contents = vec![0; range.len()];
    let (host, lease) = (range.start(), by.env.lease_current(entry));
    let device = (lease.as_ref()).map_or(entry.device_address(host), |lease| lease.address(host));
    let block = StridedCopy::contiguous(contents.as_mut_ptr() as usize, device, range.len());
    by.env
        .device
        .backend
        .copy(&block, Direction::ToHost, When::Now)
        .ok()
        .map(|()| contents)
}
