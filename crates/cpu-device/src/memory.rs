//! The device memory that libgomp allocates.

use std::collections::{BTreeSet, VecDeque};
use std::ffi::c_void;

use copresent_setup::PerProcess;
use parking_lot::Mutex;

/// What CUDA guarantees.
const ALIGNMENT: usize = 256;

static LEDGER: PerProcess<Mutex<Ledger>> = PerProcess::new();

/// The work of all queues, numbered in the order of its submission.
#[derive(Default)]
struct Ledger {
    submitted: u64,
    unfinished: BTreeSet<u64>,
    /// Freed blocks, oldest first, each with the number of the last work that may use it.
    retired: VecDeque<(u64, usize)>,
}

/// Keeps the blocks that are freed from now on, until it is dropped. Each queued work has one.
pub struct Lease(u64);

impl Lease {
    pub fn begin() -> Self {
        let mut ledger = LEDGER.get().lock();
        ledger.submitted += 1;
        let number = ledger.submitted;
        ledger.unfinished.insert(number);
        Self(number)
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let mut ledger = LEDGER.get().lock();
        ledger.unfinished.remove(&self.0);
        let oldest = ledger.unfinished.first().copied().unwrap_or(u64::MAX);
        let unused = (ledger.retired).partition_point(|&(last_use, _)| last_use < oldest);
        let blocks: Vec<_> = ledger.retired.drain(..unused).collect();
        drop(ledger);
        for (_, address) in blocks {
            // SAFETY: the block was given up, and the work that might use it has ended.
            unsafe { libc::free(address as *mut c_void) };
        }
    }
}

/// Null when memory is exhausted.
pub fn allocate(bytes: usize) -> *mut c_void {
    let mut block = std::ptr::null_mut();
    // SAFETY: the alignment is a power of two. A failure leaves `block` null.
    unsafe { libc::posix_memalign(&mut block, ALIGNMENT, bytes.max(1)) };
    block
}

/// A data region may end while its kernels are still queued. CUDA's free waits for them; here the
/// block does, so that a missing wait in the program stays visible.
///
/// # Safety
/// `block` must come from [`allocate`], and only work that is already queued may still use it.
pub unsafe fn free(block: *mut c_void) {
    let mut ledger = LEDGER.get().lock();
    if let Some(&last_use) = ledger.unfinished.last() {
        return ledger.retired.push_back((last_use, block as usize));
    }
    drop(ledger);
    // SAFETY: the caller gives the block up, and no queued work is left to use it.
    unsafe { libc::free(block) };
}

/// The machine's memory: `pages` is `_SC_PHYS_PAGES` or `_SC_AVPHYS_PAGES`.
pub fn machine_bytes(pages: libc::c_int) -> usize {
    // SAFETY: sysconf has no preconditions.
    let read = |name| unsafe { libc::sysconf(name) }.max(0) as usize;
    read(pages).saturating_mul(read(libc::_SC_PAGESIZE))
}
