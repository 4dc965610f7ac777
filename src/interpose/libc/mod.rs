//! What `shim.c` sees of the C library's calls.

use copresent_table::Range;

use crate::device;
use crate::mapping::tool;
use crate::sys::site::Site;

/// Called before host memory is freed, reallocated or unmapped.
#[unsafe(no_mangle)]
pub extern "C" fn copresent_check_freed(
    caller: usize,
    address: usize,
    bytes: usize,
    is_realloc: bool,
) {
    if let Some(range) = Range::between(address, address.wrapping_add(bytes)) {
        device::before_host_memory_goes(range);
        tool::host_freed(range, Site(caller), is_realloc);
    }
}

/// Called before host memory may get other pages.
#[unsafe(no_mangle)]
pub extern "C" fn copresent_check_replaced(address: usize, bytes: usize) {
    if let Some(range) = Range::between(address, address.wrapping_add(bytes)) {
        device::before_host_memory_goes(range);
    }
}
