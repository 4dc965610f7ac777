//! Keeps freed device memory for reuse, and away from reuse while work is pending on it.
//!
//! A block is a whole driver allocation, so that memory checkers see its bounds. Only in a program
//! that has very many are the small ones packed into slabs.

mod draining;
mod idle;
mod shelves;
mod size;
mod slabs;
#[cfg(test)]
mod tests;

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};

use super::backend::{Backend, Stream};
use super::event::backlog::Place;
use super::work::Pending;
use crate::sys::error::{Error, Result, Status, error};
use copresent_table::Range;
use draining::Uses;
use shelves::Shelves;
use size::Size;
use slabs::SLAB_BYTES;

/// With this many driver allocations, small blocks come from slabs.
const CROWD: u64 = 1024;
/// How many busy streams an allocation asks about before it turns to the driver.
const STREAMS_PER_LOOK: usize = 16;
/// The default limit is this part of the device, and so is the free memory under which the device
/// counts as short.
const DEVICE_SHARE: usize = 8;
const SHORTAGE_CHECK_PERIOD: Duration = Duration::from_millis(10);
/// How long an allocation that finds the device full waits for memory under pending work.
const EXHAUSTION_PATIENCE: Duration = Duration::from_secs(5);

pub struct Pool {
    /// The driver is never called under this lock.
    shelves: Mutex<Shelves>,
    device_bytes: usize,
    driver_allocations: AtomicU64,
    live_allocations: AtomicU64,
}

pub struct Usage {
    pub bytes_in_use: u64,
    pub bytes_pooled: u64,
    pub driver_allocations: u64,
}

impl Pool {
    pub fn new(device_bytes: usize, limit: Option<usize>) -> Self {
        Self {
            shelves: Mutex::new(Shelves::new(limit.unwrap_or(device_bytes / DEVICE_SHARE))),
            device_bytes,
            driver_allocations: AtomicU64::new(0),
            live_allocations: AtomicU64::new(0),
        }
    }

    /// Memory whose first use will be on `stream`, if it is given.
    #[inline]
    pub fn allocate(
        &self,
        backend: &dyn Backend,
        bytes: usize,
        alignment: usize,
        stream: Option<Stream>,
    ) -> Result<Range> {
        let block = match bytes <= isize::MAX as usize {
            true => self.find_block(backend, Size::of(bytes, alignment), stream),
            false => Err(error!(NoMemory, "no allocation can be that large")),
        };
        let block = match block {
            Ok(block) => block,
            Err(cause) => return Err(self.explain(cause, bytes)),
        };
        Ok(Range::new(block.start(), bytes)?)
    }

    #[cold]
    fn explain(&self, cause: Error, bytes: usize) -> Error {
        match cause.status {
            Status::NoMemory => error!(
                NoMemory,
                "device memory is exhausted: {bytes} bytes were asked for, and copresent has {} of \
                 the device's {} in use ({cause})",
                self.bytes_in_use(),
                self.device_bytes
            ),
            _ => cause,
        }
    }

    #[inline(always)]
    fn find_block(
        &self,
        backend: &dyn Backend,
        size: Size,
        stream: Option<Stream>,
    ) -> Result<Range> {
        let mut shelves = self.shelves.lock();
        let mut found = shelves.take_used(size, stream);
        if found.is_none() && shelves.draining.bytes != 0 {
            MutexGuard::unlocked(&mut shelves, || self.collect(backend, STREAMS_PER_LOOK));
            found = shelves.take_used(size, stream);
        }
        if let Some(block) = found.or_else(|| shelves.take_packed(size)) {
            return Ok(shelves.hand_out(block));
        }

        let is_crowded = self.live_allocations.load(Ordering::Relaxed) >= CROWD;
        let packed = size.packed.filter(|_| is_crowded && shelves.limit != 0);
        // Blocks in a slab have no margins.
        let packed = packed.filter(|_| super::cpu::observer::observer().is_none());
        let idle_slab = packed.and_then(|_| shelves.take_idle_slab());
        drop(shelves);
        if let Some(block_bytes) = packed {
            let new_slab = || self.adopt(backend, backend.allocate(SLAB_BYTES)?, SLAB_BYTES);
            match idle_slab.map_or_else(new_slab, Ok) {
                Ok(slab) => {
                    let mut shelves = self.shelves.lock();
                    let block = shelves.cut_up(slab, block_bytes);
                    return Ok(shelves.hand_out(block));
                }
                // There may still be room for the block alone.
                Err(failure) if failure.status == Status::NoMemory => {}
                Err(failure) => return Err(failure),
            }
        }
        let address = self.retrying(backend, || backend.allocate(size.whole))?;
        let block = self.adopt(backend, address, size.whole)?;
        Ok(self.shelves.lock().hand_out(block))
    }

    /// Accounts for a new driver allocation.
    fn adopt(&self, backend: &dyn Backend, address: usize, bytes: usize) -> Result<Range> {
        self.driver_allocations.fetch_add(1, Ordering::Relaxed);
        self.live_allocations.fetch_add(1, Ordering::Relaxed);
        self.relieve_shortage(backend);
        Ok(Range::new(address, bytes)?)
    }

    fn give_back(&self, backend: &dyn Backend, allocations: Vec<Range>) {
        for allocation in allocations {
            self.live_allocations.fetch_sub(1, Ordering::Relaxed);
            // Freeing fails only in a context that has failed, which the next operation reports.
            drop(backend.free(allocation));
        }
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
                let events = self.shelves.lock().draining.events();
                for event in events {
                    event.wait_at_most(deadline.saturating_duration_since(Instant::now()));
                }
                self.trim(backend, 0);
                outcome = allocate();
            }
        }
        outcome
    }

    /// Takes back what `allocate` gave.
    pub fn release(&self, backend: &dyn Backend, memory: Range, pending: Pending) {
        let mut uses = Uses::new();
        for work in pending.iter().filter(|work| work.event.is_pending()) {
            uses.push((work.stream, work.event.clone()));
        }

        let mut shelves = self.shelves.lock();
        let block = shelves.block_of(memory);
        for (stream, event) in shelves.draining.take_inherited(block) {
            let mut on_stream = pending.iter().filter(|work| work.stream == stream);
            let is_followed = on_stream.any(|work| work.event.serial() >= event.serial());
            if !is_followed && event.is_known_pending() {
                uses.push((stream, event));
            }
        }
        let idle_before = shelves.idle.blocks;
        let evicted = shelves.put(block, uses);
        let is_now_idle = shelves.idle.blocks > idle_before;
        shelves.bytes_in_use -= block.len() as u64;
        drop(shelves);
        if !evicted.is_empty() {
            self.give_back(backend, evicted);
        }
        if is_now_idle {
            self.relieve_shortage(backend);
        }
    }

    /// Moves on the blocks whose work has ended. It asks about each stream's blocks up to the first
    /// pending one, and stops after that many streams; the next call goes on from there.
    fn collect(&self, backend: &dyn Backend, mut streams: usize) {
        let start = self.shelves.lock().looked_to;
        for (mut at, end) in [(start, Place::LAST), (Place::FIRST, start)] {
            while let Some((place, is_pending)) = self.collect_next(backend, at, end) {
                at = if is_pending {
                    Place::after(place.stream)
                } else {
                    place
                };
                streams -= usize::from(is_pending);
                if streams == 0 {
                    self.shelves.lock().looked_to = at;
                    return;
                }
            }
        }
    }

    /// The place of the first block between `at` and `end`, and whether it must stay there.
    fn collect_next(&self, backend: &dyn Backend, at: Place, end: Place) -> Option<(Place, bool)> {
        let next = self.shelves.lock().draining.next(at);
        let (place, event) = next.filter(|&(place, _)| place < end)?;
        if event.is_pending() {
            return Some((place, true));
        }
        let removed = self.shelves.lock().draining.remove(place);
        if let Some((block, mut uses)) = removed {
            uses.retain(|(_, event)| event.is_pending());
            let evicted = self.shelves.lock().put(block, uses);
            self.give_back(backend, evicted);
        }
        Some((place, false))
    }

    /// Other allocators, and other ranks on the device, cannot ask the pool for its memory.
    fn relieve_shortage(&self, backend: &dyn Backend) {
        let mut shelves = self.shelves.lock();
        if shelves.idle.blocks == 0 || shelves.shortage_checked.elapsed() < SHORTAGE_CHECK_PERIOD {
            return;
        }
        shelves.shortage_checked = Instant::now();
        drop(shelves);
        if backend
            .free_bytes()
            .is_some_and(|free| free < self.device_bytes / DEVICE_SHARE)
        {
            self.collect(backend, usize::MAX);
            self.evict(backend, 0);
        }
    }

    /// Asks about every draining block.
    pub fn trim(&self, backend: &dyn Backend, keep_bytes: usize) {
        let mut at = Place::FIRST;
        while let Some((place, _)) = self.collect_next(backend, at, Place::LAST) {
            at = place;
        }
        self.evict(backend, keep_bytes);
    }

    fn evict(&self, backend: &dyn Backend, keep_bytes: usize) {
        let evicted = self.shelves.lock().idle.evict(keep_bytes, usize::MAX);
        self.give_back(backend, evicted);
    }

    pub fn set_limit(&self, backend: &dyn Backend, limit: usize) {
        self.shelves.lock().limit = limit;
        self.trim(backend, limit);
    }

    /// The whole block of what `allocate` gave.
    pub fn block_of(&self, memory: Range) -> Range {
        self.shelves.lock().block_of(memory)
    }

    pub fn bytes_in_use(&self) -> u64 {
        self.shelves.lock().bytes_in_use
    }

    pub fn usage(&self) -> Usage {
        let shelves = self.shelves.lock();
        Usage {
            bytes_in_use: shelves.bytes_in_use,
            bytes_pooled: (shelves.idle.bytes + shelves.draining.bytes) as u64,
            driver_allocations: self.driver_allocations.load(Ordering::Relaxed),
        }
    }
}
