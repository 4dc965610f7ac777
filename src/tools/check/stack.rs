//! Entries that outlive the routine whose local variable they map.

use std::cell::RefCell;
use std::fmt::Display;
use std::mem::ManuallyDrop;
use std::sync::{Arc, Weak};

use super::findings::{Kind, report};
use super::watch::Watched;
use crate::mapping::Action;
use crate::mapping::{Requester, describe_entry};
use crate::sys::host::is_on_stack;
use copresent_table::Range;

/// A call: where its frame begins, and where it returns to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Frame {
    top: usize,
    return_address: usize,
}

impl Frame {
    /// Unwinding that ends early, in code with no tables for it, proves nothing.
    fn is_dead(self, live: &[Self]) -> bool {
        !live.contains(&self) && live.iter().any(|frame| frame.top >= self.top)
    }
}

thread_local! {
    // With no destructor, since the main thread's are looked at once more at exit.
    static ON_THIS_STACK: RefCell<ManuallyDrop<Vec<Weak<Watched>>>> = const {
        RefCell::new(ManuallyDrop::new(Vec::new()))
    };
}

/// Innermost first.
fn live_frames() -> Vec<Frame> {
    let mut frames = Vec::new();
    backtrace::trace(|caller| {
        frames.push(Frame {
            top: caller.sp() as usize,
            return_address: caller.ip() as usize,
        });
        true
    });
    frames
}

/// The frame to watch for a new entry. Regions and kernels end before their routine does, and the
/// main program's variables last as long as the program.
pub fn frame_of(by: &Requester, host: Range) -> Option<Frame> {
    if matches!(by.origin.action, Action::Kernel | Action::Region) || !is_on_stack(host.start()) {
        return None;
    }
    let frames = live_frames();
    let position = frames.iter().position(|frame| frame.top > host.start())?;
    let owner = frames[position.checked_sub(1)?];
    (!is_main_program(owner, frames[position])).then_some(frames[position])
}

/// The routines at a frame's return address, innermost first, and whether each is in Fortran.
fn routines(frame: Frame) -> Vec<(String, bool)> {
    let mut routines = Vec::new();
    backtrace::resolve(frame.return_address as *mut _, |routine| {
        let extension = routine
            .filename()
            .and_then(|file| file.extension()?.to_str());
        let is_fortran = extension.is_some_and(|extension| extension.starts_with(['f', 'F']));
        routines.extend(routine.name().map(|name| (name.to_string(), is_fortran)));
    });
    routines
}

/// In debug information a Fortran program has its own name, but a generated `main` calls it.
fn is_main_program(routine: Frame, caller: Frame) -> bool {
    let is_main = |(name, _): &(String, bool)| ["main", "MAIN__", "_QQmain"].contains(&&**name);
    routines(routine).last().is_some_and(is_main)
        || routines(caller)
            .first()
            .is_some_and(|(name, is_fortran)| name == "main" && *is_fortran)
}

pub fn remember(watched: &Arc<Watched>) {
    ON_THIS_STACK.with_borrow_mut(|entries| entries.push(Arc::downgrade(watched)));
}

pub fn look_for_dead_frames(noticed_by: impl Display) {
    let entries: Vec<_> = ON_THIS_STACK.with_borrow_mut(|entries| {
        entries.retain(|watched| {
            watched
                .upgrade()
                .is_some_and(|watched| !watched.notes.lock().is_gone)
        });
        entries.iter().filter_map(Weak::upgrade).collect()
    });
    if entries.is_empty() {
        return;
    }
    let frames = live_frames();
    for watched in entries {
        let mut notes = watched.notes.lock();
        if notes.frame.is_none_or(|frame| !frame.is_dead(&frames)) {
            continue;
        }
        notes.is_gone = true;
        drop(notes);
        report(Kind::Stack, watched.entry.origin().site, || {
            format!(
                "{}, lies in a dead stack frame: its routine has returned\n  \
                 noticed by {noticed_by}\n  \
                 try: unmap a local variable before its routine returns, or use a data region",
                describe_entry(&watched.entry)
            )
        });
    }
}
