//! Calls that lend to a runtime or ask it. We may hold an entry meanwhile, so whatever such a call
//! does through the interposed names or the C API must not reach the table.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};

use crate::sys::error::{Result, fail};

/// How many threads are in such a call. It spares all others a look at their own state.
pub static CALLS: AtomicU32 = AtomicU32::new(0);

thread_local! {
    static CALLEE: Cell<usize> = const { Cell::new(0) };
    static RUNS_HOST_CALLS: Cell<bool> = const { Cell::new(false) };
}

/// Lasts as long as the call.
pub(super) struct Call {
    outer: usize,
}

impl Call {
    /// `callee` is an address in the code that is called.
    pub fn of(callee: usize) -> Self {
        CALLS.fetch_add(1, Ordering::Relaxed);
        let outer = CALLEE.replace(callee);
        Self { outer }
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        CALLEE.set(self.outer);
        CALLS.fetch_sub(1, Ordering::Relaxed);
    }
}

/// An address in the code that this thread is calling, if it is in such a call.
#[inline]
pub fn callee() -> Option<usize> {
    (CALLS.load(Ordering::Relaxed) != 0)
        .then(|| CALLEE.get())
        .filter(|&callee| callee != 0)
}

#[inline]
pub fn refuse_in_callback() -> Result<()> {
    if callee().is_some() {
        fail!(
            Busy,
            "this call cannot be made from a runtime's callback, where it could wait for itself\n  \
             try: use the callback's arguments, or make the call after it has returned"
        );
    }
    refuse_in_host_call()
}

static HAS_HOST_CALLS: AtomicBool = AtomicBool::new(false);

/// From now on this thread runs the functions that kernels wait for.
pub fn begin_host_calls() {
    HAS_HOST_CALLS.store(true, Ordering::Relaxed);
    RUNS_HOST_CALLS.set(true);
}

pub fn end_host_calls() {
    RUNS_HOST_CALLS.set(false);
}

#[inline]
pub fn refuse_in_host_call() -> Result<()> {
    if HAS_HOST_CALLS.load(Ordering::Relaxed) && RUNS_HOST_CALLS.get() {
        fail!(
            Busy,
            "a host function cannot use the device, where it could wait for the kernel that called \
             it\n  try: pass the data in the call's buffers"
        );
    }
    Ok(())
}
