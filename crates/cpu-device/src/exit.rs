//! Ending the process while queues are at work.
//!
//! libgomp's exit handler takes the locks that a thread holds while it waits for a queue. So when
//! queued work itself calls `exit`, as a kernel with a Fortran STOP does, waiting threads must let
//! go of them, without running on as if the work were done.

use std::sync::Once;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

static EXITING: AtomicBool = AtomicBool::new(false);

/// The queue thread that called `exit`, or zero.
static EXITING_WORKER: AtomicUsize = AtomicUsize::new(0);

/// Call once libgomp has registered its exit handler, so that ours runs first.
pub fn watch() {
    extern "C" fn note_exit() {
        EXITING.store(true, Ordering::Relaxed);
    }
    static REGISTERED: Once = Once::new();
    REGISTERED.call_once(|| {
        // SAFETY: the library is never unloaded.
        unsafe { libc::atexit(note_exit) };
    });
}

pub fn has_begun() -> bool {
    EXITING.load(Ordering::Relaxed)
}

pub fn note_exit_from_queue() {
    EXITING_WORKER.store(this_thread(), Ordering::SeqCst);
}

pub fn began_on_a_queue() -> bool {
    EXITING_WORKER.load(Ordering::SeqCst) != 0
}

/// A wait was cut short, because queued work is ending the process.
pub struct Abandoned;

impl Abandoned {
    /// Holds the thread until the process has ended, unless it is the one that runs the exit
    /// handlers.
    pub fn stop_thread(self) {
        while EXITING_WORKER.load(Ordering::SeqCst) != this_thread() {
            // SAFETY: pause has no preconditions.
            unsafe { libc::pause() };
        }
    }

    /// The result to give libgomp. On a failure it unlocks and calls `exit`, which runs
    /// thread-local destructors first; the thread stops in ours, so the first exit status stands.
    pub fn report_to_libgomp(self) -> bool {
        struct StopInExit;
        impl Drop for StopInExit {
            fn drop(&mut self) {
                Abandoned.stop_thread();
            }
        }
        thread_local!(static STOP: StopInExit = const { StopInExit });

        let runs_exit_handlers = EXITING_WORKER.load(Ordering::SeqCst) == this_thread();
        if !runs_exit_handlers {
            // This fails only in a thread that is past its destructors.
            let _ = STOP.try_with(|_| ());
        }
        runs_exit_handlers
    }
}

fn this_thread() -> usize {
    // SAFETY: pthread_self has no preconditions.
    unsafe { libc::pthread_self() as usize }
}
