//! Data that is still mapped at exit. Many programs leave that to the system, so it is a fault only
//! if results are lost with it, or if a longer run would leave more.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Once};

use copresent_table::{Count, Owner};

use super::watch::{self, Watched};
use super::{contents, pointers};
use crate::mapping::{DeviceTable, Entry, Mapped, describe_entry, opened_tables};
use crate::sys::guard::catching_panics;
use crate::sys::site::Site;
use crate::tools::findings::{Kind, Severity, report_as};

/// So many entries of one construct, or enters of one entry, are a pattern.
const REPEATS: usize = 3;
/// The same, where no kernel has used them.
const IDLE_REPEATS: usize = 16;

/// Counts the constructs that map or use data.
static CLOCK: AtomicU64 = AtomicU64::new(1);
static LAST_DOWNLOAD: AtomicU64 = AtomicU64::new(0);

pub fn now() -> u64 {
    CLOCK.load(Ordering::Relaxed)
}

pub fn used(mapped: &Mapped) {
    let now = CLOCK.fetch_add(1, Ordering::Relaxed);
    for watched in mapped.entries().filter_map(watch::get) {
        watched.notes.lock().last_use = now;
    }
}

pub fn results_came_back() {
    LAST_DOWNLOAD.store(now(), Ordering::Relaxed);
}

pub fn kernel_reaches(entries: &[Arc<Entry>]) {
    for watched in entries.iter().filter_map(watch::get) {
        let mut notes = watched.notes.lock();
        notes.kernels += 1;
        notes.last_kernel = now();
    }
    // Handlers run in reverse, so this one comes before those with which the runtimes let go.
    static AT_EXIT: Once = Once::new();
    // SAFETY: the handler is a plain function in a library that is never unloaded.
    AT_EXIT.call_once(|| _ = unsafe { libc::atexit(read_what_is_left) });
}

fn left() -> Vec<(&'static DeviceTable, Arc<Watched>)> {
    let tables = opened_tables().iter();
    let entries = tables.flat_map(|env| env.table.entries().into_iter().map(move |it| (env, it)));
    let watched = entries.filter_map(|(env, entry)| Some((env, watch::get(&entry)?)));
    watched.filter(|it| !it.1.notes.lock().is_gone).collect()
}

extern "C" fn read_what_is_left() {
    if !super::may_judge_the_end() {
        return;
    }
    _ = catching_panics(|| {
        for (env, watched) in left() {
            contents::look_for_lost_writes(env, &watched);
            // A work array is followed by the download of the result that it served.
            let is_last_word =
                watched.notes.lock().last_kernel > LAST_DOWNLOAD.load(Ordering::Relaxed);
            let holds_results = is_last_word && contents::has_dropped_results(env, &watched);
            watched.notes.lock().holds_results = holds_results;
        }
        Ok(())
    });
}

/// A program may stop inside a region, and a carrier goes with its target.
fn is_left(entry: &Entry) -> bool {
    let counts = entry.state().counts;
    let mut lasting = [Count::Dynamic, Count::Share, Count::Hold].into_iter();
    entry.owner == Owner::Caller || lasting.any(|count| counts.get(count) != 0)
}

/// Whether one construct has made entry after entry, each of which was done with by the next.
fn keep_growing(entries: &[Arc<Watched>]) -> bool {
    let mut lives: Vec<_> = (entries.iter())
        .filter(|it| it.entry.state().attachments.referrers().next().is_none())
        .map(|watched| {
            let notes = watched.notes.lock();
            (
                notes.created,
                notes.last_use.max(notes.last_kernel),
                notes.kernels,
            )
        })
        .collect();
    lives.sort_unstable();
    lives.dedup_by_key(|(created, ..)| *created);
    let abandoned = lives
        .windows(2)
        .filter(|pair| pair[0].1 <= pair[1].0 && pair[0].2 > 0);
    let is_idle = lives.iter().all(|&(.., kernels)| kernels == 0);
    abandoned.count() + 1 >= REPEATS || is_idle && lives.len() >= IDLE_REPEATS
}

pub fn report_all() {
    let mut by_site = HashMap::<Site, Vec<_>>::new();
    for (_, watched) in left() {
        pointers::look_for_unreached_target(&watched);
        if is_left(&watched.entry) {
            let site = watched.entry.origin().site;
            by_site.entry(site).or_default().push(watched);
        }
    }
    let mut by_site: Vec<_> = by_site.into_iter().collect();
    by_site.sort_by_key(|(_, entries)| entries[0].notes.lock().created);
    for (site, entries) in by_site {
        let grows = keep_growing(&entries);
        for Watched { entry, notes } in entries.iter().map(|watched| &**watched) {
            let enters = entry.state().counts.get(Count::Dynamic) as usize;
            let (holds_results, kernels) = {
                let notes = notes.lock();
                (notes.holds_results, notes.kernels)
            };
            let (severity, detail) = if holds_results {
                (
                    Severity::Fault,
                    ", with results that were never downloaded".into(),
                )
            } else if grows {
                (
                    Severity::Fault,
                    format!(", as are {} from that line", entries.len() - 1),
                )
            } else if enters >= IDLE_REPEATS || enters >= REPEATS && kernels >= enters as u64 {
                (
                    Severity::Fault,
                    format!(", after {enters} more enters than exits"),
                )
            } else {
                (Severity::Warning, String::new())
            };
            report_as(severity, Kind::Leak, site, || {
                format!(
                    "{}, is still mapped at exit{detail}\n  \
                     try: undo that mapping when the data is no longer needed",
                    describe_entry(entry)
                )
            });
        }
    }
}
