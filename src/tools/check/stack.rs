//! Entries that outlive the routine whose local variable they map.

use std::cell::RefCell;
use std::fmt::Display;
use std::mem::ManuallyDrop;
use std::sync::{Arc, Weak};

use copresent_table::Range;

use super::frames::{Frame, Frames, Local};
use super::watch::Watched;
use crate::mapping::{Action, Requester, describe_entry};
use crate::sys::allowance::Allowance;
use crate::sys::copied_code;
use crate::sys::host::is_on_stack;
use crate::tools::findings::{Kind, report};

/// In frames.
static UNWINDING: Allowance = Allowance::new();

thread_local! {
    // With no destructor, since the main thread's are looked at once more at exit.
    static ON_THIS_STACK: RefCell<ManuallyDrop<Frames<Weak<Watched>>>> = const {
        RefCell::new(ManuallyDrop::new(Frames::new()))
    };
}

impl Local for Weak<Watched> {
    fn is_mapped(&self) -> bool {
        self.strong_count() > 0
    }
}

/// Visits the live frames, innermost first, until `visit` returns false.
fn unwind(visit: &mut dyn FnMut(Frame) -> bool) {
    backtrace::trace(|caller| {
        UNWINDING.spend(1);
        copied_code::holds(caller.ip() as usize)
            || visit(Frame {
                top: caller.sp() as usize & !1,
                return_address: caller.ip() as usize,
            })
    });
}

/// The frame to watch for a new entry. Regions and kernels end before their routine does, and the
/// main program's variables last as long as the program.
fn frame_of(by: &Requester, host: Range) -> Option<Frame> {
    let is_scoped = matches!(by.origin.action, Action::Kernel | Action::Region);
    if is_scoped || !is_on_stack(host.start()) || !UNWINDING.earn() {
        return None;
    }
    let (mut owner, mut caller) = (None, None);
    unwind(&mut |frame| {
        owner = caller.replace(frame);
        frame.top <= host.start()
    });
    let caller = caller.filter(|frame| frame.top > host.start())?;
    (!is_main_program(owner?, caller)).then_some(caller)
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

pub fn remember(by: &Requester, watched: &Arc<Watched>) {
    if let Some(frame) = frame_of(by, watched.entry.host) {
        ON_THIS_STACK.with_borrow_mut(|frames| frames.add(frame, Arc::downgrade(watched)));
    }
}

/// At any construct, or at only some of those that are made far down in a recursion.
pub fn glance_for_dead_frames(noticed_by: impl Display) {
    if UNWINDING.earn() {
        look_for_dead_frames(noticed_by);
    }
}

pub fn look_for_dead_frames(noticed_by: impl Display) {
    let dead = ON_THIS_STACK.with_borrow_mut(|frames| frames.take_dead(|visit| unwind(visit)));
    for watched in dead.iter().filter_map(Weak::upgrade) {
        if std::mem::replace(&mut watched.notes.lock().is_gone, true) {
            continue;
        }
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
