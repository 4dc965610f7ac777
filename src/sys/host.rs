//! Reads of the program's own memory, at addresses that a map list or a call vouches for.

use copresent_abi::Memory;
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
        let page = address & !(libc::sysconf(libc::_SC_PAGESIZE) as usize - 1);
        libc::mincore(page as *mut _, 1, &mut residence) == 0
    }
}

thread_local! {
    static STACK_END: usize = stack_end();
}

fn stack_end() -> usize {
    let mut attributes = std::mem::MaybeUninit::uninit();
    let (mut start, mut bytes) = (std::ptr::null_mut(), 0);
    // SAFETY: the attributes are read only once they are filled, and then destroyed.
    unsafe {
        if libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) == 0 {
            libc::pthread_attr_getstack(attributes.as_ptr(), &mut start, &mut bytes);
            libc::pthread_attr_destroy(attributes.as_mut_ptr());
        }
    }
    start as usize + bytes
}

/// Whether an address is in a live frame of the calling thread.
pub fn is_on_stack(address: usize) -> bool {
    let here = &raw const address as usize;
    (here..STACK_END.with(|end| *end)).contains(&address)
}
