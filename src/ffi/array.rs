//! The calls of the Fortran module, which pass a descriptor in place of an address and a size.

use std::ffi::{c_int, c_void};

use copresent_abi::fortran::Array;
use copresent_table::Range;

use super::arguments::answer_address;
use super::guard::guard;
use super::*;
use crate::sys::error::{Result, fail};
use crate::sys::host::{self, ProcessMemory};

/// `None` for an empty array.
///
/// # Safety
/// `descriptor` must be null or a Fortran descriptor.
unsafe fn read_array(descriptor: *const c_void) -> Result<Option<Array>> {
    Ok(Array::read(descriptor as usize, &ProcessMemory)?)
}

/// The same for an array that must be contiguous.
///
/// # Safety
/// As for `read_array`.
pub(super) unsafe fn read_range(descriptor: *const c_void) -> Result<Option<Range>> {
    // SAFETY: the caller vouches for the descriptor.
    let array = unsafe { read_array(descriptor) }?;
    Ok(array.map(|array| array.contiguous()).transpose()?)
}

/// Calls `contiguous` with the array's address and size, or `empty` if it has no elements.
///
/// # Safety
/// `array` must be null or a Fortran descriptor.
unsafe fn with_range(
    array: *const c_void,
    contiguous: impl FnOnce(*mut c_void, usize) -> copresent_status,
    empty: impl FnOnce() -> copresent_status,
) -> copresent_status {
    let mut range = None;
    let status = guard(|| {
        // SAFETY: the caller vouches for the descriptor.
        range = unsafe { read_range(array) }?;
        Ok(())
    });
    match range {
        Some(range) => contiguous(range.start() as *mut c_void, range.len()),
        None if status == COPRESENT_OK => empty(),
        None => status,
    }
}

/// Defines each `name(parameters) = |host, bytes| call, empty => result`.
macro_rules! array_calls {
    ($($name:ident($($caller:ident,)? [$array:ident] $(, $parameter:ident: $type:ty)*)
        = |$host:ident, $bytes:tt| $call:expr, empty => $empty:expr;)*) => {$(
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name($($caller: usize,)? $array: *const c_void $(, $parameter: $type)*) -> copresent_status {
            // SAFETY: the Fortran compiler made the descriptor, and the rest is as in the C call.
            unsafe { with_range($array, |$host, $bytes| $call, || $empty) }
        }
    )*};
}

/// An empty array has a null device address.
///
/// # Safety
/// `device` must be null or a place for the result.
unsafe fn no_address(device: *mut *mut c_void) -> copresent_status {
    // SAFETY: the caller vouches for the place.
    guard(|| unsafe { answer_address(device, || Ok(0)) })
}

fn no_entry() -> copresent_status {
    guard(|| {
        fail!(
            Absent,
            "the array is empty, so it is not present in any entry"
        )
    })
}

array_calls! {
    copresent_at_array_share(caller, [array])
        = |host, bytes| copresent_at_share(caller, host, bytes), empty => COPRESENT_OK;
    copresent_array_unshare([array])
        = |host, _| copresent_unshare(host), empty => COPRESENT_OK;
    copresent_at_array_associate(caller, [array], device: *mut c_void)
        = |host, bytes| copresent_at_associate(caller, host, device, bytes), empty => COPRESENT_OK;
    copresent_array_disassociate([array])
        = |host, _| copresent_disassociate(host), empty => COPRESENT_OK;
    copresent_array_lookup([array], device: *mut *mut c_void)
        = |host, bytes| copresent_lookup(host, bytes, device), empty => no_address(device);
    copresent_array_hold([array], device: *mut *mut c_void)
        = |host, bytes| copresent_hold(host, bytes, device), empty => no_address(device);
    copresent_array_unhold([array])
        = |host, _| copresent_unhold(host), empty => COPRESENT_OK;
    copresent_at_array_enter(caller, [array], flags: u32)
        = |host, bytes| copresent_at_enter(caller, host, bytes, flags), empty => COPRESENT_OK;
    copresent_at_array_exit(caller, [array], flags: u32)
        = |host, bytes| copresent_at_exit(caller, host, bytes, flags), empty => COPRESENT_OK;
    copresent_at_array_enter_async(caller, [array], flags: u32, queue: copresent_queue)
        = |host, bytes| copresent_at_enter_async(caller, host, bytes, flags, queue), empty => COPRESENT_OK;
    copresent_at_array_exit_async(caller, [array], flags: u32, queue: copresent_queue)
        = |host, bytes| copresent_at_exit_async(caller, host, bytes, flags, queue), empty => COPRESENT_OK;
    copresent_at_array_region_map(caller, [array], flags: u32)
        = |host, bytes| copresent_at_region_map(caller, host, bytes, flags), empty => COPRESENT_OK;
    copresent_array_mapping_of([array], mapping: *mut copresent_mapping)
        = |host, _| copresent_mapping_of(host, mapping), empty => no_entry();
    copresent_array_describe([array], info: *mut copresent_entry_info)
        = |host, _| copresent_describe(host, info), empty => no_entry();
    copresent_at_array_assert_present(caller, [array])
        = |host, bytes| copresent_at_assert_present(caller, host, bytes), empty => COPRESENT_OK;
    copresent_array_mark_pending([array], queue: copresent_queue)
        = |host, bytes| copresent_mark_pending(host, bytes, queue), empty => COPRESENT_OK;
    copresent_array_prefetch([array], device: c_int, queue: copresent_queue)
        = |host, bytes| copresent_prefetch(host, bytes, device, queue), empty => COPRESENT_OK;
    copresent_array_host_register([array])
        = |host, bytes| copresent_host_register(host, bytes), empty => COPRESENT_OK;
    copresent_array_host_unregister([array])
        = |host, _| copresent_host_unregister(host), empty => COPRESENT_OK;
    copresent_array_host_device_address([array], device: *mut *mut c_void)
        = |host, _| copresent_host_device_address(host, device), empty => no_address(device);
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_array_set_name(
    array: *const c_void,
    name: *const c_void,
) -> copresent_status {
    guard(|| {
        // SAFETY: the Fortran compiler made both descriptors.
        let (array, name) = unsafe { (read_array(array)?, read_array(name)?) };
        let read = |name: Array| {
            Result::<_>::Ok(host::with_bytes(name.contiguous()?, |text| {
                String::from_utf8_lossy(text).into_owned()
            }))
        };
        let name = name.map_or(Ok(String::new()), read)?;
        array.map_or(Ok(()), |array| {
            inspect::set_name(array.start, name.trim_end())
        })
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_at_array_update_async(
    caller: usize,
    array: *const c_void,
    flags: u32,
    queue: copresent_queue,
) -> copresent_status {
    // SAFETY: the Fortran compiler made the descriptor.
    let read = || unsafe { read_array(array) };
    guard(|| {
        mapping::update(
            caller,
            read()?.map(|array| (array.start, array.shape)),
            flags,
            queue,
        )
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_at_array_update(
    caller: usize,
    array: *const c_void,
    flags: u32,
) -> copresent_status {
    // SAFETY: the contract is the same.
    unsafe { copresent_at_array_update_async(caller, array, flags, COPRESENT_SYNC) }
}
