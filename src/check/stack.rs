//! Entries that outlive the routine whose local variable they map.

use std::cell::RefCell;
use std::fmt::Display;
use std::mem::ManuallyDrop;
use std::sync::{Arc, Weak};

use super::findings::{Kind, report};
use super::watch::Watched;
use crate::ops::{Operation, describe_entry};
use crate::origin::Action;
use crate::range::Range;

/// A call: where its frame begins, and where it returns to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Frame {
    top: usize,
    return_address: usize,
}

thread_local! {
    // With no destructor, since the main thread's are looked at once more at exit.
    static ON_THIS_STACK: RefCell<ManuallyDrop<Vec<Weak<Watched>>>> = const {
        RefCell::new(ManuallyDrop::new(Vec::new()))
    };
    static STACK_END: usize = stack_end();
}

fn stack_end() -> usize {
    let mut attributes = std::mem::MaybeUninit::uninit();
    let (mut start, mut bytes) = (std::ptr::null_mut(), 0);
    // SAFETY: the attributes are read only once they are filled, and then destroyed.
    unsafe {
        if libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) == 0 {
            libc::pthread_attr_getstack(attributes.as_ptr(), &mut start, &mut bytes);
            libc::pthread_attr_destroy(attributes.as_mut_ptr());
        }
    }
    start as usize + bytes
}

/// Whether an address is in a live frame of the calling thread.
pub fn is_on_stack(address: usize) -> bool {
    let here = &raw const address as usize;
    (here..STACK_END.with(|end| *end)).contains(&address)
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
        if notes.frame.is_none_or(|frame| frames.contains(&frame)) {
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
