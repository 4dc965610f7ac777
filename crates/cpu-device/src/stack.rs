//! Thread stacks, whose contents may be gone by the time queued work runs.

use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::Arc;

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
        let innermost = 0u8;
        let in_use_from = (&raw const innermost).addr();
        let found = STACK.try_with(|stack| {
            // With no stack limit, the bounds include unused addresses that the heap may take.
            let holds = stack.bounds.contains(&in_use_from)
                && (in_use_from..stack.bounds.end).contains(&address);
            holds.then(|| stack.frames.clone())
        });
        found.ok().flatten()
    }

    pub fn if_alive(&self, action: impl FnOnce()) {
        let alive = self.0.lock();
        if *alive {
            action();
        }
    }
}

struct Stack {
    bounds: Range<usize>,
    frames: Frames,
}

thread_local! {
    static STACK: Stack = Stack {
        bounds: bounds().unwrap_or_default(),
        frames: Frames(Arc::new(Mutex::new(true))),
    };
}

impl Drop for Stack {
    fn drop(&mut self) {
        *self.frames.0.lock() = false;
    }
}

fn bounds() -> Option<Range<usize>> {
    let mut attributes = MaybeUninit::uninit();
    let mut start = std::ptr::null_mut();
    let mut size = 0;
    // SAFETY: the attributes are only used once the first call has filled them in.
    unsafe {
        if libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) != 0 {
            return None;
        }
        libc::pthread_attr_getstack(attributes.as_ptr(), &mut start, &mut size);
        libc::pthread_attr_destroy(attributes.as_mut_ptr());
    }
    Some(start.addr()..start.addr() + size)
}
