//! OpenMP's device memory routines. One definition serves both runtimes, since a linked program
//! cannot be told which one it meant; their device numbers agree wherever both have devices.

mod asynchronous;
mod depend;
mod device;
mod fill;
mod numbers;

use std::ffi::{CStr, c_int};
use std::sync::OnceLock;

use numbers::{host_number, plain};

use crate::device::devices;
use crate::exec::calls;
use crate::interpose::images;
use crate::interpose::is_switched_off;
use crate::interpose::or_exit;
use crate::interpose::passing::{self, FindNext};
use crate::interpose::{libgomp, libomptarget};
use crate::mapping::{Action, FrontEnd, Origin};
use crate::mapping::{DeviceTable, Requester, allocation, device_table};
use crate::runtime;
use crate::runtime::Routines;
use crate::sys::error::{Result, Status, error};
use crate::sys::rect::read_openmp_rect;
use copresent_table::Range;
use copresent_table::section::StridedCopy;

/// Whether LLVM's numbering holds, rather than libgomp's.
fn llvm_answers() -> Result<bool> {
    let llvm = runtime::libomptarget()?;
    Ok(llvm.is_some_and(|llvm| llvm.device_count() > 0)
        || (llvm.is_some() && runtime::libgomp()?.is_none()))
}

/// LLVM's CPU plugin has four devices even if we have fewer, so GCC's host can have the number of
/// one of those.
fn is_host_in_gcc(number: c_int) -> Result<bool> {
    Ok(number > 0
        && !is_switched_off()?
        && number as usize >= devices()?.len()
        && runtime::libgomp()?.map(|gomp| gomp.device_count()) == Some(number))
}

fn originals(number: c_int) -> Result<&'static Routines> {
    Ok(if llvm_answers()? && !is_host_in_gcc(number)? {
        &libomptarget()?.routines
    } else {
        &libgomp()?.routines
    })
}

/// A routine that not every runtime has.
///
/// # Safety
/// `F` must be the routine's type.
unsafe fn original<F: Copy>(name: &CStr, next: FindNext) -> Result<F> {
    let address = match llvm_answers()? {
        true => (libomptarget()?.library.address(name))
            .ok_or_else(|| error!(RuntimeError, "libomptarget lacks {name:?}"))?,
        false => passing::next_definition(name, next)?,
    };
    // SAFETY: the caller vouches for the type, which is a function pointer.
    Ok(unsafe { std::mem::transmute_copy(&address) })
}

/// `None` for the host, for a number out of range, and where memory is shared.
#[inline(always)]
pub fn device(number: c_int) -> Result<Option<(&'static DeviceTable, FrontEnd)>> {
    match LLVMS.get(number as usize).and_then(OnceLock::get) {
        Some(&known) if !images::llvm_shares_memory() => Ok(Some(known)),
        _ => find_device(number),
    }
}

/// The devices that libomptarget has named. Each keeps its number.
static LLVMS: [OnceLock<(&DeviceTable, FrontEnd)>; 16] = [const { OnceLock::new() }; 16];

fn find_device(number: c_int) -> Result<Option<(&'static DeviceTable, FrontEnd)>> {
    if number < 0 || is_switched_off()? || images::llvm_shares_memory() || is_host_in_gcc(number)? {
        return Ok(None);
    }
    // Asking for the count takes a lock, which a device that LLVM has named before can spare us.
    let (device, front_end) = match runtime::libomptarget()?
        .map(|llvm| llvm.device(number))
        .transpose()?
        .flatten()
    {
        Some(device) => {
            let found = (device_table(device)?, FrontEnd::of_libomptarget());
            LLVMS
                .get(number as usize)
                .inspect(|known| _ = known.set(found));
            (Some(device), found.1)
        }
        None if llvm_answers()? || runtime::libgomp()?.is_none() => return Ok(None),
        None if images::gcc_keeps_own_table() => return Ok(None),
        None => (libgomp()?.openmp_device(number)?, FrontEnd::GccOpenMp),
    };
    Ok(device
        .map(device_table)
        .transpose()?
        .map(|env| (env, front_end)))
}

fn is_host(number: c_int) -> Result<bool> {
    Ok(number == host_number()? || is_host_in_gcc(number)?)
}

#[inline(always)]
fn operation(number: c_int, action: Action, caller: usize) -> Result<Option<Requester>> {
    images::notice_new_libraries(caller);
    Ok(device(number)?
        .map(|(env, front_end)| Requester::now(env, Origin::new(front_end, action, caller))))
}

/// These routines return a code, which cannot say what was wrong, so the message is printed.
fn code_of(outcome: Result<()>) -> c_int {
    outcome.map_or_else(
        |failure| {
            copresent_setup::say(format_args!("warning: {failure}"));
            crate::mapping::tool::refused(&failure);
            libc::EINVAL
        },
        |()| 0,
    )
}

#[inline(always)]
fn find(by: Requester, host: usize, escapes: bool) -> Result<Option<usize>> {
    Range::byte(host).map_or(Ok(None), |byte| calls::find(&by, byte, escapes))
}

#[unsafe(no_mangle)]
pub extern "C" fn copresent_auto_omp_target_is_present(
    caller: usize,
    host: usize,
    number: c_int,
) -> c_int {
    let number = or_exit(|| plain(number, caller));
    or_exit(|| match operation(number, Action::Lookup, caller)? {
        Some(by) => Ok(find(by, host, false)?.is_some().into()),
        // SAFETY: the runtime only compares the address.
        None => Ok(unsafe { (originals(number)?.omp_target_is_present)(host, number) }),
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn copresent_auto_omp_get_mapped_ptr(
    caller: usize,
    host: usize,
    number: c_int,
) -> usize {
    let number = or_exit(|| plain(number, caller));
    or_exit(|| match operation(number, Action::Lookup, caller)? {
        Some(by) => Ok(find(by, host, true)?.unwrap_or(0)),
        None if number == -1 || runtime::offload_is_disabled() || is_host(number)? => Ok(host),
        None if llvm_answers()? && number >= 0 => {
            Ok(runtime::Runtime::device_address(libomptarget()?, number, host).unwrap_or(0))
        }
        None => Ok(runtime::Runtime::device_address(libgomp()?, number, host).unwrap_or(0)),
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_auto_omp_target_associate_ptr(
    caller: usize,
    host: usize,
    memory: usize,
    bytes: usize,
    offset: usize,
    number: c_int,
) -> c_int {
    let number = or_exit(|| plain(number, caller));
    or_exit(|| match operation(number, Action::Associate, caller)? {
        Some(_) if bytes == 0 => Ok(0),
        Some(by) => Ok(code_of(
            Range::new(host, bytes)
                .map_err(Into::into)
                .and_then(|host| {
                    calls::associate_by_hand(
                        &by,
                        host,
                        Range::byte(memory)?.start().wrapping_add(offset),
                    )
                }),
        )),
        // SAFETY: the arguments are the program's.
        None => Ok(unsafe {
            (originals(number)?.omp_target_associate_ptr)(host, memory, bytes, offset, number)
        }),
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_auto_omp_target_disassociate_ptr(
    caller: usize,
    host: usize,
    number: c_int,
) -> c_int {
    let number = or_exit(|| plain(number, caller));
    or_exit(|| match operation(number, Action::Associate, caller)? {
        Some(by) => Ok(code_of(calls::disassociate_by_hand(&by, host))),
        // SAFETY: the arguments are the program's.
        None => Ok(unsafe { (originals(number)?.omp_target_disassociate_ptr)(host, number) }),
    })
}

pub fn allocate_or_null(env: &'static DeviceTable, bytes: usize) -> Result<usize> {
    crate::mapping::current::stay();
    match allocation::allocate(env, bytes, false) {
        Err(failure) if failure.status == Status::NoMemory => Ok(0),
        outcome => outcome,
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn copresent_auto_omp_target_alloc(
    caller: usize,
    bytes: usize,
    number: c_int,
) -> usize {
    let number = or_exit(|| plain(number, caller));
    or_exit(|| match device(number)? {
        Some((env, _)) => allocate_or_null(env, bytes),
        // SAFETY: the runtime checks the number.
        None => Ok(unsafe { (originals(number)?.omp_target_alloc)(bytes, number) }),
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_auto_omp_target_free(
    caller: usize,
    memory: usize,
    number: c_int,
) {
    or_exit(|| {
        let number = plain(number, caller)?;
        if allocation::is_ours(memory) {
            let front_end = device(number)?.map_or(FrontEnd::Api, |(_, front_end)| front_end);
            // Memory that is still associated stays, since kernels may yet use it.
            code_of(calls::free(
                Origin::new(front_end, Action::Exit, caller),
                memory,
            ));
        } else {
            // SAFETY: the memory is the program's to free.
            unsafe { (originals(number)?.omp_target_free)(memory, number) };
        }
        Ok(())
    });
}

#[inline]
fn plain_pair((to, from): (c_int, c_int), caller: usize) -> (c_int, c_int) {
    or_exit(|| Ok((plain(to, caller)?, plain(from, caller)?)))
}

/// Copies if one side is a device of ours, and the other is that too or the host.
fn copy(
    caller: usize,
    devices: (c_int, c_int),
    block: impl FnOnce() -> Result<Option<StridedCopy>>,
) -> Result<Option<c_int>> {
    let (to, from) = (device(devices.0)?, device(devices.1)?);
    let Some((env, front_end)) = to.or(from) else {
        return Ok(None);
    };
    if (to.is_none() && !is_host(devices.0)?) || (from.is_none() && !is_host(devices.1)?) {
        return Ok(Some(libc::EINVAL));
    }
    let by = Requester::now(env, Origin::new(front_end, Action::Copy, caller));
    let (to, from) = (to.map(|(env, _)| env), from.map(|(env, _)| env));
    Ok(Some(code_of(block().and_then(|block| {
        block.map_or(Ok(()), |block| calls::copy(&by, &block, to, from))
    }))))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_auto_omp_target_memcpy(
    caller: usize,
    to: usize,
    from: usize,
    bytes: usize,
    to_offset: usize,
    from_offset: usize,
    to_device: c_int,
    from_device: c_int,
) -> c_int {
    let (to_device, from_device) = plain_pair((to_device, from_device), caller);
    let block = || {
        if bytes == 0 {
            return Ok(None);
        }
        let to = Range::byte(to)?.start().wrapping_add(to_offset);
        let from = Range::byte(from)?.start().wrapping_add(from_offset);
        Ok(Some(StridedCopy::contiguous(to, from, bytes)))
    };
    or_exit(|| match copy(caller, (to_device, from_device), block)? {
        Some(code) => Ok(code),
        // SAFETY: the arguments are the program's.
        None => Ok(unsafe {
            (originals(to_device)?.omp_target_memcpy)(
                to,
                from,
                bytes,
                to_offset,
                from_offset,
                to_device,
                from_device,
            )
        }),
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_auto_omp_target_memcpy_rect(
    caller: usize,
    to: usize,
    from: usize,
    element_bytes: usize,
    rank: c_int,
    volume: *const usize,
    to_offsets: *const usize,
    from_offsets: *const usize,
    to_dimensions: *const usize,
    from_dimensions: *const usize,
    to_device: c_int,
    from_device: c_int,
) -> c_int {
    // Two null arrays ask for the highest rank.
    if to == 0 && from == 0 {
        return c_int::MAX;
    }
    let (to_device, from_device) = plain_pair((to_device, from_device), caller);
    // SAFETY: the arguments are the program's.
    or_exit(|| unsafe {
        let block = || {
            read_openmp_rect(
                element_bytes,
                rank,
                volume,
                (to, to_offsets, to_dimensions),
                (from, from_offsets, from_dimensions),
            )
        };
        Ok(match copy(caller, (to_device, from_device), block)? {
            Some(code) => code,
            None => (originals(to_device)?.omp_target_memcpy_rect)(
                to,
                from,
                element_bytes,
                rank,
                volume,
                to_offsets,
                from_offsets,
                to_dimensions,
                from_dimensions,
                to_device,
                from_device,
            ),
        })
    })
}
