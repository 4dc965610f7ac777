//! `copresent run --check`: finds mapping faults as they happen. `docs/troubleshooting.md` has
//! each kind.

mod agreement;
mod allowance;
mod contents;
mod findings;
mod frames;
mod pointers;
mod repointed;
mod stack;
mod watch;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use copresent_setup::Settings;
use copresent_table::{Count, Owner};

pub use agreement::verify;
use findings::{Kind, report};

use crate::mapping::tool::{self, Ending, Kinds, Refusal, Scope, Tool, ToolEvent, Verdict};
use crate::mapping::{Entry, Requester, describe_entry, opened_tables};
use crate::sys::error::{Error, Status};
use crate::sys::settings::settings;

/// After a fatal error, entries are left because the program did not get to remove them.
static ENDED_BY_ERROR: AtomicBool = AtomicBool::new(false);

struct Checker;

pub fn tool(settings: &Settings) -> Option<Box<dyn Tool>> {
    settings.check.then(|| Box::new(Checker) as _)
}

fn is_checking() -> bool {
    settings().is_ok_and(|settings| settings.check)
}

impl Tool for Checker {
    fn wants(&self) -> Kinds {
        let entries = Kinds::CREATED | Kinds::WITHDRAWING | Kinds::REMOVED | Kinds::USED;
        entries | Kinds::COPIED | Kinds::KERNEL | Kinds::REFUSED | Kinds::HOST_FREED
    }

    fn on(&self, event: &ToolEvent) -> Option<Box<dyn Scope>> {
        match *event {
            ToolEvent::Created(by, entry) => created(by, entry),
            ToolEvent::Withdrawing(env, entry) => agreement::before_withdrawal(env, entry),
            ToolEvent::Removed(by, entry) => removed(by, entry),
            ToolEvent::Used(by, ..) => stack::glance_for_dead_frames(by.origin),
            ToolEvent::Copied(by, entry, range, direction) => {
                contents::copied(by, entry, range, direction)
            }
            ToolEvent::Kernel(by, list, mapped) => {
                let reached = pointers::follow(by, mapped);
                contents::look_for_stale_copies(by, list, mapped);
                return Some(Box::new(pointers::look_for_host_pointers(by, reached)));
            }
            ToolEvent::Refused(error, refusal) => refused(error, refusal),
            ToolEvent::HostFreed {
                range,
                caller,
                is_realloc,
            } => watch::host_freed(range, caller, is_realloc),
            _ => {}
        }
        None
    }

    fn finish(&self, ending: Ending) -> Verdict {
        let has_faults = finish(ending);
        findings::findings().iter().for_each(tool::finding);
        if has_faults {
            Verdict::Fail
        } else {
            Verdict::Pass
        }
    }
}

impl Scope for pointers::Suspects {}

fn created(by: &Requester, entry: &Arc<Entry>) {
    if entry.owner != Owner::Image {
        stack::glance_for_dead_frames(by.origin);
        stack::remember(by, &watch::add(entry));
        pointers::allow_for_new_entry();
    }
}

fn removed(by: &Requester, entry: &Arc<Entry>) {
    stack::glance_for_dead_frames(by.origin);
    if let Some(watched) = watch::remove(entry) {
        contents::look_for_dropped_results(by, entry, &watched);
    }
}

fn refused(error: &Error, refusal: Refusal) {
    if refusal == Refusal::Fatal {
        ENDED_BY_ERROR.store(true, Ordering::Relaxed);
    }
    let kind = match (error.status, refusal) {
        (Status::Partial, Refusal::Returned | Refusal::Fatal) => {
            stack::look_for_dead_frames("the next construct");
            Kind::Partial
        }
        (Status::Absent, Refusal::Assertion | Refusal::Fatal) => Kind::Absent,
        (Status::Fault, Refusal::Assertion) => Kind::Moved,
        _ => return,
    };
    report(kind, error.site, || error.to_string());
}

/// Reports what is left at exit, and the tally. Returns whether there was any fault.
fn finish(ending: Ending) -> bool {
    if ending == Ending::Exit && !ENDED_BY_ERROR.load(Ordering::Relaxed) {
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
