//! Sharing, association, lookups, holds and handles.

use std::ffi::c_void;

use super::arguments::{answer, answer_address, operation, origin};
use super::guard::{guard, guard_outside_callbacks, guard_query};
use super::{COPRESENT_OK, copresent_mapping, copresent_status};
use crate::exec::calls;
use crate::mapping::Action;
use crate::mapping::{self, current};
use copresent_table::Range;

#[unsafe(no_mangle)]
pub extern "C" fn copresent_at_share(
    caller: usize,
    host: *const c_void,
    bytes: usize,
) -> copresent_status {
    guard(|| {
        Range::unless_empty(host as usize, bytes)?.map_or(Ok(()), |range| {
            calls::share(&operation(Action::Share, caller)?, range)
        })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn copresent_unshare(host: *const c_void) -> copresent_status {
    guard(|| calls::unshare(&operation(Action::Share, 0)?, host as usize))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_at_associate(
    caller: usize,
    host: *const c_void,
    device: *mut c_void,
    bytes: usize,
) -> copresent_status {
    guard(|| {
        let range = Range::unless_empty(host as usize, bytes)?;
        range.map_or(Ok(()), |range| {
            calls::associate(
                &operation(Action::Associate, caller)?,
                range,
                device as usize,
            )
        })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn copresent_disassociate(host: *const c_void) -> copresent_status {
    guard(|| calls::disassociate(&operation(Action::Associate, 0)?, host as usize))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_lookup(
    host: *const c_void,
    bytes: usize,
    device: *mut *mut c_void,
) -> copresent_status {
    // A hot entry is answered without a stack frame. Nothing on that path can panic.
    match mapping::lookup_hot(host as usize, bytes).filter(|_| !device.is_null()) {
        // SAFETY: the header asks for a place for the result.
        Some(address) => unsafe {
            device.write(address as *mut c_void);
            COPRESENT_OK
        },
        // SAFETY: as above.
        None => unsafe { lookup_guarded(host, bytes, device) },
    }
}

#[inline(never)]
unsafe extern "C" fn lookup_guarded(
    host: *const c_void,
    bytes: usize,
    device: *mut *mut c_void,
) -> copresent_status {
    // SAFETY: the caller vouches for the place.
    guard_query(|| unsafe {
        answer_address(device, || {
            mapping::lookup(Range::new(host as usize, bytes)?)
        })
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_host_address(
    device: *const c_void,
    host: *mut *mut c_void,
) -> copresent_status {
    let find = || current::last_known_or_current()?.host_address(device as usize);
    // SAFETY: the header asks for a place for the result.
    guard_query(|| unsafe { answer_address(host, find) })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_hold(
    host: *const c_void,
    bytes: usize,
    device: *mut *mut c_void,
) -> copresent_status {
    let hold = || {
        calls::hold(
            &operation(Action::Lookup, 0)?,
            Range::new(host as usize, bytes)?,
        )
    };
    // SAFETY: the header asks for a place for the result.
    guard_query(|| unsafe { answer_address(device, hold) })
}

#[unsafe(no_mangle)]
pub extern "C" fn copresent_unhold(host: *const c_void) -> copresent_status {
    guard(|| calls::unhold(&operation(Action::Exit, 0)?, host as usize))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_mapping_of(
    host: *const c_void,
    mapping: *mut copresent_mapping,
) -> copresent_status {
    // SAFETY: the header asks for a place for the result.
    guard(|| unsafe {
        answer(mapping, || {
            calls::handle_of(&operation(Action::Lookup, 0)?, host as usize)
        })
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_release(
    mapping: copresent_mapping,
    device: *mut *mut c_void,
) -> copresent_status {
    guard_outside_callbacks(|| {
        let address = calls::release(origin(Action::Exit), mapping)?;
        if !device.is_null() {
            // SAFETY: the header asks for a place for the result, or null.
            unsafe { device.write(address.unwrap_or(0) as *mut c_void) };
        }
        Ok(())
    })
}
