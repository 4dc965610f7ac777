//! Blocks that nothing uses.

use std::collections::{BTreeMap, VecDeque};

use copresent_table::Range;

#[derive(Default)]
pub struct Idle {
    /// For each size, when each block came back, oldest first.
    by_size: BTreeMap<usize, VecDeque<(u64, Range)>>,
    returns: u64,
    pub blocks: usize,
    pub bytes: usize,
}

impl Idle {
    pub fn add(&mut self, block: Range) {
        self.returns += 1;
        self.blocks += 1;
        self.bytes += block.len();
        let shelf = self.by_size.entry(block.len()).or_default();
        shelf.push_back((self.returns, block));
    }

    /// The newest of that size.
    pub fn take(&mut self, bytes: usize) -> Option<Range> {
        let (_, block) = self.by_size.get_mut(&bytes)?.pop_back()?;
        self.blocks -= 1;
        self.bytes -= bytes;
        Some(block)
    }

    /// Takes out the oldest blocks until the rest are within both bounds.
    pub fn evict(&mut self, bytes: usize, blocks: usize) -> Vec<Range> {
        self.by_size.retain(|_, shelf| !shelf.is_empty());
        let mut evicted = Vec::new();
        while self.bytes > bytes || self.blocks > blocks {
            let shelves = self.by_size.values_mut();
            let oldest =
                shelves.min_by_key(|shelf| shelf.front().map_or(u64::MAX, |front| front.0));
            let (_, block) = (oldest.and_then(VecDeque::pop_front)).expect("a block is counted");
            self.blocks -= 1;
            self.bytes -= block.len();
            evicted.push(block);
        }
        evicted
    }
}
