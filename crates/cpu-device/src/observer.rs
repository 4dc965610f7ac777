//! What `--check=strict` hears of.

use std::sync::OnceLock;

use crate::queue::Stream;

pub struct Observer {
    /// Is given the queue that waits, or null for the host, and the one that is waited for.
    pub wait: extern "C" fn(Stream, Stream),
    /// Is given true before a kernel, and false after it.
    pub kernel: extern "C" fn(bool),
}

pub static OBSERVER: OnceLock<Observer> = OnceLock::new();

pub fn around_kernel(run: impl FnOnce()) {
    OBSERVER.get().inspect(|observer| (observer.kernel)(true));
    run();
    OBSERVER.get().inspect(|observer| (observer.kernel)(false));
}
