//! Device, managed and pinned memory, and the pool.

use std::ffi::c_void;

use super::arguments::{answer_address, origin};
use super::copresent_status;
use super::guard::guard;
use crate::exec::calls;
use crate::mapping::pinned::{self, Source};
use crate::mapping::{Action, allocation, current};
use copresent_table::Range;

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_alloc(
    bytes: usize,
    device: *mut *mut c_void,
) -> copresent_status {
    // SAFETY: the header asks for a place for the result.
    guard(|| unsafe {
        answer_address(device, || {
            allocation::allocate(current::current()?, bytes, false)
        })
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_alloc_managed(
    bytes: usize,
    pointer: *mut *mut c_void,
) -> copresent_status {
    // SAFETY: the header asks for a place for the result.
    guard(|| unsafe {
        answer_address(pointer, || {
            allocation::allocate(current::current()?, bytes, true)
        })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn copresent_free(device: *mut c_void) -> copresent_status {
    guard(|| calls::free(origin(Action::Exit), device as usize))
}

#[unsafe(no_mangle)]
pub extern "C" fn copresent_pool_trim(keep_bytes: usize) -> copresent_status {
    guard(|| current::current().map(|env| env.device.trim_pool(keep_bytes)))
}

#[unsafe(no_mangle)]
pub extern "C" fn copresent_pool_set_limit(bytes: usize) -> copresent_status {
    guard(|| current::current().map(|env| env.device.set_pool_limit(bytes)))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_host_alloc(
    bytes: usize,
    host: *mut *mut c_void,
) -> copresent_status {
    // SAFETY: the header asks for a place for the result.
    guard(|| unsafe { answer_address(host, || pinned::allocate(current::current()?, bytes)) })
}

#[unsafe(no_mangle)]
pub extern "C" fn copresent_host_free(host: *mut c_void) -> copresent_status {
    guard(|| {
        if host.is_null() {
            Ok(())
        } else {
            calls::unpin(origin(Action::Exit), host as usize, Source::Allocated)
        }
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_host_register(
    host: *mut c_void,
    bytes: usize,
) -> copresent_status {
    guard(|| {
        Range::unless_empty(host as usize, bytes)?
            .map_or(Ok(()), |range| pinned::register(current::current()?, range))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn copresent_host_unregister(host: *mut c_void) -> copresent_status {
    guard(|| calls::unpin(origin(Action::Exit), host as usize, Source::Registered))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_host_device_address(
    host: *const c_void,
    device: *mut *mut c_void,
) -> copresent_status {
    // SAFETY: the header asks for a place for the result.
    guard(|| unsafe {
        answer_address(device, || {
            pinned::device_address(current::current()?, host as usize)
        })
    })
}
