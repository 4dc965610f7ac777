//! Keeps freed device memory for reuse, and away from reuse while work is pending on it.
//!
//! Each block is a whole driver allocation, so GPU-aware MPI and CUDA's tools see what they expect.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::backend::{ALIGNMENT, Backend, Stream};
use super::work::Pending;
use crate::sys::error::{Result, Status, error};
use copresent_table::Range;

const MAX_IDLE_BLOCKS: usize = 4096;
const MAX_SIZE_STEP: usize = 2 << 20;
/// The default limit is this part of the device, and so is the free memory under which the device
/// counts as short.
const DEVICE_SHARE: usize = 8;
const SHORTAGE_CHECK_PERIOD: Duration = Duration::from_millis(10);
/// How long an allocation that finds the device full waits for memory under pending work.
const EXHAUSTION_PATIENCE: Duration = Duration::from_secs(5);

/// Eight sizes per doubling, so that near sizes share blocks and little is wasted.
fn block_bytes(bytes: usize) -> usize {
    let step = (1usize << bytes.max(1).ilog2()) / 8;
    bytes.next_multiple_of(step.clamp(ALIGNMENT, MAX_SIZE_STEP))
}

struct Shelves {
    /// By size, then by when the block came back.
    idle: BTreeMap<(usize, u64), Range>,
    idle_bytes: usize,
    returns: u64,
    /// Freed, but still in use by queued work.
    draining: Vec<(Range, Pending)>,
    limit: usize,
    shortage_checked: Instant,
}

impl Shelves {
    fn take_idle(&mut self, bytes: usize) -> Option<Range> {
        let (&newest, _) = self
            .idle
            .range((bytes, 0)..=(bytes, u64::MAX))
            .next_back()?;
        self.idle_bytes -= bytes;
        self.idle.remove(&newest)
    }

    /// Takes out the oldest blocks until the rest are within both bounds.
    fn evict(&mut self, bytes: usize, blocks: usize) -> Vec<Range> {
        let mut keys: Vec<_> = self.idle.keys().copied().collect();
        keys.sort_unstable_by_key(|&(_, returned)| returned);
        let mut evicted = Vec::new();
        for key in keys {
            if self.idle_bytes <= bytes && self.idle.len() <= blocks {
                break;
            }
            self.idle_bytes -= key.0;
            evicted.extend(self.idle.remove(&key));
        }
        evicted
    }
}

pub struct Pool {
    /// The driver is never called under this lock.
    shelves: Mutex<Shelves>,
    device_bytes: usize,
    bytes_in_use: AtomicU64,
    driver_allocations: AtomicU64,
}

pub struct Usage {
    pub bytes_in_use: u64,
    pub bytes_pooled: u64,
    pub driver_allocations: u64,
}

impl Pool {
    pub fn new(device_bytes: usize, limit: Option<usize>) -> Self {
        let shelves = Mutex::new(Shelves {
            idle: BTreeMap::new(),
            idle_bytes: 0,
            returns: 0,
            draining: Vec::new(),
            limit: limit.unwrap_or(device_bytes / DEVICE_SHARE),
            shortage_checked: Instant::now(),
        });
        Self {
            shelves,
            device_bytes,
            bytes_in_use: AtomicU64::new(0),
            driver_allocations: AtomicU64::new(0),
        }
    }

    /// Memory whose first use will be on `stream`, if it is given.
    pub fn allocate(
        &self,
        backend: &dyn Backend,
        bytes: usize,
        stream: Option<Stream>,
    ) -> Result<Range> {
        let block = match bytes <= isize::MAX as usize {
            true => self.find_block(backend, block_bytes(bytes), stream),
            false => Err(error!(NoMemory, "no allocation can be that large")),
        };
        let block = block.map_err(|cause| match cause.status {
            Status::NoMemory => error!(
                NoMemory,
                "device memory is exhausted: {bytes} bytes were asked for, and copresent has {} of \
                 the device's {} in use ({cause})",
                self.bytes_in_use(),
                self.device_bytes
            ),
            _ => cause,
        })?;
        self.bytes_in_use
            .fetch_add(block.len() as u64, Ordering::Relaxed);
        Ok(Range::new(block.start(), bytes)?)
    }

    fn find_block(
        &self,
        backend: &dyn Backend,
        bytes: usize,
        stream: Option<Stream>,
    ) -> Result<Range> {
        let reusable = || {
            let mut shelves = self.shelves.lock();
            shelves.take_idle(bytes).or_else(|| {
                // Work on the same stream ends before the new use begins.
                let position = shelves.draining.iter().position(|(block, pending)| {
                    block.len() == bytes && pending.iter().all(|work| Some(work.stream) == stream)
                })?;
                Some(shelves.draining.swap_remove(position).0)
            })
        };
        let after_collecting = || {
            self.collect(backend);
            reusable()
        };
        if let Some(block) = reusable().or_else(after_collecting) {
            return Ok(block);
        }
        let address = self.retrying(backend, || backend.allocate(bytes))?;
        self.driver_allocations.fetch_add(1, Ordering::Relaxed);
        self.relieve_shortage(backend);
        Ok(Range::new(address, bytes)?)
    }

    /// Allocates, giving back all that the pool has before it accepts that the device is full.
    pub fn retrying(
        &self,
        backend: &dyn Backend,
        allocate: impl Fn() -> Result<usize>,
    ) -> Result<usize> {
        let mut outcome = allocate();
        for patience in [Duration::ZERO, EXHAUSTION_PATIENCE] {
            if outcome
                .as_ref()
                .is_err_and(|failure| failure.status == Status::NoMemory)
            {
                let deadline = Instant::now() + patience;
                let draining = self.shelves.lock().draining.clone();
                for work in draining.iter().flat_map(|(_, pending)| pending.iter()) {
                    work.event
                        .wait_at_most(deadline.saturating_duration_since(Instant::now()));
                }
                self.trim(backend, 0);
                outcome = allocate();
            }
        }
        outcome
    }

    /// Takes back what `allocate` gave.
    pub fn release(&self, backend: &dyn Backend, memory: Range, mut pending: Pending) {
        let block =
            Range::new(memory.start(), block_bytes(memory.len())).expect("it was allocated");
        self.bytes_in_use
            .fetch_sub(block.len() as u64, Ordering::Relaxed);
        pending.drop_completed();
        if pending.is_empty() {
            self.shelve(backend, block);
        } else {
            self.shelves.lock().draining.push((block, pending));
        }
        self.relieve_shortage(backend);
    }

    fn shelve(&self, backend: &dyn Backend, block: Range) {
        let mut shelves = self.shelves.lock();
        let limit = shelves.limit;
        let mut evicted = Vec::new();
        if block.len() > limit {
            evicted.push(block);
        } else {
            shelves.returns += 1;
            let key = (block.len(), shelves.returns);
            shelves.idle.insert(key, block);
            shelves.idle_bytes += block.len();
            if shelves.idle_bytes > limit || shelves.idle.len() > MAX_IDLE_BLOCKS {
                evicted = shelves.evict(limit, MAX_IDLE_BLOCKS / 2);
            }
        }
        drop(shelves);
        give_back(backend, evicted);
    }

    /// Shelves the blocks whose work has ended.
    fn collect(&self, backend: &dyn Backend) {
        let draining = std::mem::take(&mut self.shelves.lock().draining);
        for (block, mut pending) in draining {
            pending.drop_completed();
            if pending.is_empty() {
                self.shelve(backend, block);
            } else {
                self.shelves.lock().draining.push((block, pending));
            }
        }
    }

    /// Other allocators, and other ranks on the device, cannot ask the pool for its memory.
    fn relieve_shortage(&self, backend: &dyn Backend) {
        let mut shelves = self.shelves.lock();
        if shelves.idle.is_empty() || shelves.shortage_checked.elapsed() < SHORTAGE_CHECK_PERIOD {
            return;
        }
        shelves.shortage_checked = Instant::now();
        drop(shelves);
        if backend
            .free_bytes()
            .is_some_and(|free| free < self.device_bytes / DEVICE_SHARE)
        {
            self.trim(backend, 0);
        }
    }

    pub fn trim(&self, backend: &dyn Backend, keep_bytes: usize) {
        self.collect(backend);
        let evicted = self.shelves.lock().evict(keep_bytes, usize::MAX);
        give_back(backend, evicted);
    }

    pub fn set_limit(&self, backend: &dyn Backend, limit: usize) {
        self.shelves.lock().limit = limit;
        self.trim(backend, limit);
    }

    pub fn bytes_in_use(&self) -> u64 {
        self.bytes_in_use.load(Ordering::Relaxed)
    }

    pub fn usage(&self) -> Usage {
        let shelves = self.shelves.lock();
        let draining: usize = shelves.draining.iter().map(|(block, _)| block.len()).sum();
        Usage {
            bytes_in_use: self.bytes_in_use(),
            bytes_pooled: (shelves.idle_bytes + draining) as u64,
            driver_allocations: self.driver_allocations.load(Ordering::Relaxed),
        }
    }
}

fn give_back(backend: &dyn Backend, blocks: Vec<Range>) {
    // Freeing fails only in a context that has failed, which the next real operation reports.
    blocks
        .into_iter()
        .for_each(|block| drop(backend.free(block)));
}
