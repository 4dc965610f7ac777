//! Ending the process while queues are at work.
//!
//! libgomp's exit handler takes the locks that a thread holds while it waits for a queue. The queue
//! may never finish: its own work may have called `exit`, as a kernel with a Fortran STOP does, or
//! may need the thread that has. So waiting threads must let go of the locks, without running on as
//! if the work were done.

use std::sync::Once;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use crate::queue;

/// How long a wait inside libgomp may hold up another thread's exit.
pub const GRACE: Duration = Duration::from_secs(1);

/// The thread that called `exit` first, or zero.
static EXITING_THREAD: AtomicUsize = AtomicUsize::new(0);
static BEGAN_ON_A_QUEUE: AtomicBool = AtomicBool::new(false);

/// Call once libgomp has registered its exit handler, so that ours runs first.
pub fn watch() {
    static REGISTERED: Once = Once::new();
    REGISTERED.call_once(|| {
        // SAFETY: the library is never unloaded.
        unsafe { libc::atexit(note_exit) };
    });
}

extern "C" fn note_exit() {
    begin(false);
}

pub fn note_exit_from_queue() {
    begin(true);
}

fn begin(is_on_a_queue: bool) {
    let _ = EXITING_THREAD.compare_exchange(0, this_thread(), Ordering::SeqCst, Ordering::SeqCst);
    BEGAN_ON_A_QUEUE.fetch_or(is_on_a_queue, Ordering::SeqCst);
    queue::wake_waiters();
}

pub fn has_begun() -> bool {
    EXITING_THREAD.load(Ordering::SeqCst) != 0
}

pub fn began_on_a_queue() -> bool {
    BEGAN_ON_A_QUEUE.load(Ordering::SeqCst)
}

pub fn began_on_another_thread() -> bool {
    has_begun() && !runs_exit_handlers()
}

fn runs_exit_handlers() -> bool {
    EXITING_THREAD.load(Ordering::SeqCst) == this_thread()
}

/// A wait was cut short, because the process is ending.
pub struct Abandoned;

impl Abandoned {
    /// Holds the thread until the process has ended, unless it is the one that runs the exit
    /// handlers.
    pub fn stop_thread(self) {
        while !runs_exit_handlers() {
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

        if !runs_exit_handlers() {
            // This fails only in a thread that is past its destructors.
            let _ = STOP.try_with(|_| ());
        }
        runs_exit_handlers()
    }
}

fn this_thread() -> usize {
    // SAFETY: pthread_self has no preconditions.
    unsafe { libc::pthread_self() as usize }
}
