//! OpenACC's data and query routines.

use std::ffi::{CStr, c_int};

use crate::exec::{Construct, calls};
use crate::interpose::gcc::openacc::device::operation;
use crate::interpose::libgomp;
use crate::interpose::omp;
use crate::interpose::or_exit;
use crate::interpose::sections;
use crate::interpose::sites;
use crate::mapping::{
    self, Absent, Clause, Flags, MapList, PointerClause, PointerFlags, allocation,
};
use crate::mapping::{Action, FrontEnd, Origin};
use crate::runtime::ACC_ASYNC_SYNC;
use crate::sys::error::{Result, Status, error, fail};
use crate::sys::host;
use copresent_abi::fortran::{ONLY_SECTION_MARK, SECTION_MARK};
use copresent_table::section::StridedCopy;
use copresent_table::{Owner, POINTER_BYTES, Range};

/// As in `shim/entry_points.c`.
#[repr(C)]
#[derive(Clone, Copy)]
#[allow(dead_code)]
pub enum DataRoutine {
    Create,
    Copyin,
    Delete,
    Copyout,
    DeleteFinalize,
    CopyoutFinalize,
    UpdateDevice,
    UpdateSelf,
}

impl DataRoutine {
    /// What it does, and libgomp's version that takes a queue.
    fn meaning(self) -> (Action, Flags, &'static CStr) {
        match self {
            Self::Create => (Action::Enter, Flags::empty(), c"acc_create_async"),
            Self::Copyin => (Action::Enter, Flags::TO_DEVICE, c"acc_copyin_async"),
            Self::Delete => (Action::Exit, Flags::empty(), c"acc_delete_async"),
            Self::Copyout => (Action::Exit, Flags::TO_HOST, c"acc_copyout_async"),
            Self::DeleteFinalize => (Action::Exit, Flags::FINALIZE, c"acc_delete_finalize_async"),
            Self::CopyoutFinalize => (
                Action::Exit,
                Flags::TO_HOST | Flags::FINALIZE,
                c"acc_copyout_finalize_async",
            ),
            Self::UpdateDevice => (Action::Update, Flags::TO_DEVICE, c"acc_update_device_async"),
            Self::UpdateSelf => (Action::Update, Flags::TO_HOST, c"acc_update_self_async"),
        }
    }
}

/// Calls one of libgomp's routines that are too alike, and too seldom needed, to keep in a table.
///
/// # Safety
/// `F` must be the routine's type.
unsafe fn original<F: Copy>(name: &CStr) -> Result<F> {
    let address = libgomp()?
        .library
        .address(name)
        .ok_or_else(|| error!(RuntimeError, "libgomp lacks {name:?}"))?;
    // SAFETY: the caller vouches for the type, which is a function pointer.
    Ok(unsafe { std::mem::transmute_copy(&address) })
}

/// Returns the device address for the routines that make data present.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_auto_acc_data(
    caller: usize,
    routine: DataRoutine,
    host: usize,
    bytes: usize,
    queue: c_int,
) -> usize {
    or_exit(|| {
        let (action, flags, name) = routine.meaning();
        let caller = sites::of_openacc_routine(caller);
        let Some(by) = operation(action, caller, queue)? else {
            // SAFETY: these routines share one type, and get the program's arguments.
            return unsafe {
                original::<unsafe extern "C" fn(usize, usize, c_int)>(name)?(host, bytes, queue);
                Ok(if action == Action::Enter {
                    (libgomp()?.functions.acc_deviceptr)(host)
                } else {
                    0
                })
            };
        };
        if host == 0 || bytes == 0 {
            if action == Action::Enter {
                fail!(
                    Invalid,
                    "{bytes} bytes at {host:#x} are a bad range for {}",
                    by.origin
                );
            }
            return Ok(0);
        }
        let clause = Clause::new(Range::new(host, bytes)?, flags);
        let entered = match action {
            Action::Enter => Construct::enter_one(&by, clause)?,
            Action::Exit => return Construct::exit_one(&by, clause).map(|()| 0),
            _ => {
                let list = MapList::of(clause.when_absent(Absent::Fail));
                return Construct::new(&by, &list).perform().map(|()| 0);
            }
        };
        if let Some(global) = entered.as_ref().filter(|entry| entry.owner == Owner::Image) {
            by.expose(global)?;
        }
        Ok(entered.map_or(0, |entry| entry.device_address(host)))
    })
}

unsafe fn link(
    caller: usize,
    name: &CStr,
    pointer: usize,
    action: Action,
    flags: PointerFlags,
    queue: c_int,
) {
    or_exit(|| {
        let Some(by) = operation(action, caller, queue)? else {
            // SAFETY: these routines share one type, and get the program's arguments.
            unsafe { original::<unsafe extern "C" fn(usize, c_int)>(name)?(pointer, queue) };
            return Ok(());
        };
        let slot = Range::new(pointer, POINTER_BYTES)?;
        let flags = flags | PointerFlags::NEEDS_POINTER | PointerFlags::COUNTED;
        let mut list = MapList::default();
        list.links.push(PointerClause {
            slot,
            anchor: host::read_pointer(pointer),
            descriptor: None,
            flags,
        });
        Construct::new(&by, &list).perform()
    });
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_auto_acc_attach_async(
    caller: usize,
    pointer: usize,
    queue: c_int,
) {
    // SAFETY: the arguments are the program's.
    unsafe {
        link(
            caller,
            c"acc_attach_async",
            pointer,
            Action::Attach,
            PointerFlags::NEEDS_TARGET,
            queue,
        )
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_auto_acc_detach_async(
    caller: usize,
    pointer: usize,
    queue: c_int,
) {
    // SAFETY: the arguments are the program's.
    unsafe {
        link(
            caller,
            c"acc_detach_async",
            pointer,
            Action::Detach,
            PointerFlags::empty(),
            queue,
        )
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_auto_acc_detach_finalize_async(
    caller: usize,
    pointer: usize,
    queue: c_int,
) {
    // SAFETY: the arguments are the program's.
    unsafe {
        link(
            caller,
            c"acc_detach_finalize_async",
            pointer,
            Action::Detach,
            PointerFlags::FINALIZE,
            queue,
        )
    }
}

type Memcpy = unsafe extern "C" fn(usize, usize, usize, c_int);

unsafe fn memcpy(
    caller: usize,
    original: Memcpy,
    block: StridedCopy,
    to_device: bool,
    queue: c_int,
) -> Result<()> {
    let bytes = block.shape.bytes();
    match operation(Action::Copy, caller, queue)? {
        // SAFETY: the arguments are the program's.
        None => unsafe { original(block.destination, block.source, bytes, queue) },
        Some(_) if bytes == 0 => {}
        Some(by) => calls::copy(
            &by,
            &block,
            to_device.then_some(by.env),
            (!to_device).then_some(by.env),
        )?,
    }
    Ok(())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_auto_acc_memcpy_to_device_async(
    caller: usize,
    device: usize,
    host: usize,
    bytes: usize,
    queue: c_int,
) {
    let block = StridedCopy::contiguous(device, host, bytes);
    // SAFETY: the arguments are the program's.
    or_exit(|| unsafe {
        memcpy(
            caller,
            libgomp()?.functions.acc_memcpy_to_device_async,
            block,
            true,
            queue,
        )
    });
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_auto_acc_memcpy_from_device_async(
    caller: usize,
    host: usize,
    device: usize,
    bytes: usize,
    queue: c_int,
) {
    let block = StridedCopy::contiguous(host, device, bytes);
    // SAFETY: the arguments are the program's.
    or_exit(|| unsafe {
        memcpy(
            caller,
            libgomp()?.functions.acc_memcpy_from_device_async,
            block,
            false,
            queue,
        )
    });
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_auto_acc_memcpy_device_async(
    caller: usize,
    to: usize,
    from: usize,
    bytes: usize,
    queue: c_int,
) {
    const NAME: &CStr = c"acc_memcpy_device_async";
    or_exit(|| {
        match operation(Action::Copy, caller, queue)? {
            _ if bytes == 0 || to == from => {}
            Some(by) => {
                let block = StridedCopy::contiguous(to, from, bytes);
                calls::copy(&by, &block, Some(by.env), Some(by.env))?;
            }
            // SAFETY: the arguments are the program's. On the host its addresses are the host's.
            None => unsafe {
                match original::<Memcpy>(NAME) {
                    Err(_) if libgomp()?.openacc_device().is_none() => {
                        std::ptr::copy(from as *const u8, to as *mut u8, bytes)
                    }
                    routine => routine?(to, from, bytes, queue),
                }
            },
        }
        Ok(())
    });
}

#[unsafe(no_mangle)]
pub extern "C" fn copresent_auto_acc_is_present(caller: usize, host: usize, bytes: usize) -> c_int {
    or_exit(|| {
        if matches!(bytes, SECTION_MARK | ONLY_SECTION_MARK) {
            return sections::describe(host, bytes == ONLY_SECTION_MARK).map(|()| 0);
        }
        let Some(by) = operation(Action::Lookup, caller, ACC_ASYNC_SYNC)? else {
            // SAFETY: libgomp only compares the address.
            return Ok(unsafe { (libgomp()?.functions.acc_is_present)(host, bytes) });
        };
        let Ok(Some(range)) = Range::unless_empty(host, bytes) else {
            return Ok(0);
        };
        Ok(calls::find(&by, range, false)?.is_some().into())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn copresent_auto_acc_deviceptr(caller: usize, host: usize) -> usize {
    or_exit(|| {
        match (
            operation(Action::Lookup, caller, ACC_ASYNC_SYNC)?,
            Range::byte(host),
        ) {
            // SAFETY: libgomp only compares the address.
            (None, _) => Ok(unsafe { (libgomp()?.functions.acc_deviceptr)(host) }),
            (Some(by), Ok(byte)) => Ok(calls::find(&by, byte, true)?.unwrap_or(0)),
            (Some(_), Err(_)) => Ok(0),
        }
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn copresent_auto_acc_hostptr(caller: usize, device: usize) -> usize {
    or_exit(
        || match operation(Action::Lookup, caller, ACC_ASYNC_SYNC)? {
            // SAFETY: libgomp only compares the address.
            None => Ok(unsafe { (libgomp()?.functions.acc_hostptr)(device) }),
            Some(by) => Ok(by.env.host_address(device).unwrap_or(0)),
        },
    )
}

#[unsafe(no_mangle)]
pub extern "C" fn copresent_auto_acc_malloc(caller: usize, bytes: usize) -> usize {
    or_exit(
        || match operation(Action::Lookup, caller, ACC_ASYNC_SYNC)? {
            // SAFETY: no preconditions.
            None => Ok(unsafe { (libgomp()?.functions.acc_malloc)(bytes) }),
            Some(by) => omp::allocate_or_null(by.env, bytes),
        },
    )
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_auto_acc_free(caller: usize, device: usize) {
    or_exit(|| {
        let by = operation(Action::Lookup, caller, ACC_ASYNC_SYNC)?;
        if allocation::is_ours(device) {
            return calls::free(Origin::new(FrontEnd::OpenAcc, Action::Exit, caller), device);
        }
        if let Some(entry) = by
            .zip(Range::byte(device).ok())
            .and_then(|(by, byte)| by.env.table.on_device(byte))
        {
            fail!(
                Busy,
                "acc_free of {device:#x}, which is still the device copy of {}",
                mapping::describe_entry(&entry)
            );
        }
        // SAFETY: the memory is the program's to free.
        unsafe { (libgomp()?.functions.acc_free)(device) };
        Ok(())
    });
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_auto_acc_map_data(
    caller: usize,
    host: usize,
    device: usize,
    bytes: usize,
) {
    or_exit(|| {
        let Some(by) = operation(Action::Associate, caller, ACC_ASYNC_SYNC)? else {
            // SAFETY: the arguments are the program's.
            unsafe { (libgomp()?.functions.acc_map_data)(host, device, bytes) };
            return Ok(());
        };
        let range = Range::unless_empty(host, bytes)?
            .ok_or_else(|| error!(Invalid, "acc_map_data of zero bytes at {host:#x}"))?;
        // Unlike OpenMP, OpenACC has no harmless repeat.
        if let Some(entry) = by
            .env
            .visible(range)
            .filter(|entry| entry.origin().front_end == by.origin.front_end)
        {
            fail!(
                Conflict,
                "{range} is already mapped: it lies in {}",
                mapping::describe_entry(&entry)
            );
        }
        calls::associate_by_hand(&by, range, device)
    });
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_auto_acc_unmap_data(caller: usize, host: usize) {
    or_exit(|| {
        let Some(by) = operation(Action::Associate, caller, ACC_ASYNC_SYNC)? else {
            // SAFETY: the argument is the program's.
            unsafe { (libgomp()?.functions.acc_unmap_data)(host) };
            return Ok(());
        };
        calls::disassociate_by_hand(&by, host).map_err(|failure| match failure.status {
            Status::Absent => error!(
                Absent,
                "{failure}\n  asked for by acc_unmap_data at {}", by.origin.site
            ),
            _ => failure,
        })
    });
}
