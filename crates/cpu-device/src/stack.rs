//! Thread stacks, whose contents may be gone by the time queued work runs.

use std::sync::Arc;

use copresent_setup::{forks, is_on_stack};
use parking_lot::Mutex;

/// Kernels keep their private arrays on the stack, so a queue gets what the main thread may use,
/// within limits. Only touched pages cost memory.
pub fn size_for_kernels() -> usize {
    const LEAST: usize = 64 << 20;
    const MOST: usize = 1 << 30;
    let mut limit = libc::rlimit {
        rlim_cur: 0,
        rlim_max: 0,
    };
    // SAFETY: `limit` is valid for writing.
    unsafe { libc::getrlimit(libc::RLIMIT_STACK, &mut limit) };
    usize::try_from(limit.rlim_cur)
        .unwrap_or(MOST)
        .clamp(LEAST, MOST)
}

/// Says whether a thread's frames still exist. They go when it ends, or returns from `main`.
#[derive(Clone)]
pub struct Frames(Arc<Mutex<bool>>);

impl Frames {
    /// Those of the calling thread, if `address` lies in them.
    pub fn holding(address: usize) -> Option<Self> {
        is_on_stack(address).then(|| OWN.try_with(|own| own.frames.clone()).ok())?
    }

    pub fn if_alive(&self, action: impl FnOnce()) {
        let alive = self.0.lock();
        if *alive {
            action();
        }
    }
}

struct OwnFrames {
    frames: Frames,
    /// `forks()` when they were first asked for.
    process: usize,
}

thread_local! {
    static OWN: OwnFrames = OwnFrames {
        frames: Frames(Arc::new(Mutex::new(true))),
        process: forks(),
    };
}

impl Drop for OwnFrames {
    fn drop(&mut self) {
        // In a forked child, a queue of the parent's may hold the lock for ever.
        if self.process == forks() {
            *self.frames.0.lock() = false;
        }
    }
}
