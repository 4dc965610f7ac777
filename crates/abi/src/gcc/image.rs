//! The table that GCC registers with a device image.

use copresent_table::{POINTER_BYTES, Range};

use crate::Memory;
use crate::error::Result;
use crate::host::{extent, word};

/// A global from `acc declare` or `omp declare target`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Variable {
    pub host: Range,
    /// A `link` variable has no device copy until the program maps it.
    pub is_link: bool,
}

/// The variables of the table at an address, but for those of no size. The table is where the
/// functions start and end, then where the variables do, each an address and a size.
pub fn image_variables(table: usize, memory: &impl Memory) -> Result<Vec<Variable>> {
    const LINK: usize = 1 << (usize::BITS - 1);
    let bounds = memory.read(table, 4 * POINTER_BYTES)?;
    let (start, end) = (word(bounds, 2), word(bounds, 3));
    let rows = memory.read(start, end.saturating_sub(start))?;
    let variable = |row: &[u8]| {
        let (address, size) = (word(row, 0), word(row, 1));
        Some(Variable {
            host: extent(address, size & !LINK)?,
            is_link: size & LINK != 0,
        })
    };
    Ok(rows
        .chunks_exact(2 * POINTER_BYTES)
        .filter_map(variable)
        .collect())
}
