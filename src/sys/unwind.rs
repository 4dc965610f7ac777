//! This thread's calls, with the registers that a callee must preserve.

use std::ffi::{c_int, c_void};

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
    stack_pointer: usize,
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

/// Innermost first.
pub fn frames(limit: usize) -> Vec<Frame> {
    unsafe extern "C" fn visit(context: *mut c_void, frames: *mut c_void) -> c_int {
        // SAFETY: the context is the unwinder's, which knows where every preserved register is,
        // and the argument is the vector below.
        let (frames, frame) = unsafe {
            let frame = Frame {
                address: _Unwind_GetIP(context).saturating_sub(1),
                top: 0,
                // That of an original whose copy is running is off by one.
                stack_pointer: _Unwind_GetCFA(context) & !1,
                preserved: PRESERVED.map(|number| _Unwind_GetGR(context, number.into())),
            };
            (&mut *frames.cast::<Vec<Frame>>(), frame)
        };
        if let Some(callee) = frames.last_mut() {
            callee.top = frame.stack_pointer;
        }
        frames.push(frame);
        (frames.len() == frames.capacity()).into()
    }
    let mut frames = Vec::<Frame>::with_capacity(limit + 1);
    // SAFETY: `visit` reads its argument as the vector that it is.
    unsafe { _Unwind_Backtrace(visit, (&raw mut frames).cast()) };
    // The top of the last is not known.
    frames.pop();
    frames.retain(|frame| !super::copied_code::holds(frame.address));
    frames
}
