//! A process that exists only as data, and remembers what it was asked.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use copresent_abi::{Host, Memory};
use copresent_table::Range;

#[derive(Default)]
pub struct Process {
    /// By their first address.
    blocks: BTreeMap<usize, Vec<u8>>,
    pub mapped: Vec<Range>,
    reads: RefCell<Vec<Range>>,
    calls: Cell<usize>,
}

impl Process {
    /// Adds zeroed memory.
    pub fn allocate(&mut self, start: usize, bytes: usize) {
        self.blocks.insert(start, vec![0; bytes]);
    }

    /// Drops the words that lie outside the memory.
    pub fn write(&mut self, address: usize, words: &[usize]) {
        if let Some((start, block)) = self.blocks.range_mut(..=address).next_back() {
            let room = block.get_mut(address - start..).unwrap_or_default();
            for (place, word) in room.chunks_exact_mut(size_of::<usize>()).zip(words) {
                place.copy_from_slice(&word.to_ne_bytes());
            }
        }
    }

    /// How often a function of `Host` has been called.
    pub fn calls(&self) -> usize {
        self.calls.get()
    }

    /// Panics if a byte has been asked for that is in none of these starts and lengths.
    pub fn assert_read_only(&self, allowed: &[(usize, usize)]) {
        for read in self.reads.borrow().iter() {
            let mut next = read.start();
            while next < read.end() {
                let end = allowed
                    .iter()
                    .filter(|(start, _)| *start <= next)
                    .map(|(start, bytes)| start.saturating_add(*bytes))
                    .find(|&end| end > next);
                next = end.unwrap_or_else(|| panic!("{read} is not all in {allowed:x?}"));
            }
        }
    }
}

impl Memory for Process {
    fn bytes(&self, range: Range) -> Option<&[u8]> {
        self.calls.update(|calls| calls + 1);
        self.reads.borrow_mut().push(range);
        let (start, block) = self.blocks.range(..=range.start()).next_back()?;
        block.get(range.start() - start..range.end() - start)
    }
}

impl Host for Process {
    fn is_mapped(&self, range: Range) -> bool {
        self.calls.update(|calls| calls + 1);
        self.mapped.iter().any(|mapped| mapped.overlaps(range))
    }
}
