//! Driver allocations that are cut into small blocks of one size.

use std::collections::{BTreeMap, BTreeSet};

use copresent_table::Range;

use super::size::SMALLEST_PACKED;

pub const SLAB_BYTES: usize = 1 << 20;
const _: () = assert!(SLAB_BYTES / SMALLEST_PACKED <= u16::MAX as usize);

#[derive(Default)]
pub struct Slabs {
    by_start: BTreeMap<usize, Slab>,
    /// The block size and start of each slab that has a free block.
    with_room: BTreeSet<(usize, usize)>,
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
        self.by_start.insert(memory.start(), slab);
        self.with_room.insert((block_bytes, memory.start()));
    }

    /// From the lowest slab that has one, so that the others can empty.
    pub fn take(&mut self, block_bytes: usize) -> Option<Range> {
        let of_that_size = (block_bytes, 0)..(block_bytes + 1, 0);
        let &(_, start) = self.with_room.range(of_that_size).next()?;
        let slab = self.by_start.get_mut(&start)?;
        let index = slab.returned.pop().unwrap_or_else(|| {
            slab.fresh += 1;
            slab.fresh - 1
        });
        if slab.is_full() {
            self.with_room.remove(&(block_bytes, start));
        }
        Some(slab.block(start, index.into()))
    }

    /// The block around an address, if that lies in a slab.
    pub fn block_at(&self, address: usize) -> Option<Range> {
        let (&start, slab) = self.by_start.range(..=address).next_back()?;
        let offset = address - start;
        (offset < SLAB_BYTES).then(|| slab.block(start, offset / slab.block_bytes))
    }

    /// Takes back a block of a slab. Returns the driver allocation that is now unused, if any: the
    /// slab after its last block, or the block itself if it is no part of one.
    pub fn put(&mut self, block: Range) -> Option<Range> {
        let before = self.by_start.range_mut(..=block.start()).next_back();
        let Some((&start, slab)) = before.filter(|(start, _)| block.start() - **start < SLAB_BYTES)
        else {
            return Some(block);
        };
        if slab.is_full() {
            self.with_room.insert((block.len(), start));
        }
        let index = (block.start() - start) / block.len();
        slab.returned.push(index as u16);
        if slab.returned.len() < slab.fresh.into() {
            return None;
        }
        self.with_room.remove(&(block.len(), start));
        self.by_start.remove(&start);
        Range::new(start, SLAB_BYTES).ok()
    }
}
