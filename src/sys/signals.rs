//! The calling thread's mask of signals.

use std::ffi::c_int;
use std::mem::MaybeUninit;

pub fn set_of(signals: impl IntoIterator<Item = c_int>) -> libc::sigset_t {
    let mut set = MaybeUninit::zeroed();
    // SAFETY: sigemptyset fills the set, and sigaddset refuses a number that is no signal.
    unsafe {
        libc::sigemptyset(set.as_mut_ptr());
        for signal in signals {
            libc::sigaddset(set.as_mut_ptr(), signal);
        }
        set.assume_init()
    }
}

/// A thread that `work` starts keeps them blocked.
pub fn with_blocked<R>(signals: &libc::sigset_t, work: impl FnOnce() -> R) -> R {
    let mut former = set_of([]);
    // SAFETY: both sets are valid.
    unsafe { libc::pthread_sigmask(libc::SIG_BLOCK, signals, &mut former) };
    let result = work();
    // SAFETY: as above.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &former, std::ptr::null_mut()) };
    result
}

/// A write to a pipe with no reader, or past `ulimit -f`, only fails, and does not end the program.
pub fn without_write_signals<T>(write: impl FnOnce() -> T) -> T {
    let signals = set_of([libc::SIGPIPE, libc::SIGXFSZ]);
    with_blocked(&signals, || {
        let outcome = write();
        // Also after a success: a reader that leaves in the middle of a write cuts it short.
        // SAFETY: the set is valid, and a time of zero only takes what is pending.
        unsafe { libc::sigtimedwait(&signals, std::ptr::null_mut(), &std::mem::zeroed()) };
        outcome
    })
}
