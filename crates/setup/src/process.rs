//! State that a forked child must not share with its parent.

use std::marker::PhantomData;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize, Ordering};

/// A number that changes in the child at each `fork` after the first call. Cheaper than `getpid`.
pub fn forks() -> usize {
    static FORKS: AtomicUsize = AtomicUsize::new(0);
    static IS_COUNTING: AtomicBool = AtomicBool::new(false);
    extern "C" fn count() {
        FORKS.fetch_add(1, Ordering::Relaxed);
    }
    // Not a `Once`, which a fork could leave running for ever. Counting twice does no harm.
    if !IS_COUNTING.load(Ordering::Acquire) {
        // SAFETY: the handler only changes an atomic.
        unsafe { libc::pthread_atfork(None, None, Some(count)) };
        IS_COUNTING.store(true, Ordering::Release);
    }
    FORKS.load(Ordering::Relaxed)
}

/// A static that starts afresh in a forked child, where the threads that served the parent's value,
/// or held its locks, do not exist. The parent's value is left as it is.
///
/// Threads that wait should use `std`'s locks, since `parking_lot` keeps its waiters in one table
/// for the whole process.
pub struct PerProcess<T> {
    current: AtomicPtr<(usize, T)>,
    shares: PhantomData<T>,
}

impl<T: Default> PerProcess<T> {
    #[allow(clippy::new_without_default)]
    pub const fn new() -> Self {
        Self {
            current: AtomicPtr::new(std::ptr::null_mut()),
            shares: PhantomData,
        }
    }

    pub fn get(&'static self) -> &'static T {
        let forks = forks();
        loop {
            let seen = self.current.load(Ordering::Acquire);
            // SAFETY: the pointer is null, or to a value that is never freed.
            if let Some((born, value)) = unsafe { seen.as_ref() }
                && *born == forks
            {
                return value;
            }
            let fresh = Box::into_raw(Box::new((forks, T::default())));
            let (success, failure) = (Ordering::Release, Ordering::Relaxed);
            if (self.current.compare_exchange(seen, fresh, success, failure)).is_err() {
                // SAFETY: the box was never shared.
                drop(unsafe { Box::from_raw(fresh) });
            }
        }
    }
}
