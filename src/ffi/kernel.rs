//! Loading hand-written kernels.

use std::ffi::{CStr, OsStr, c_char, c_void};
use std::os::unix::ffi::OsStrExt;

use copresent_setup::printable;
use copresent_table::Range;

use super::arguments::{answer, text, write_text};
use super::guard::{guard_outside_callbacks, guard_query};
use super::{copresent_kernel, copresent_status};
use crate::device::Device;
use crate::device::code::Code;
use crate::exec::kernels::{KERNELS, Kernel};
use crate::mapping::current;
use crate::sys::error::{Result, error, fail};
use crate::sys::host;

/// # Safety
/// `name` must be null or a C string, and `kernel` null or a place for the result.
unsafe fn add(
    name: *const c_char,
    kernel: *mut copresent_kernel,
    make: impl FnOnce(&'static Device, &CStr) -> Result<Code>,
) -> copresent_status {
    // SAFETY: the caller vouches for both.
    guard_outside_callbacks(|| unsafe {
        answer(kernel, || {
            let (env, name) = (current::current()?, text(name, "the kernel's name")?);
            Ok(Kernel::add(
                env,
                &name.to_string_lossy(),
                make(env.device, name)?,
            ))
        })
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_kernel_load(
    image: *const c_void,
    bytes: usize,
    name: *const c_char,
    kernel: *mut copresent_kernel,
) -> copresent_status {
    let load = |device, name: &CStr| match Range::unless_empty(image as usize, bytes)? {
        Some(image) => host::with_bytes(image, |image| Code::load(device, image, name)),
        None => fail!(Invalid, "the image is empty"),
    };
    // SAFETY: here and below, the header asks for C strings and a place for the result.
    unsafe { add(name, kernel, load) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_kernel_load_file(
    path: *const c_char,
    name: *const c_char,
    kernel: *mut copresent_kernel,
) -> copresent_status {
    let load = |device, name: &CStr| {
        // SAFETY: as above.
        let path = OsStr::from_bytes(unsafe { text(path, "the path") }?.to_bytes());
        let image = std::fs::read(path).map_err(|cause| {
            error!(
                Invalid,
                "'{}' cannot be read: {cause}",
                printable(&path.to_string_lossy())
            )
        })?;
        Code::load(device, &image, name)
    };
    // SAFETY: as above.
    unsafe { add(name, kernel, load) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_kernel_from_cuda(
    function: *mut c_void,
    name: *const c_char,
    kernel: *mut copresent_kernel,
) -> copresent_status {
    let adopt = |device, _: &CStr| match function as usize {
        0 => fail!(Invalid, "the CUfunction is null"),
        function => Code::from_cuda(device, function),
    };
    // SAFETY: as above.
    unsafe { add(name, kernel, adopt) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_kernel_from_function(
    function: Option<unsafe extern "C" fn()>,
    name: *const c_char,
    kernel: *mut copresent_kernel,
) -> copresent_status {
    let adopt = |device, _: &CStr| match function {
        None => fail!(Invalid, "the function is null"),
        Some(function) => Code::from_function(device, function as usize),
    };
    // SAFETY: as above.
    unsafe { add(name, kernel, adopt) }
}

#[unsafe(no_mangle)]
pub extern "C" fn copresent_kernel_set_memory(
    kernel: copresent_kernel,
    shared_bytes: usize,
    stack_bytes: usize,
) -> copresent_status {
    guard_outside_callbacks(|| {
        KERNELS
            .get(kernel)?
            .code
            .set_memory(shared_bytes, stack_bytes)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_kernel_choice(
    kernel: copresent_kernel,
    buffer: *mut c_char,
    size: usize,
) -> copresent_status {
    guard_query(|| {
        let Some(schedule) = KERNELS.get(kernel)?.choices.latest() else {
            fail!(
                Absent,
                "the kernel has not been launched with the schedule `auto`"
            );
        };
        let schedule = schedule.to_string();
        if buffer.is_null() || size <= schedule.len() {
            fail!(
                Invalid,
                "the schedule needs a buffer of {} bytes",
                schedule.len() + 1
            );
        }
        // SAFETY: the header asks for a buffer of that size.
        unsafe { write_text(schedule.as_bytes(), buffer, size) };
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn copresent_kernel_destroy(kernel: copresent_kernel) -> copresent_status {
    guard_outside_callbacks(|| KERNELS.remove(kernel).map(drop))
}
