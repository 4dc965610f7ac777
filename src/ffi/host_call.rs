//! Host functions for kernels.

use std::ffi::c_void;

use super::arguments::answer;
use super::guard::guard_outside_callbacks;
use super::{copresent_host_function, copresent_status};
pub use crate::exec::host_calls::copresent_host_call;
use crate::exec::host_calls::{self, HostFunction};
use crate::mapping::current;
use crate::sys::error::error;

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_host_function_register(
    call: Option<HostFunction>,
    user: *mut c_void,
    function: *mut copresent_host_function,
) -> copresent_status {
    let register = || {
        let call = call.ok_or_else(|| error!(Invalid, "the function to call is null"))?;
        Ok(host_calls::register(current::current()?, call, user as usize)? as u64)
    };
    // SAFETY: the header asks for a place for the result.
    guard_outside_callbacks(|| unsafe { answer(function, register) })
}

#[unsafe(no_mangle)]
pub extern "C" fn copresent_host_function_unregister(
    function: copresent_host_function,
) -> copresent_status {
    guard_outside_callbacks(|| host_calls::unregister(function as usize))
}
