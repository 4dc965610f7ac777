//! The sizes that blocks come in.

use crate::device::backend::ALIGNMENT;

const MAX_STEP: usize = 2 << 20;
pub const SMALLEST_PACKED: usize = 32;
const LARGEST_PACKED: usize = 16 << 10;

/// The blocks that can serve a request.
#[derive(Clone, Copy)]
pub struct Size {
    /// As a driver allocation of its own.
    pub whole: usize,
    /// As a part of a slab, if it is small enough.
    pub packed: Option<usize>,
}

impl Size {
    /// `alignment` is a power of two, up to `ALIGNMENT`.
    pub fn of(bytes: usize, alignment: usize) -> Self {
        let whole = whole_bytes(bytes);
        // A slab's blocks lie at multiples of their size.
        let packed = match bytes < ALIGNMENT {
            true => bytes
                .next_power_of_two()
                .max(alignment)
                .max(SMALLEST_PACKED),
            false => whole,
        };
        Self {
            whole,
            packed: (packed <= LARGEST_PACKED).then_some(packed),
        }
    }
}

/// Eight sizes per doubling, so that near sizes share blocks and little is wasted.
pub fn whole_bytes(bytes: usize) -> usize {
    let step = (1usize << bytes.max(1).ilog2()) / 8;
    bytes.next_multiple_of(step.clamp(ALIGNMENT, MAX_STEP))
}
