//! Large copies of ordinary host memory, staged through pinned buffers on several threads.
//!
//! The driver stages such copies on one thread, whose `memcpy` is several times slower than the
//! link.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::{Mutex, RwLock};
use rayon_core::{ThreadPool, ThreadPoolBuilder};

use super::context::Context;
use super::copy;
use super::driver::{cu, cu_get};
use crate::device::backend::{Direction, Stream};
use crate::device::cpu::copy_in_host_memory;
use crate::sys::error::{Error, Result};
use crate::sys::settings::settings;
use copresent_table::section::{Pieces, StridedCopy};

/// Below this, waking threads costs more than it saves.
pub const MIN_BYTES: usize = 4 << 20;
const MIN_PIECE_BYTES: usize = 256 << 10;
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

/// Calls no driver, so a host function may use it. The two sides must not overlap.
pub fn copy_with_helpers(destination: usize, source: usize, bytes: usize) {
    let piece = |offset: usize, bytes: usize| {
        let block = StridedCopy::contiguous(destination + offset, source + offset, bytes);
        drop(copy_in_host_memory(&block));
    };
    // A synchronous copy may have the helpers, and keep them until this stream has gone on.
    let helpers = (bytes >= MIN_BYTES).then(|| HELPERS.as_ref()).flatten();
    let Some((helpers, _only)) = helpers.and_then(|it| Some((it, HELPING.try_write()?))) else {
        return piece(0, bytes);
    };
    let step = (bytes / helpers.current_num_threads()).next_multiple_of(4096);
    helpers.in_place_scope(|scope| {
        for offset in (0..bytes).step_by(step) {
            scope.spawn(move |_| piece(offset, step.min(bytes - offset)));
        }
    });
}

static HELPING: RwLock<()> = RwLock::new(());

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

/// A copy that threads take pieces of.
struct Job<'a> {
    context: &'a Context,
    pieces: Pieces<'a>,
    next_piece: AtomicUsize,
}

#[derive(Default)]
pub struct Staging {
    channels: Mutex<Vec<Channel>>,
}

impl Staging {
    /// Copies a block and waits for it. `None` leaves the copy to the driver: there is
    /// one core, no pinned memory, or another thread's copy has the link busy already.
    pub fn copy(
        &self,
        context: &Context,
        block: &StridedCopy,
        direction: Direction,
    ) -> Option<Result<()>> {
        let helpers = HELPERS.as_ref()?;
        let mut channels = self.channels.try_lock()?;
        let _helping = HELPING.read();
        let bytes = block.shape.bytes();
        let threads = (helpers.current_num_threads() + 1).min(bytes / (2 * MIN_PIECE_BYTES));
        while channels.len() < threads {
            channels.push(Channel::new(context).ok()?);
        }
        let piece_bytes = (bytes / (4 * threads))
            .next_multiple_of(4096)
            .clamp(MIN_PIECE_BYTES, BUFFER_BYTES);
        let job = Job {
            context,
            pieces: Pieces::new(block, piece_bytes),
            next_piece: AtomicUsize::new(0),
        };
        let outcome = Mutex::new(Ok(()));
        let work = |channel| {
            if let Err(failure) = job.work(channel, direction) {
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
        // SAFETY: as above; nothing else knows of the memory.
        let give_back = |_: &Error| drop(unsafe { cu!(context.driver, cuMemFreeHost(pinned)) });
        let buffer = |address| {
            let event = context.create_event().inspect_err(give_back);
            event.map(|event| Buffer { address, event })
        };
        Ok(Self {
            buffers: [buffer(pinned)?, buffer(pinned + BUFFER_BYTES)?],
            stream: context.create_stream().inspect_err(give_back)?,
        })
    }
}

impl Job<'_> {
    fn work(&self, channel: &Channel, direction: Direction) -> Result<()> {
        let _entered = self.context.enter()?;
        let take_piece = || {
            self.pieces
                .get(self.next_piece.fetch_add(1, Ordering::Relaxed))
        };
        let mut arriving = None;
        for (buffer, piece) in channel
            .buffers
            .iter()
            .cycle()
            .zip(std::iter::from_fn(take_piece))
        {
            let [pack, unpack] = piece.through(buffer.address);
            if direction == Direction::ToDevice {
                self.host_step(buffer, &pack)?;
                self.device_step(channel, buffer, &unpack, direction)?;
            } else {
                self.device_step(channel, buffer, &pack, direction)?;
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

    fn host_step(&self, buffer: &Buffer, step: &StridedCopy) -> Result<()> {
        self.wait_for(buffer)?;
        copy_in_host_memory(step)
    }

    fn device_step(
        &self,
        channel: &Channel,
        buffer: &Buffer,
        step: &StridedCopy,
        direction: Direction,
    ) -> Result<()> {
        let driver = self.context.driver;
        copy::enqueue(driver, step, direction, channel.stream)?;
        // SAFETY: the event and the stream are live.
        unsafe { cu!(driver, cuEventRecord(buffer.event, channel.stream.0)) }
    }
}
