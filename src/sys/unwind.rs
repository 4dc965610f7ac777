//! This thread's calls, with the registers that a callee must preserve.

use std::ffi::{c_int, c_void};

use super::copied_code;

/// By their numbers in DWARF.
#[cfg(target_arch = "x86_64")]
const PRESERVED: [u16; 6] = [3, 6, 12, 13, 14, 15];
#[cfg(target_arch = "x86_64")]
const STACK_POINTER: u16 = 7;
#[cfg(target_arch = "aarch64")]
const PRESERVED: [u16; 11] = [19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29];
#[cfg(target_arch = "aarch64")]
const STACK_POINTER: u16 = 31;

#[derive(Clone)]
pub struct Frame {
    /// In the call instruction.
    pub address: usize,
    /// The stack pointer of its caller.
    pub top: usize,
    pub stack_pointer: usize,
    preserved: [usize; PRESERVED.len()],
}

impl Frame {
    pub fn register(&self, number: u16) -> Option<usize> {
        let position = PRESERVED.iter().position(|&known| known == number);
        (position.map(|position| self.preserved[position]))
            .or((number == STACK_POINTER).then_some(self.stack_pointer))
    }
}

type Visit = unsafe extern "C" fn(*mut c_void, *mut c_void) -> c_int;

// The `backtrace` crate gives no registers.
unsafe extern "C" {
    fn _Unwind_Backtrace(visit: Visit, argument: *mut c_void) -> c_int;
    fn _Unwind_GetIP(context: *mut c_void) -> usize;
    fn _Unwind_GetCFA(context: *mut c_void) -> usize;
    fn _Unwind_GetGR(context: *mut c_void, register: c_int) -> usize;
}

/// Visits the frames outwards, until `visit` returns false. Their tops are not filled in.
fn walk(mut visit: &mut dyn FnMut(Frame) -> bool) {
    unsafe extern "C" fn step(context: *mut c_void, visit: *mut c_void) -> c_int {
        // SAFETY: the context is the unwinder's, which knows where every preserved register is,
        // and the argument is the closure below.
        let (visit, frame) = unsafe {
            let frame = Frame {
                address: _Unwind_GetIP(context).saturating_sub(1),
                top: 0,
                // That of an original whose copy is running is off by one.
                stack_pointer: _Unwind_GetCFA(context) & !1,
                preserved: PRESERVED.map(|number| _Unwind_GetGR(context, number.into())),
            };
            (&mut *visit.cast::<&mut dyn FnMut(Frame) -> bool>(), frame)
        };
        (!copied_code::holds(frame.address) && !visit(frame)).into()
    }
    // SAFETY: `step` reads its argument as the closure that it is.
    unsafe { _Unwind_Backtrace(step, (&raw mut visit).cast()) };
}

/// Innermost first.
pub fn frames(limit: usize) -> Vec<Frame> {
    let mut frames = Vec::<Frame>::new();
    walk(&mut |frame| {
        if let Some(callee) = frames.last_mut() {
            callee.top = frame.stack_pointer;
        }
        frames.push(frame);
        frames.len() <= limit
    });
    // The top of the last is not known.
    frames.pop();
    frames
}

#[cfg(target_arch = "x86_64")]
pub fn innermost(is_wanted: impl Fn(&Frame) -> bool) -> Option<Frame> {
    let mut found = None;
    walk(&mut |frame| {
        found = Some(frame).filter(&is_wanted);
        found.is_none()
    });
    found
}
