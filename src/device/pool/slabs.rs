//! Driver allocations that are cut into small blocks of one size.

use std::collections::{BTreeMap, BTreeSet};

use copresent_table::{Index, Range};

use super::size::SMALLEST_PACKED;

pub const SLAB_BYTES: usize = 1 << 20;
const _: () = assert!(SLAB_BYTES / SMALLEST_PACKED <= u16::MAX as usize);

#[derive(Default)]
pub struct Slabs {
    by_address: Index<(Range, Slab)>,
    /// By block size, the start of each slab that has a free block.
    with_room: BTreeMap<usize, BTreeSet<usize>>,
}

/// Blocks are known by their index, and a block in use costs no host memory.
struct Slab {
    block_bytes: usize,
    blocks: u16,
    /// The blocks from here on have never been given out.
    fresh: u16,
    returned: Vec<u16>,
}

impl Slab {
    fn is_full(&self) -> bool {
        self.fresh == self.blocks && self.returned.is_empty()
    }

    /// Most sizes are powers of two, and dividing is slow.
    fn index(&self, offset: usize) -> usize {
        match self.block_bytes.is_power_of_two() {
            true => offset >> self.block_bytes.trailing_zeros(),
            false => offset / self.block_bytes,
        }
    }

    fn block(&self, start: usize, index: usize) -> Range {
        Range::new(start + index * self.block_bytes, self.block_bytes).expect("it is in a slab")
    }
}

impl Slabs {
    pub fn add(&mut self, memory: Range, block_bytes: usize) {
        let slab = Slab {
            block_bytes,
            blocks: (SLAB_BYTES / block_bytes) as u16,
            fresh: 0,
            returned: Vec::new(),
        };
        self.by_address.insert((memory, slab));
        (self.with_room.entry(block_bytes).or_default()).insert(memory.start());
    }

    /// From the lowest slab that has one, so that the others can empty.
    pub fn take(&mut self, block_bytes: usize) -> Option<Range> {
        let start = *self.with_room.get(&block_bytes)?.first()?;
        let (_, slab) = self.by_address.at_mut(start)?;
        let index = slab.returned.pop().unwrap_or_else(|| {
            slab.fresh += 1;
            slab.fresh - 1
        });
        if slab.is_full() {
            self.with_room.get_mut(&block_bytes)?.remove(&start);
        }
        Some(slab.block(start, index.into()))
    }

    /// The block around an address, if that lies in a slab.
    pub fn block_at(&self, address: usize) -> Option<Range> {
        let (memory, slab) = self.by_address.at(address)?;
        Some(slab.block(memory.start(), slab.index(address - memory.start())))
    }

    /// Takes back a block of a slab. Returns the driver allocation that is now unused, if any: the
    /// slab after its last block, or the block itself if it is no part of one.
    pub fn put(&mut self, block: Range) -> Option<Range> {
        let Some(&mut (memory, ref mut slab)) = self.by_address.at_mut(block.start()) else {
            return Some(block);
        };
        let start = memory.start();
        if slab.is_full() {
            (self.with_room.entry(block.len()).or_default()).insert(start);
        }
        let index = slab.index(block.start() - start);
        slab.returned.push(index as u16);
        if slab.returned.len() < slab.fresh.into() {
            return None;
        }
        self.with_room.get_mut(&block.len())?.remove(&start);
        self.by_address.remove(memory);
        Some(memory)
    }
}
