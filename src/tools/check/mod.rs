//! `copresent run --check`: finds mapping faults as they happen. `docs/troubleshooting.md` has
//! each kind.

mod agreement;
mod contents;
mod findings;
mod pointers;
mod stack;
mod watch;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

pub use agreement::{before_withdrawal, verify};
pub use contents::copied;
pub use findings::{Finding, findings};
use findings::{Kind, report};

use crate::mapping::tool::is_checking;
use crate::mapping::{Entry, MapList, Mapped, Requester, describe_entry, opened_tables};
use crate::sys::error::{Error, Status};
use crate::sys::site::Site;
use copresent_table::{Count, Owner};

/// After a fatal error, entries are left because the program did not get to remove them.
static ENDED_BY_ERROR: AtomicBool = AtomicBool::new(false);

pub fn created(by: &Requester, entry: &Arc<Entry>) {
    if entry.owner != Owner::Image {
        stack::look_for_dead_frames(by.origin);
        watch::add(entry, stack::frame_of(by, entry.host));
    }
}

pub fn removed(by: &Requester, entry: &Arc<Entry>) {
    stack::look_for_dead_frames(by.origin);
    if let Some(watched) = watch::remove(entry) {
        contents::look_for_dropped_results(by, entry, &watched);
    }
}

pub fn used(by: &Requester) {
    stack::look_for_dead_frames(by.origin);
}

/// Finishes a kernel's checks when it is dropped.
pub type Kernel = pointers::Suspects;

pub fn kernel(by: &Requester, list: &MapList, mapped: &Mapped) -> Kernel {
    contents::look_for_stale_copies(by, list, mapped);
    pointers::look_for_host_pointers(by, mapped)
}

/// The error that a call returns.
pub fn refused(error: &Error) {
    if is_checking() && error.status == Status::Partial {
        stack::look_for_dead_frames("the next construct");
        report(Kind::Partial, error.site, || error.to_string());
    }
}

/// An array that had to be present is not.
pub fn absent(error: &Error) {
    if is_checking() && error.status == Status::Absent {
        report(Kind::Absent, error.site, || error.to_string());
    }
}

pub fn moved(site: Site, error: &Error) {
    if is_checking() {
        report(Kind::Moved, site, || error.to_string());
    }
}

/// The error with which a directive ends the process.
pub fn fatal(error: &Error) {
    ENDED_BY_ERROR.store(true, Ordering::Relaxed);
    refused(error);
    absent(error);
}

/// Reports what is left at exit, and the tally. Returns whether there was any fault.
pub fn finish() -> bool {
    if !ENDED_BY_ERROR.load(Ordering::Relaxed) {
        stack::look_for_dead_frames("the end of the program");
        for entry in opened_tables().iter().flat_map(|env| env.table.entries()) {
            let counts = entry.state().counts;
            // A program may stop inside a region, and a carrier goes with its target.
            let is_left = [Count::Dynamic, Count::Share, Count::Hold]
                .iter()
                .any(|&count| counts.get(count) != 0);
            let is_left = is_left && entry.owner != Owner::Image || entry.owner == Owner::Caller;
            let is_reported =
                watch::get(&entry).is_some_and(|watched| watched.notes.lock().is_gone);
            if is_left && !is_reported {
                report(Kind::Leak, entry.origin().site, || {
                    format!(
                        "{}, is still mapped at exit\n  \
                         try: undo that mapping when the data is no longer needed",
                        describe_entry(&entry)
                    )
                });
            }
        }
    }
    let has_faults = findings::print_tally(!opened_tables().is_empty());
    contents::admit_skipped_reads();
    has_faults
}
