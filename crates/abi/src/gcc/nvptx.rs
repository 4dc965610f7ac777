//! What GCC registers as the code of an image for NVIDIA GPUs.

use copresent_table::{POINTER_BYTES, Range};

use super::image::has_requirements;
use crate::Memory;
use crate::host::{extent, field, word};

/// Kernels and variables are each a host address, and the address of a name that ends with a NUL.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NvptxImage {
    /// Text in PTX.
    pub files: Vec<Range>,
    pub variables: Vec<(usize, usize)>,
    pub kernels: Vec<(usize, usize)>,
}

impl NvptxImage {
    /// It is three lists, each an address and a count. `None` unless it has as many kernels and
    /// variables as the host's table, which a layout that we do not know would not.
    pub fn read(version: u32, image: usize, table: usize, memory: &impl Memory) -> Option<Self> {
        const PAIR: usize = 2 * POINTER_BYTES;
        let skipped = usize::from(has_requirements(version)) * POINTER_BYTES;
        let lists = memory.read(image.wrapping_add(skipped), 3 * PAIR).ok()?;
        let count =
            |list: usize| u32::from_ne_bytes(field(lists, list * PAIR + POINTER_BYTES)) as usize;
        let bounds = memory.read(table, 2 * PAIR).ok()?;
        let bytes = |list: usize| word(bounds, 2 * list + 1).wrapping_sub(word(bounds, 2 * list));
        if (count(1) * PAIR, count(2) * POINTER_BYTES) != (bytes(1), bytes(0)) {
            return None;
        }
        let rows = |start: usize, list: usize, size: usize| {
            Some(
                memory
                    .read(start, count(list) * size)
                    .ok()?
                    .chunks_exact(size),
            )
        };
        let pair = |(host, name)| (word(host, 0), word(name, 0));
        let files = rows(word(lists, 0), 0, PAIR)?;
        let variables =
            rows(word(bounds, 2), 1, PAIR)?.zip(rows(word(lists, 2), 1, POINTER_BYTES)?);
        let kernels = rows(word(bounds, 0), 2, POINTER_BYTES)?.zip(rows(word(lists, 4), 2, PAIR)?);
        Some(Self {
            files: files
                .filter_map(|row| extent(word(row, 0), word(row, 1)))
                .collect(),
            variables: variables.map(pair).collect(),
            kernels: kernels.map(pair).collect(),
        })
    }
}
