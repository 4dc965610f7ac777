//! Reads of the program's own memory, at addresses that a map list or a call vouches for.

use copresent_abi::Memory;
pub use copresent_setup::is_on_stack;
use copresent_table::Range;

/// For the decoders. It reads wherever the program's lists, tables and descriptors point.
pub struct ProcessMemory;

impl Memory for ProcessMemory {
    #[inline]
    fn bytes(&self, range: Range) -> Option<&[u8]> {
        // SAFETY: the program named this range as its data, and a decoder keeps no slice.
        Some(unsafe { std::slice::from_raw_parts(range.start() as *const u8, range.len()) })
    }
}

pub fn read_pointer(address: usize) -> usize {
    // SAFETY: the program named this address as that of a pointer; it may be in a packed struct.
    unsafe { (address as *const usize).read_unaligned() }
}

/// Gives `read` the bytes of data that the program has mapped.
pub fn with_bytes<R>(range: Range, read: impl FnOnce(&[u8]) -> R) -> R {
    // SAFETY: the program named this range as its data, and the slice does not outlive the call.
    read(unsafe { std::slice::from_raw_parts(range.start() as *const u8, range.len()) })
}

/// Whether the process has any memory at an address. Reads nothing there.
pub fn is_mapped(address: usize) -> bool {
    let mut residence = 0;
    // SAFETY: mincore fails for an unmapped page, and otherwise writes one byte for it.
    unsafe {
        let page = address & !(super::pages::page_bytes() - 1);
        libc::mincore(page as *mut _, 1, &mut residence) == 0
    }
}
