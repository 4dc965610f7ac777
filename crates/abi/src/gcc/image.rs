//! The table that GCC registers with a device image.

use copresent_table::{POINTER_BYTES, Range};

use super::construct::only_known;
use crate::Memory;
use crate::error::Result;
use crate::host::{extent, word};
use crate::versions::{GCC_HARMLESS_REQUIREMENTS, GCC_OWN_TABLE_REQUIREMENTS};

/// From GCC 13 on, an image starts with a word for the program's `requires` clauses.
pub(super) fn has_requirements(version: u32) -> bool {
    version >> 16 > 1
}

/// The name of a `requires` clause of the image that libgomp can meet only with its own table.
pub fn requirement_of_own_table(
    version: u32,
    image: usize,
    memory: &impl Memory,
) -> Result<Option<&'static str>> {
    if !has_requirements(version) {
        return Ok(None);
    }
    let mut rows = GCC_OWN_TABLE_REQUIREMENTS.iter();
    let known = (rows.clone()).fold(GCC_HARMLESS_REQUIREMENTS.value, |all, (row, _)| {
        all | row.value
    });
    let mask = only_known(memory.pointer(image)? as u32, known, "`requires` flag")?;
    Ok(rows
        .find(|(row, _)| mask & row.value != 0)
        .map(|&(_, name)| name))
}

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
