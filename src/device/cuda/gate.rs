//! Holds a stream until the host says so, through a counter in pinned memory.
//!
//! A host function that blocks would do too, but it would stall the driver's one callback thread.

use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};

use cudarc::driver::sys::{
    CU_MEMHOSTALLOC_DEVICEMAP, CU_MEMHOSTALLOC_PORTABLE, CUstreamWaitValue_flags,
};
use parking_lot::Mutex;

use super::context::Context;
use super::driver::{cu, cu_get};
use crate::device::backend::Stream;
use crate::sys::error::Result;

const COUNTERS_PER_PAGE: usize = 1024;

/// Counters only grow, so one can be reused while a stream has yet to see its last opening.
static IDLE: Mutex<Vec<&'static AtomicU32>> = Mutex::new(Vec::new());

static CLOSED: AtomicUsize = AtomicUsize::new(0);

pub fn any_closed() -> bool {
    CLOSED.load(Ordering::SeqCst) != 0
}

/// Opens when dropped.
pub struct Gate(&'static AtomicU32);

impl Gate {
    pub fn close(context: &Context, stream: Stream) -> Result<Self> {
        let idle = IDLE.lock().pop();
        let gate = Self(idle.map_or_else(|| new_counters(context), Ok)?);
        CLOSED.fetch_add(1, Ordering::SeqCst);
        // Unpinning waits for the device, so it could not be done while this is closed.
        super::pins::unpin_all();
        let open = gate.0.load(Ordering::Relaxed).wrapping_add(1);
        let at_least = CUstreamWaitValue_flags::CU_STREAM_WAIT_VALUE_GEQ as u32;
        // SAFETY: the stream is live; the counter is pinned, at the same address on the device.
        unsafe {
            cu!(
                context.driver,
                cuStreamWaitValue32_v2(stream.native(), gate.0.as_ptr() as usize, open, at_least)
            )
        }?;
        Ok(gate)
    }
}

impl Drop for Gate {
    fn drop(&mut self) {
        self.0.fetch_add(1, Ordering::SeqCst);
        CLOSED.fetch_sub(1, Ordering::SeqCst);
        IDLE.lock().push(self.0);
    }
}

/// Returns one, and leaves the rest idle.
fn new_counters(context: &Context) -> Result<&'static AtomicU32> {
    let bytes = size_of::<[AtomicU32; COUNTERS_PER_PAGE]>();
    let flags = CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP;
    // SAFETY: the page is large and aligned enough, zeroed before use, and never freed.
    let counters: &[AtomicU32] = unsafe {
        let page = cu_get!(context.driver, cuMemHostAlloc(bytes, flags))? as *mut AtomicU32;
        page.write_bytes(0, COUNTERS_PER_PAGE);
        std::slice::from_raw_parts(page, COUNTERS_PER_PAGE)
    };
    IDLE.lock().extend(&counters[1..]);
    Ok(&counters[0])
}
