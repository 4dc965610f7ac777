//! OpenACC's constructs. libgomp still gets each one, with no data, for its profiling events.

use std::ffi::{c_int, c_uint};

use copresent_abi::DecodeError;
use copresent_abi::gcc::OpenAccFlags;

use crate::exec::calls;
use crate::interpose::decoding::refusal;
use crate::interpose::exit_with;
use crate::interpose::gcc::arrays::MapArrays;
use crate::interpose::gcc::data;
use crate::interpose::gcc::kernel;
use crate::interpose::gcc::openacc::device as acc_device;
use crate::interpose::libgomp;
use crate::interpose::or_exit;
use crate::interpose::sections;
use crate::mapping::Requester;
use crate::mapping::{Action, FrontEnd, Origin};
use crate::runtime::ACC_ASYNC_SYNC;
use crate::sys::error::Result;

const LAUNCH_ALL_DIMENSIONS: c_uint = 1 << 28 | 0b111;
const LAUNCH_ASYNC_FOLLOWS: c_uint = 2 << 28 | 0xffff;

#[inline]
fn read_flags(flags: c_int, action: Action, caller: usize) -> Result<OpenAccFlags> {
    let origin = || Origin::new(FrontEnd::OpenAcc, action, caller);
    OpenAccFlags::read(flags).map_err(|cause| refusal(cause, origin()))
}

/// The operation, unless it is the host's, and the flags to give libgomp.
#[inline(always)]
fn operation(
    flags: c_int,
    action: Action,
    caller: usize,
    queue: c_int,
) -> Result<(Option<Requester>, c_int)> {
    let flags = read_flags(flags, action, caller)?;
    let by = match flags.runs_on_host {
        true => None,
        false => acc_device::operation(action, caller, queue)?,
    };
    Ok((by, flags.for_libgomp()))
}

/// Unknown flags are left for the construct itself to refuse.
#[unsafe(no_mangle)]
pub extern "C" fn copresent_auto_acc_wait(flags: c_int, queue: c_int, awaited: c_int) {
    or_exit(|| {
        if OpenAccFlags::read(flags).is_ok_and(|flags| !flags.runs_on_host) {
            acc_device::current()?;
            // SAFETY: one queue follows the count of one.
            unsafe { (libgomp()?.functions.GOACC_wait)(queue, 1, awaited) };
        }
        Ok(())
    });
}

#[unsafe(no_mangle)]
pub extern "C" fn copresent_auto_refuse_launch_tag(caller: usize, tag: c_uint) -> ! {
    let cause = DecodeError::UnknownGccFlags {
        what: "launch tag",
        bits: tag,
    };
    exit_with(&refusal(
        cause,
        Origin::new(FrontEnd::OpenAcc, Action::Kernel, caller),
    ))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_auto_acc_kernel(
    caller: usize,
    flags: c_int,
    kernel: usize,
    count: usize,
    addresses: *mut usize,
    sizes: *mut usize,
    kinds: *mut u16,
    queue: c_int,
    &[gangs, workers, lanes]: &[c_uint; 3],
) {
    or_exit(|| {
        let original = libgomp()?.functions.GOACC_parallel_keyed;
        let (by, flags) = operation(flags, Action::Kernel, caller, queue)?;
        // SAFETY: the tags are complete and end in zero; a dimension of zero is libgomp's default.
        let launch = |list: MapArrays| unsafe {
            original(
                flags,
                kernel,
                list.count,
                list.addresses,
                list.sizes,
                list.kinds,
                LAUNCH_ALL_DIMENSIONS,
                gangs,
                workers,
                lanes,
                LAUNCH_ASYNC_FOLLOWS,
                queue,
                0,
            );
        };
        let arrays = MapArrays {
            count,
            addresses,
            sizes,
            kinds,
        };
        match by {
            Some(by) => {
                // SAFETY: the list is the program's.
                unsafe { kernel::run(&by, kernel, arrays, Some([gangs, workers, lanes]), launch) }?
            }
            None => launch(arrays),
        }
        Ok(())
    });
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_auto_GOACC_data_start(
    caller: usize,
    flags: c_int,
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
    or_exit(|| {
        let (by, flags) = operation(flags, Action::Region, caller, ACC_ASYNC_SYNC)?;
        // SAFETY: the list is the program's.
        unsafe {
            (libgomp()?.functions.GOACC_data_start)(
                flags,
                if by.is_some() { 0 } else { count },
                addresses,
                sizes,
                kinds,
            );
            data::open_region(FrontEnd::OpenAcc, by, arrays)
        }
    });
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_auto_GOACC_data_end(_caller: usize) {
    or_exit(|| {
        data::close_region(FrontEnd::OpenAcc)?;
        // SAFETY: libgomp has a region open for each of the program's.
        unsafe { (libgomp()?.functions.GOACC_data_end)() };
        Ok(())
    });
}

/// As in `shim/variadic.c`.
#[repr(C)]
#[allow(dead_code)]
pub enum Directive {
    Enter,
    Exit,
    Update,
    /// From GCC 11 and before, and `declare`: the kinds tell which.
    EnterOrExit,
}

/// Whether a kind belongs to an exit: `from`, `delete`, `release` or `detach`.
fn is_exit_kind(kind: u16) -> bool {
    matches!(kind as u8, 2 | 0x82 | 7 | 23 | 0x51 | 0xd1)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_auto_acc_standalone(
    caller: usize,
    directive: Directive,
    flags: c_int,
    count: usize,
    addresses: *mut usize,
    sizes: *mut usize,
    kinds: *mut u16,
    queue: c_int,
) {
    or_exit(|| {
        let original = &libgomp()?.functions;
        // SAFETY: the array has `count` elements.
        let has_exit_kind = || (0..count).any(|i| is_exit_kind(unsafe { *kinds.add(i) }));
        let (action, forward) = match directive {
            Directive::Update => (Action::Update, original.GOACC_update),
            Directive::Exit => (Action::Exit, original.GOACC_exit_data),
            Directive::EnterOrExit if has_exit_kind() => (Action::Exit, original.GOACC_exit_data),
            _ => (Action::Enter, original.GOACC_enter_data),
        };
        let (by, flags) = operation(flags, action, caller, queue)?;
        if by.is_none() {
            sections::forget();
        }
        // SAFETY: the list is the program's, and its waits are done.
        unsafe {
            forward(
                flags,
                if by.is_some() { 0 } else { count },
                addresses,
                sizes,
                kinds,
                queue,
                0,
            );
            by.map_or(Ok(()), |by| {
                data::standalone(
                    &by,
                    MapArrays {
                        count,
                        addresses,
                        sizes,
                        kinds,
                    },
                )
            })
        }
    });
}

/// A C function's `declare` is an enter when it starts and an exit when it ends, item by item.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_auto_GOACC_declare(
    caller: usize,
    flags: c_int,
    count: usize,
    addresses: *mut usize,
    sizes: *mut usize,
    kinds: *mut u16,
) {
    const PRESENT: u8 = 6;
    const DEVICEPTR: u8 = 8;
    for i in 0..count {
        // SAFETY: each array has `count` elements, and any one item of `declare` is a list.
        unsafe {
            let (address, size, kind) = (addresses.add(i), sizes.add(i), kinds.add(i));
            match *kind as u8 {
                DEVICEPTR => {}
                // Nothing at the function's end undoes `present`, so it must not count.
                PRESENT => or_exit(|| {
                    let (by, _) = operation(flags, Action::Declare, caller, ACC_ASYNC_SYNC)?;
                    let range = copresent_table::Range::unless_empty(*address, *size)?;
                    by.zip(range)
                        .map_or(Ok(()), |(by, range)| calls::assert_present(&by, range))
                }),
                _ => copresent_auto_acc_standalone(
                    caller,
                    Directive::EnterOrExit,
                    flags,
                    1,
                    address,
                    size,
                    kind,
                    ACC_ASYNC_SYNC,
                ),
            }
        }
    }
}
