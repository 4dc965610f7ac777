//! Large copies of ordinary host memory, staged through pinned buffers on several threads.
//!
//! The driver stages such copies on one thread, whose `memcpy` is several times slower than the
//! link. The program's own memory is never pinned, so it may be freed at any time.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::Mutex;
use rayon_core::{ThreadPool, ThreadPoolBuilder};

use super::context::Context;
use super::copy::enqueue_row;
use super::driver::{cu, cu_get};
use crate::device::backend::{Route, Stream};
use crate::device::cpu::copy_in_host_memory;
use crate::error::Result;
use crate::section::Block;
use crate::settings::settings;

/// Below this, waking threads costs more than it saves.
pub const MIN_BYTES: usize = 4 << 20;
const MIN_CHUNK_BYTES: usize = 256 << 10;
const BUFFER_BYTES: usize = 2 << 20;
const DEFAULT_MAX_THREADS: usize = 12;

/// The threads besides the caller's. They inherit its CPU affinity, and sleep when idle.
static HELPERS: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let threads = settings()
        .ok()?
        .transfer_threads
        .unwrap_or(cores.min(DEFAULT_MAX_THREADS));
    let builder = ThreadPoolBuilder::new().thread_name(|_| "copresent-copy".into());
    builder
        .num_threads(threads.checked_sub(1).filter(|&helpers| helpers > 0)?)
        .build()
        .ok()
});

struct Buffer {
    address: usize,
    /// Completes when the device has finished with the buffer.
    event: usize,
}

/// One thread's stream and buffers: the device works on one while the host works on the other.
struct Channel {
    stream: Stream,
    buffers: [Buffer; 2],
}

/// A copy that threads take chunks of.
struct Job<'a> {
    context: &'a Context,
    block: &'a Block,
    chunk_bytes: usize,
    next_offset: AtomicUsize,
}

#[derive(Default)]
pub struct Staging {
    channels: Mutex<Vec<Channel>>,
}

impl Staging {
    /// Copies a contiguous block and waits for it. `None` leaves the copy to the driver: there is
    /// one core, no pinned memory, or another thread's copy has the link busy already.
    pub fn copy(&self, context: &Context, block: &Block, route: Route) -> Option<Result<()>> {
        let helpers = HELPERS.as_ref()?;
        let mut channels = self.channels.try_lock()?;
        let bytes = block.shape.bytes();
        let threads = (helpers.current_num_threads() + 1).min(bytes / (2 * MIN_CHUNK_BYTES));
        while channels.len() < threads {
            channels.push(Channel::new(context).ok()?);
        }
        let job = Job {
            context,
            block,
            chunk_bytes: (bytes / (4 * threads))
                .next_multiple_of(4096)
                .clamp(MIN_CHUNK_BYTES, BUFFER_BYTES),
            next_offset: AtomicUsize::new(0),
        };
        let outcome = Mutex::new(Ok(()));
        let work = |channel| {
            if let Err(failure) = job.work(channel, route) {
                *outcome.lock() = Err(failure);
            }
        };
        let (own, others) = channels[..threads].split_first()?;
        helpers.in_place_scope(|scope| {
            for channel in others {
                scope.spawn(|_| work(channel));
            }
            work(own);
        });
        Some(outcome.into_inner())
    }
}

impl Channel {
    fn new(context: &Context) -> Result<Self> {
        // SAFETY: the context is current.
        let pinned = unsafe { cu_get!(context.driver, cuMemHostAlloc(2 * BUFFER_BYTES, 0)) }?;
        let buffer = |address| {
            context
                .create_event()
                .map(|event| Buffer { address, event })
        };
        Ok(Self {
            stream: context.create_stream()?,
            buffers: [buffer(pinned)?, buffer(pinned + BUFFER_BYTES)?],
        })
    }
}

impl Job<'_> {
    /// The offset and size of a chunk that no other thread has.
    fn take_chunk(&self) -> Option<(usize, usize)> {
        let offset = self
            .next_offset
            .fetch_add(self.chunk_bytes, Ordering::Relaxed);
        let left = self
            .block
            .shape
            .bytes()
            .checked_sub(offset)
            .filter(|&left| left > 0)?;
        Some((offset, left.min(self.chunk_bytes)))
    }

    fn work(&self, channel: &Channel, route: Route) -> Result<()> {
        let _entered = self.context.enter()?;
        let chunks = channel
            .buffers
            .iter()
            .cycle()
            .zip(std::iter::from_fn(|| self.take_chunk()));
        let mut arriving = None;
        for (buffer, (offset, bytes)) in chunks {
            let (destination, source) =
                (self.block.destination + offset, self.block.source + offset);
            if route == Route::ToDevice {
                self.host_step(buffer, &Block::contiguous(buffer.address, source, bytes))?;
                self.device_step(channel, buffer, (destination, buffer.address), bytes, route)?;
            } else {
                self.device_step(channel, buffer, (buffer.address, source), bytes, route)?;
                let unpack = Block::contiguous(destination, buffer.address, bytes);
                if let Some((buffer, unpack)) = arriving.replace((buffer, unpack)) {
                    self.host_step(buffer, &unpack)?;
                }
            }
        }
        match arriving {
            Some((buffer, unpack)) => self.host_step(buffer, &unpack),
            None => channel
                .buffers
                .iter()
                .try_for_each(|buffer| self.wait_for(buffer)),
        }
    }

    fn wait_for(&self, buffer: &Buffer) -> Result<()> {
        // SAFETY: the event is live; one that was never recorded counts as complete.
        unsafe { cu!(self.context.driver, cuEventSynchronize(buffer.event)) }
    }

    fn host_step(&self, buffer: &Buffer, copy: &Block) -> Result<()> {
        self.wait_for(buffer)?;
        copy_in_host_memory(copy)
    }

    fn device_step(
        &self,
        channel: &Channel,
        buffer: &Buffer,
        (destination, source): (usize, usize),
        bytes: usize,
        route: Route,
    ) -> Result<()> {
        let driver = self.context.driver;
        enqueue_row(driver, destination, source, bytes, route, channel.stream)?;
        // SAFETY: the event and the stream are live.
        unsafe { cu!(driver, cuEventRecord(buffer.event, channel.stream.0)) }
    }
}
