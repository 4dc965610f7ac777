//! Lets `--check=strict` see the CPU device's memory, copies and waits.

use std::sync::OnceLock;

use copresent_table::Range;
use copresent_table::section::StridedCopy;

use crate::device::backend::{ALIGNMENT, Direction, HostWork, Stream};

pub trait Observer: Sync {
    /// Memory that no kernel may use, until it is `opened`.
    fn reserved(&self, memory: Range);
    fn opened(&self, memory: Range);
    /// Returns what to do once the copy has run.
    fn copying(&self, block: &StridedCopy, direction: Direction) -> HostWork;
    /// The same for bytes of our own, such as pointers.
    fn writing(&self, memory: Range) -> HostWork;
    /// On the thread that runs a kernel of GCC's, just before and after it.
    fn runs_kernel(&self, is_starting: bool);
    /// A queue, or the host for `None`, has waited for the work that was on `stream`.
    fn awaited(&self, waiter: Option<Stream>, stream: Stream);
}

static OBSERVER: OnceLock<&'static dyn Observer> = OnceLock::new();

/// Before the first allocation.
#[cfg(target_arch = "x86_64")]
pub fn observe_cpu(observer: &'static dyn Observer) {
    OBSERVER.get_or_init(|| observer);
}

#[inline]
pub fn observer() -> Option<&'static dyn Observer> {
    OBSERVER.get().copied()
}

/// The unused bytes on either side of a block. A wrong index is often wrong by a row, or by the
/// start of a section.
pub fn margin(bytes: usize) -> usize {
    observer().map_or(0, |_| {
        bytes.clamp(4 << 10, 256 << 10).next_multiple_of(ALIGNMENT)
    })
}

pub extern "C" fn tell_of_kernel(is_starting: bool) {
    observer().inspect(|observer| observer.runs_kernel(is_starting));
}

pub extern "C" fn tell_of_wait(waiter: usize, stream: usize) {
    let waiter = (waiter != 0).then_some(Stream(waiter));
    observer().inspect(|observer| observer.awaited(waiter, Stream(stream)));
}
