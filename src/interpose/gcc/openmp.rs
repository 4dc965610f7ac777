//! GCC's OpenMP constructs.

use std::ffi::{c_int, c_uint};

use crate::interpose::gcc::arrays::MapArrays;
use crate::interpose::gcc::data;
use crate::interpose::gcc::kernel;
use crate::interpose::gcc::openacc::device::in_region;
use crate::interpose::gcc::tasks::after_dependences;
use crate::interpose::images;
use crate::interpose::libgomp;
use crate::interpose::or_exit;
use crate::interpose::{note_action, passes_through};
use crate::mapping::{Action, FrontEnd, Origin};
use crate::mapping::{Requester, current, device_table};
use crate::runtime::TargetStandalone;
use crate::sys::error::Result;

const DEFAULT_DEVICE: c_int = -1;
const NOWAIT: c_uint = 1;
const EXIT_DATA: c_uint = 2;
/// In a kernel's launch arguments: the value is in the next word.
const VALUE_FOLLOWS: usize = 1 << 7;

/// The operation, and libgomp's number for its device. `None` on the host.
fn operation(device: c_int, action: Action, caller: usize) -> Result<Option<(Requester, c_int)>> {
    let gomp = libgomp()?;
    if device < DEFAULT_DEVICE || passes_through()? {
        return Ok(None);
    }
    gomp.require_device()?;
    current::steer_gcc(gomp, in_region)?;
    note_action(action);
    let Some(env) = gomp.openmp_device(device)?.map(device_table).transpose()? else {
        return Ok(None);
    };
    gomp.start_openacc()?;
    images::notice_new_libraries(caller);
    let by = Requester::now(env, Origin::new(FrontEnd::GccOpenMp, action, caller));
    Ok(Some((by, gomp.openmp_number(env.device))))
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
        let Some((by, device)) = operation(device, Action::Kernel, caller)? else {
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
            flags & NOWAIT != 0,
            depend,
            move |arrays| {
                kernel::run(&by, kernel, arrays, |list| {
                    let no_dependences = std::ptr::null_mut();
                    original(
                        device,
                        kernel,
                        list.count,
                        list.addresses,
                        list.sizes,
                        list.kinds,
                        flags & !NOWAIT,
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
        let by = operation(device, Action::Region, caller)?;
        let (device, forwarded) = by.map_or((device, count), |(_, device)| (device, 0));
        (libgomp()?.functions.GOMP_target_data_ext)(device, forwarded, addresses, sizes, kinds);
        data::open_region(FrontEnd::GccOpenMp, by.map(|(by, _)| by), arrays)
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
            Some((by, _)) => {
                after_dependences(&by, arrays, flags & NOWAIT != 0, depend, move |arrays| {
                    data::standalone(&by, arrays)
                })?
            }
            None => original(
                device,
                arrays.count,
                arrays.addresses,
                arrays.sizes,
                arrays.kinds,
                flags,
                depend,
            ),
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
    let action = if flags & EXIT_DATA == 0 {
        Action::Enter
    } else {
        Action::Exit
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
