//! Entries that outlive the routine whose local variable they map.

use std::cell::RefCell;
use std::fmt::Display;
use std::mem::ManuallyDrop;
use std::sync::{Arc, Weak};

use super::findings::{Kind, report};
use super::watch::Watched;
use crate::device::host::is_on_stack;
use crate::ops::{Operation, describe_entry};
use crate::origin::Action;
use crate::range::Range;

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
pub fn frame_of(op: &Operation, host: Range) -> Option<Frame> {
    if matches!(op.origin.action, Action::Kernel | Action::Region) || !is_on_stack(host.start()) {
        return None;
    }
    let frames = live_frames();
    let position = frames.iter().position(|frame| frame.top > host.start())?;
    let mut is_main = false;
    // Of several inlined routines, the last owns the frame.
    backtrace::resolve(
        frames[position.checked_sub(1)?].return_address as *mut _,
        |routine| {
            is_main = routine
                .name()
                .is_some_and(|name| matches!(name.as_str(), Some("main" | "MAIN__" | "_QQmain")));
        },
    );
    (!is_main).then_some(frames[position])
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
                "{}, lies in a dead stack frame: its routine has returned\n  noticed by {noticed_by}\n  \
                 try: unmap a local variable before its routine returns, or use a data region",
                describe_entry(&watched.entry)
            )
        });
    }
}
