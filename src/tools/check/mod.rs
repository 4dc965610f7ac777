//! `copresent run --check`: finds mapping faults as they happen. `docs/troubleshooting.md` has
//! each kind.

mod agreement;
mod contents;
mod digests;
mod frames;
mod leaks;
mod pointers;
mod repointed;
mod stack;
mod watch;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use copresent_setup::{Check, Settings};
use copresent_table::Owner;

pub use agreement::verify;

use super::findings::{Kind, report};
use crate::device::Direction;
use crate::mapping::tool::{self, Ending, Kinds, Refusal, Scope, Tool, ToolEvent, Verdict};
use crate::mapping::{Entry, Flags, MapList, Mapped, Requester};
use crate::sys::error::{Error, Status};
use crate::sys::settings::settings;

/// After a fatal error, entries are left because the program did not get to remove them.
static ENDED_BY_ERROR: AtomicBool = AtomicBool::new(false);

struct Checker {
    /// Whether to judge by what is copied. The strict check sees what is read.
    guesses: bool,
}

pub fn tool(settings: &Settings) -> Option<Box<dyn Tool>> {
    let guesses = settings.check != Check::Strict;
    (settings.check != Check::Off).then(|| Box::new(Checker { guesses }) as _)
}

fn is_checking() -> bool {
    settings().is_ok_and(|settings| settings.check != Check::Off)
}

fn may_judge_the_end() -> bool {
    !ENDED_BY_ERROR.load(Ordering::Relaxed) && !tool::is_left_to_parent()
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
            ToolEvent::Removed(by, entry) => removed(by, entry, self.guesses),
            ToolEvent::Used(by, _, mapped) => {
                leaks::used(mapped);
                stack::glance_for_dead_frames(by.origin);
            }
            ToolEvent::Copied(by, entry, range, direction) => {
                if direction == Direction::ToHost {
                    leaks::results_came_back();
                }
                contents::copied(by, entry, range, direction)
            }
            ToolEvent::Kernel(by, list, mapped) => return self.kernel(by, list, mapped),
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
        if ending == Ending::Exit && may_judge_the_end() {
            stack::look_for_dead_frames("the end of the program");
            leaks::report_all();
        }
        digests::admit_skipped_reads();
        Verdict::Pass
    }
}

impl Checker {
    fn kernel(&self, by: &Requester, list: &MapList, mapped: &Mapped) -> Option<Box<dyn Scope>> {
        let reached = pointers::follow(by, list, mapped);
        leaks::kernel_reaches(&reached);
        let mut unmapped =
            (list.clauses.iter().enumerate()).filter(|it| mapped.entry(it.0).is_none());
        if unmapped.any(|(_, clause)| clause.has(Flags::TO_HOST)) {
            leaks::results_came_back();
        }
        self.guesses.then(|| {
            contents::look_for_stale_copies(by, list, mapped);
            pointers::look_for_host_arguments(by, (list, mapped), &reached);
            Box::new(pointers::look_for_host_pointers(by, reached)) as _
        })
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

fn removed(by: &Requester, entry: &Arc<Entry>, guesses: bool) {
    stack::glance_for_dead_frames(by.origin);
    if let Some(watched) = watch::remove(entry).filter(|_| guesses) {
        contents::look_for_lost_writes(by.env, &watched);
        contents::look_for_dropped_results(by, &watched);
        pointers::look_for_unreached_target(&watched);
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
