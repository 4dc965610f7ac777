//! GCC's OpenMP constructs.

use std::ffi::{c_int, c_uint};

use copresent_abi::gcc::{DeviceNumber, OpenMpFlags};
use copresent_abi::versions::GCC_OMP_EXIT_DATA;

use crate::interpose::decoding::refusal;
use crate::interpose::gcc::arrays::MapArrays;
use crate::interpose::gcc::data;
use crate::interpose::gcc::kernel;
use crate::interpose::gcc::openacc::device::in_region;
use crate::interpose::gcc::tasks::after_dependences;
use crate::interpose::images;
use crate::interpose::libgomp;
use crate::interpose::or_exit;
use crate::interpose::sections;
use crate::interpose::{note_action, passes_through};
use crate::mapping::{Action, FrontEnd, Origin};
use crate::mapping::{Requester, current, device_table};
use crate::runtime::TargetStandalone;
use crate::sys::error::{Result, fail};

/// In a kernel's launch arguments: the value is in the next word.
const VALUE_FOLLOWS: usize = 1 << 7;

/// The operation, unless it is libgomp's own, and the device as every libgomp understands it.
fn operation(device: c_int, action: Action, caller: usize) -> Result<(Option<Requester>, c_int)> {
    let (gomp, origin) = (libgomp()?, Origin::new(FrontEnd::GccOpenMp, action, caller));
    let mut number = DeviceNumber::in_directive(device);
    if number == DeviceNumber::Host || passes_through()? {
        return Ok((None, device));
    }
    if images::gcc_keeps_own_table() {
        images::check_gcc_requirement()?;
        return gomp.start_openacc().map(|()| (None, device));
    }
    gomp.require_device()?;
    current::steer_gcc(gomp, in_region)?;
    if number == DeviceNumber::Default {
        number = DeviceNumber::in_routine(gomp.default_device());
    }
    let device = match number {
        DeviceNumber::Plain(device) => device,
        DeviceNumber::Invalid if gomp.device_count() > 0 => {
            fail!(NoDevice, "omp_invalid_device is the device of {origin}")
        }
        DeviceNumber::Host => return Ok((None, DeviceNumber::HOST_IN_DIRECTIVE)),
        // libgomp makes this the default if offloading is mandatory and there is no device.
        DeviceNumber::Invalid | DeviceNumber::Default => return Ok((None, device)),
    };
    note_action(action);
    let Some(env) = gomp
        .device_numbered(device)?
        .map(device_table)
        .transpose()?
    else {
        // A directive takes -2 for the host, but as a default device that is just a bad number.
        let is_default = device == DeviceNumber::HOST_IN_DIRECTIVE;
        return Ok((
            None,
            if is_default {
                DeviceNumber::NO_CLAUSE
            } else {
                device
            },
        ));
    };
    gomp.start_openacc()?;
    images::notice_new_libraries(caller);
    Ok((Some(Requester::now(env, origin)), device))
}

#[inline]
fn read_flags(flags: c_uint, action: Action, caller: usize) -> Result<OpenMpFlags> {
    let origin = || Origin::new(FrontEnd::GccOpenMp, action, caller);
    OpenMpFlags::read(flags).map_err(|cause| refusal(cause, origin()))
}

/// # Safety
/// `launch` must be null, or GCC's null-terminated launch arguments.
unsafe fn copy_launch_arguments(mut launch: *const usize) -> Vec<usize> {
    let mut words = Vec::new();
    // SAFETY: the caller vouches for the words up to the terminator.
    unsafe {
        while let Some(&word) = launch.as_ref().filter(|&&word| word != 0) {
            let length = if word & VALUE_FOLLOWS == 0 { 1 } else { 2 };
            words.extend_from_slice(std::slice::from_raw_parts(launch, length));
            launch = launch.add(length);
        }
    }
    words.push(0);
    words
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_auto_GOMP_target_ext(
    caller: usize,
    device: c_int,
    kernel: usize,
    count: usize,
    addresses: *mut usize,
    sizes: *mut usize,
    kinds: *mut u16,
    flags: c_uint,
    depend: *mut usize,
    launch: *mut usize,
) {
    // SAFETY: the arguments are the program's, and a rewritten list has as many items.
    or_exit(|| unsafe {
        let original = libgomp()?.functions.GOMP_target_ext;
        let (by, device) = operation(device, Action::Kernel, caller)?;
        let Some(by) = by else {
            original(
                device, kernel, count, addresses, sizes, kinds, flags, depend, launch,
            );
            return Ok(());
        };
        let mut launch = copy_launch_arguments(launch);
        after_dependences(
            &by,
            MapArrays {
                count,
                addresses,
                sizes,
                kinds,
            },
            read_flags(flags, Action::Kernel, caller)?.is_nowait,
            depend,
            move |arrays| {
                kernel::run(&by, kernel, arrays, None, |list| {
                    let (no_flags, no_dependences) = (0, std::ptr::null_mut());
                    original(
                        device,
                        kernel,
                        list.count,
                        list.addresses,
                        list.sizes,
                        list.kinds,
                        no_flags,
                        no_dependences,
                        launch.as_mut_ptr(),
                    );
                })
            },
        )
    });
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_auto_GOMP_target_data_ext(
    caller: usize,
    device: c_int,
    count: usize,
    addresses: *mut usize,
    sizes: *mut usize,
    kinds: *mut u16,
) {
    let arrays = MapArrays {
        count,
        addresses,
        sizes,
        kinds,
    };
    // SAFETY: the arguments are the program's.
    or_exit(|| unsafe {
        let (by, device) = operation(device, Action::Region, caller)?;
        let forwarded = if by.is_some() { 0 } else { count };
        (libgomp()?.functions.GOMP_target_data_ext)(device, forwarded, addresses, sizes, kinds);
        data::open_region(FrontEnd::GccOpenMp, by, arrays)
    });
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_auto_GOMP_target_end_data(_caller: usize) {
    or_exit(|| {
        data::close_region(FrontEnd::GccOpenMp)?;
        // SAFETY: libgomp has a region open for each of the program's.
        unsafe { (libgomp()?.functions.GOMP_target_end_data)() };
        Ok(())
    });
}

unsafe fn standalone(
    original: TargetStandalone,
    (device, action, caller): (c_int, Action, usize),
    arrays: MapArrays,
    flags: c_uint,
    depend: *mut usize,
) -> Result<()> {
    // SAFETY: the arguments are the program's.
    unsafe {
        match operation(device, action, caller)? {
            (Some(by), _) => {
                let is_nowait = read_flags(flags, action, caller)?.is_nowait;
                after_dependences(&by, arrays, is_nowait, depend, move |arrays| {
                    data::standalone(&by, arrays)
                })?
            }
            (None, device) => {
                sections::forget();
                original(
                    device,
                    arrays.count,
                    arrays.addresses,
                    arrays.sizes,
                    arrays.kinds,
                    flags,
                    depend,
                );
            }
        }
    }
    Ok(())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_auto_GOMP_target_update_ext(
    caller: usize,
    device: c_int,
    count: usize,
    addresses: *mut usize,
    sizes: *mut usize,
    kinds: *mut u16,
    flags: c_uint,
    depend: *mut usize,
) {
    let arrays = MapArrays {
        count,
        addresses,
        sizes,
        kinds,
    };
    // SAFETY: the arguments are the program's.
    or_exit(|| unsafe {
        standalone(
            libgomp()?.functions.GOMP_target_update_ext,
            (device, Action::Update, caller),
            arrays,
            flags,
            depend,
        )
    });
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_auto_GOMP_target_enter_exit_data(
    caller: usize,
    device: c_int,
    count: usize,
    addresses: *mut usize,
    sizes: *mut usize,
    kinds: *mut u16,
    flags: c_uint,
    depend: *mut usize,
) {
    let action = match flags & GCC_OMP_EXIT_DATA.value {
        0 => Action::Enter,
        _ => Action::Exit,
    };
    let arrays = MapArrays {
        count,
        addresses,
        sizes,
        kinds,
    };
    // SAFETY: the arguments are the program's.
    or_exit(|| unsafe {
        standalone(
            libgomp()?.functions.GOMP_target_enter_exit_data,
            (device, action, caller),
            arrays,
            flags,
            depend,
        )
    });
}
