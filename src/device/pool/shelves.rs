//! What the pool keeps under its lock. Nothing here calls the driver.

use std::time::Instant;

use copresent_table::Range;

use super::draining::{Draining, Uses};
use super::idle::Idle;
use super::size::{Size, whole_bytes};
use super::slabs::{SLAB_BYTES, Slabs};
use crate::device::Stream;
use crate::device::event::backlog::Place;

const MAX_IDLE_BLOCKS: usize = 4096;

pub struct Shelves {
    pub idle: Idle,
    pub draining: Draining,
    slabs: Slabs,
    /// Where the last look at the draining blocks ended.
    pub looked_to: Place,
    pub bytes_in_use: u64,
    pub limit: usize,
    pub shortage_checked: Instant,
}

impl Shelves {
    pub fn new(limit: usize) -> Self {
        Self {
            idle: Idle::default(),
            draining: Draining::default(),
            slabs: Slabs::default(),
            looked_to: Place::FIRST,
            bytes_in_use: 0,
            limit,
            shortage_checked: Instant::now(),
        }
    }

    pub fn hand_out(&mut self, block: Range) -> Range {
        self.bytes_in_use += block.len() as u64;
        block
    }

    /// A block that has been in use as it is.
    pub fn take_used(&mut self, size: Size, stream: Option<Stream>) -> Option<Range> {
        self.idle.take(size.whole).or_else(|| {
            let stream = stream?;
            let mut sizes = [size.whole].into_iter().chain(size.packed);
            sizes.find_map(|bytes| self.draining.take(bytes, stream))
        })
    }

    pub fn take_packed(&mut self, size: Size) -> Option<Range> {
        self.slabs.take(size.packed?)
    }

    /// Makes a slab of `memory`, and takes its first block.
    pub fn cut_up(&mut self, memory: Range, block_bytes: usize) -> Range {
        self.slabs.add(memory, block_bytes);
        self.slabs.take(block_bytes).expect("the slab is new")
    }

    pub fn take_idle_slab(&mut self) -> Option<Range> {
        self.idle.take(SLAB_BYTES)
    }

    /// The block that `memory` was given out of.
    pub fn block_of(&self, memory: Range) -> Range {
        self.slabs.block_at(memory.end() - 1).unwrap_or_else(|| {
            Range::new(memory.start(), whole_bytes(memory.len())).expect("it was allocated")
        })
    }

    /// Returns the allocations that must go back to the driver.
    pub fn put(&mut self, block: Range, uses: Uses) -> Vec<Range> {
        if !uses.is_empty() {
            self.draining.add(block, uses);
            return Vec::new();
        }
        let Some(allocation) = self.slabs.put(block) else {
            return Vec::new();
        };
        if allocation.len() > self.limit {
            return vec![allocation];
        }
        self.idle.add(allocation);
        match self.idle.bytes > self.limit || self.idle.blocks > MAX_IDLE_BLOCKS {
            true => self.idle.evict(self.limit, MAX_IDLE_BLOCKS / 2),
            false => Vec::new(),
        }
    }
}
