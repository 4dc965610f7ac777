//! Kernels' arguments in device memory, with no allocation and mostly no copy.
//!
//! Each stream has a ring that only its own work touches. An upload that overwrites a block is
//! queued behind the kernels that read it, so the ring need not grow with the queue.

use std::sync::Arc;

use copresent_table::{POINTER_BYTES, Range};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::device::{Backend, Stream, When};
use crate::sys::error::Result;

const ALIGNMENT: usize = 64;
const FIRST_RING_BYTES: usize = 2 * Arguments::MAX_BYTES;
const LARGEST_RING_BYTES: usize = 1 << 20;

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Arguments {
    pub bytes: Vec<u8>,
    /// The offsets of words that hold an offset, and must become an address.
    pub pointers: SmallVec<[u32; 16]>,
    /// The offset of a word that must lead to memory of this size, which the kernel may overwrite.
    pub scratch: Option<(usize, usize)>,
    /// Whether the kernel may change the block, which then serves only one launch.
    pub are_written: bool,
}

impl Arguments {
    pub const MAX_BYTES: usize = 8 << 10;

    pub fn set_word(&mut self, offset: usize, value: usize) {
        self.bytes[offset..][..POINTER_BYTES].copy_from_slice(&value.to_ne_bytes());
    }

    /// Adds room, and returns its offset.
    pub fn reserve(&mut self, bytes: usize) -> usize {
        let alignment = bytes.next_power_of_two().min(ALIGNMENT);
        let offset = self.bytes.len().next_multiple_of(alignment);
        self.bytes.resize(offset + bytes, 0);
        offset
    }

    pub fn placed_at(&self, address: usize) -> Vec<u8> {
        let mut bytes = self.bytes.clone();
        for &offset in &self.pointers {
            let word = (bytes[offset as usize..].first_chunk_mut()).expect("it was reserved");
            *word = usize::from_ne_bytes(*word)
                .wrapping_add(address)
                .to_ne_bytes();
        }
        bytes
    }
}

#[derive(Default)]
struct Ring {
    memory: Option<Range>,
    used: usize,
    scratch: Option<Range>,
    blocks: FxHashMap<Arguments, usize>,
}

impl Ring {
    fn scratch(&mut self, backend: &dyn Backend, wanted: usize) -> Result<usize> {
        if self.scratch.is_none_or(|it| it.len() < wanted) {
            let bytes = wanted.next_power_of_two();
            self.scratch = Some(Range::new(backend.allocate(bytes)?, bytes)?);
        }
        Ok(self.scratch.map_or(0, Range::start))
    }

    fn place(&mut self, backend: &dyn Backend, stream: Stream, new: &Arguments) -> Result<usize> {
        if let Some(&address) = self.blocks.get(new) {
            return Ok(address);
        }
        let capacity = self.memory.map_or(0, Range::len);
        if self.used + new.bytes.len() > capacity {
            // A smaller ring may still be in use, and freeing it would wait for the device.
            if capacity < LARGEST_RING_BYTES {
                let bytes = (4 * capacity).max(FIRST_RING_BYTES);
                self.memory = Some(Range::new(backend.allocate(bytes)?, bytes)?);
            }
            self.used = 0;
            self.blocks.clear();
        }
        let address = self.memory.map_or(0, Range::start) + self.used;
        let mut bytes = new.placed_at(address);
        if let Some((offset, wanted)) = new.scratch {
            let scratch = self.scratch(backend, wanted)?;
            bytes[offset..][..POINTER_BYTES].copy_from_slice(&scratch.to_ne_bytes());
        }
        backend.write(address, &bytes, When::Queued(stream))?;
        self.used += new.bytes.len().next_multiple_of(ALIGNMENT);
        if !new.are_written {
            self.blocks.insert(new.clone(), address);
        }
        Ok(address)
    }
}

#[derive(Default)]
pub struct Rings(Mutex<FxHashMap<Stream, Arc<Mutex<Ring>>>>);

impl Rings {
    /// `queue` is given the block's address, and must queue all that uses it on the stream.
    pub fn with<T>(
        &self,
        backend: &dyn Backend,
        stream: Stream,
        arguments: &Arguments,
        queue: impl FnOnce(usize) -> Result<T>,
    ) -> Result<T> {
        if arguments.bytes.is_empty() {
            return queue(0);
        }
        let ring = self.0.lock().entry(stream).or_default().clone();
        let mut ring = ring.lock();
        queue(ring.place(backend, stream, arguments)?)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::device::fake::Fake;
    use crate::sys::host;

    fn holding(value: usize) -> Arguments {
        let mut arguments = Arguments::default();
        arguments.reserve(1024);
        arguments.set_word(0, 8);
        arguments.pointers.push(0);
        arguments.set_word(8, value);
        arguments
    }

    #[test]
    fn each_kernel_of_a_deep_queue_sees_its_own_arguments_in_bounded_memory() {
        const KERNELS: usize = 10_000;
        let (device, _) = Fake::open();
        let (backend, rings) = (&*device.backend, Rings::default());
        let stream = backend.create_stream().unwrap();
        let (seen, mut places) = (Arc::new(Mutex::new(Vec::new())), BTreeSet::new());
        for value in 0..KERNELS {
            let seen = seen.clone();
            let queue = |block| {
                places.insert(block);
                let read = move || host::read_pointer(host::read_pointer(block));
                backend.call(stream, Box::new(move || seen.lock().push(read())))
            };
            rings.with(backend, stream, &holding(value), queue).unwrap();
        }
        backend.synchronize(stream).unwrap();
        assert!(seen.lock().iter().copied().eq(0..KERNELS));
        assert!(places.len() * 1024 < 2 * LARGEST_RING_BYTES);
    }

    #[test]
    fn a_block_serves_again_unless_the_kernel_may_change_it() {
        let (device, _) = Fake::open();
        let (backend, rings) = (&*device.backend, Rings::default());
        let stream = backend.create_stream().unwrap();
        let place = |arguments: &Arguments| rings.with(backend, stream, arguments, Ok).unwrap();
        let mut arguments = holding(1);
        assert_eq!(place(&arguments), place(&arguments));
        assert_ne!(place(&arguments), place(&holding(2)));
        arguments.are_written = true;
        assert_ne!(place(&arguments), place(&arguments));
    }
}
