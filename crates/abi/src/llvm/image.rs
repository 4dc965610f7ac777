//! The table that LLVM registers with a program's or a library's device images.

use copresent_table::{POINTER_BYTES, Range};

use crate::Memory;
use crate::error::Result;
use crate::host::{field, word};

/// A global from `declare target`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Variable {
    pub host: Range,
    /// The address of its symbol's name, which ends with a NUL.
    pub name: usize,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Image {
    pub variables: Vec<Variable>,
    /// Whether its code says `requires unified_shared_memory`.
    pub shares_memory: bool,
}

/// The byte offsets in an entry. Its address is followed by its name and its size.
struct Layout {
    bytes: usize,
    address: usize,
    flags: usize,
    data: usize,
}

const LLVM_19: Layout = Layout {
    bytes: 32,
    address: 0,
    flags: 24,
    data: 28,
};
const LLVM_20: Layout = Layout {
    bytes: 56,
    address: 16,
    flags: 12,
    data: 40,
};
/// How an entry starts from LLVM 20 on: a word of zero, version 1, and OpenMP's kind.
const LLVM_20_START: [u8; 12] = [0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 1, 0];

const INDIRECT_FUNCTION: u32 = 0x08;
const REQUIREMENTS: u32 = 0x10;
const UNIFIED_SHARED_MEMORY: u32 = 0x08;

impl Image {
    /// Reads what `__tgt_register_lib` is given: the count and address of the images, then where
    /// the entries start and end.
    pub fn read(descriptor: usize, memory: &impl Memory) -> Result<Self> {
        let bounds = memory.read(descriptor, 4 * POINTER_BYTES)?;
        let (start, end) = (word(bounds, 2), word(bounds, 3));
        let entries = memory.read(start, end.saturating_sub(start))?;
        let is_newer = entries.len() >= LLVM_20.bytes && entries.starts_with(&LLVM_20_START);
        let layout = if is_newer { LLVM_20 } else { LLVM_19 };
        let mut image = Self::default();
        for entry in entries.chunks_exact(layout.bytes) {
            let [address, name, size] = [0, 1, 2].map(|i| word(&entry[layout.address..], i));
            let [flags, data] =
                [layout.flags, layout.data].map(|at| u32::from_ne_bytes(field(entry, at)));
            image.shares_memory |= flags == REQUIREMENTS && data & UNIFIED_SHARED_MEMORY != 0;
            // A kernel's entry has no size.
            if flags & (INDIRECT_FUNCTION | REQUIREMENTS) == 0
                && let Some(host) = Range::between(address, address.wrapping_add(size))
            {
                image.variables.push(Variable { host, name });
            }
        }
        Ok(image)
    }
}
