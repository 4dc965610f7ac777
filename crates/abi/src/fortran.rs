//! Fortran's C descriptors.

use copresent_table::Range;

use crate::Host;

pub const FLANG_VERSIONS: [i32; 2] = [20180515, 20240719];
const HEADER_BYTES: usize = 24;
const VERSION_OFFSET: usize = 16;

/// Whether mapped data, which starts with a pointer, is one of flang's descriptors.
pub fn is_flang_descriptor(range: Range, host: &impl Host) -> bool {
    let version = || host.bytes(range)?[VERSION_OFFSET..].first_chunk().copied();
    range.len() >= HEADER_BYTES
        && version().is_some_and(|version| FLANG_VERSIONS.contains(&i32::from_ne_bytes(version)))
}
