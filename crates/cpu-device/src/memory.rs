//! The device memory that libgomp allocates.

use std::collections::VecDeque;
use std::ffi::c_void;

use parking_lot::Mutex;

use crate::queue::Milestone;

/// What CUDA guarantees.
const ALIGNMENT: usize = 256;

/// Freed blocks that queued work may still use, oldest first.
static RETIRED: Mutex<VecDeque<Retired>> = Mutex::new(VecDeque::new());

struct Retired {
    address: usize,
    last_uses: Vec<Milestone>,
}

/// Null when memory is exhausted.
pub fn allocate(bytes: usize) -> *mut c_void {
    free_retired();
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
    let last_uses = Milestone::of_other_queues();
    if last_uses.is_empty() {
        // SAFETY: the caller gives the block up, and no queued work is left to use it.
        unsafe { libc::free(block) };
    } else {
        let address = block as usize;
        RETIRED.lock().push_back(Retired { address, last_uses });
    }
}

pub fn free_retired() {
    let mut retired = RETIRED.lock();
    while let Some(oldest) = retired.front()
        && oldest.last_uses.iter().all(Milestone::is_reached)
    {
        // SAFETY: the block was given up, and the work that might use it has ended.
        unsafe { libc::free(oldest.address as *mut c_void) };
        retired.pop_front();
    }
}

/// The machine's memory: `pages` is `_SC_PHYS_PAGES` or `_SC_AVPHYS_PAGES`.
pub fn machine_bytes(pages: libc::c_int) -> usize {
    // SAFETY: sysconf has no preconditions.
    let read = |name| unsafe { libc::sysconf(name) }.max(0) as usize;
    read(pages).saturating_mul(read(libc::_SC_PAGESIZE))
}
