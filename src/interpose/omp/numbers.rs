//! OpenMP's named device numbers, which an older runtime would take for bad ones.

use std::ffi::c_int;

use copresent_abi::gcc::DeviceNumber;

use super::device::default_device;
use super::llvm_answers;
use crate::interpose::{is_switched_off, libgomp, libomptarget};
use crate::sys::error::{Result, fail};
use crate::sys::site::Site;

pub fn host_number() -> Result<c_int> {
    Ok(match llvm_answers()? {
        true => libomptarget()?.device_count(),
        false => libgomp()?.device_count(),
    })
}

/// A routine's device as a number that every runtime understands.
#[inline]
pub fn plain(number: c_int, caller: usize) -> Result<c_int> {
    match number {
        0.. => Ok(number),
        _ => resolve(number, caller),
    }
}

#[cold]
fn resolve(number: c_int, caller: usize) -> Result<c_int> {
    if is_switched_off()? {
        return Ok(number);
    }
    let named = match DeviceNumber::in_routine(number) {
        DeviceNumber::Default => default_device(caller)?.unwrap_or(number),
        _ => number,
    };
    match DeviceNumber::in_routine(named) {
        DeviceNumber::Host => host_number(),
        DeviceNumber::Invalid if host_number()? > 0 => fail!(
            NoDevice,
            "omp_invalid_device is the device of the OpenMP routine at {}",
            Site::at(caller)
        ),
        _ => Ok(named),
    }
}
