//! OpenMP's asynchronous memory routines. libomptarget makes the task, with its dependences, for a
//! copy of nothing; the real copy is ours, so that it is ordered and counted.

use std::ffi::{CStr, c_int};

use copresent_table::Range;
use copresent_table::section::StridedCopy;

use crate::exec::tasks::Touch;
use crate::interpose::llvm::tasks::{Errand, with_errand};
use crate::interpose::passing::{self, FindNext};
use crate::interpose::{libomptarget, or_exit};
use crate::sys::error::{Result, error};
use crate::sys::rect::read_openmp_rect;

type Memcpy =
    unsafe extern "C" fn(usize, usize, usize, usize, usize, c_int, c_int, c_int, usize) -> c_int;
type Numbers = *const usize;
type MemcpyRect = unsafe extern "C" fn(
    usize,
    usize,
    usize,
    c_int,
    Numbers,
    Numbers,
    Numbers,
    Numbers,
    Numbers,
    c_int,
    c_int,
    c_int,
    usize,
) -> c_int;
type Memset = unsafe extern "C" fn(usize, c_int, usize, c_int, c_int, usize) -> usize;

/// The count and the list of dependence objects.
type Dependences = (c_int, usize);

/// # Safety
/// `F` must be the routine's type.
unsafe fn original<F: Copy>(name: &CStr, next: FindNext) -> Result<F> {
    let address = match super::llvm_answers()? {
        true => (libomptarget()?.library.address(name))
            .ok_or_else(|| error!(RuntimeError, "libomptarget lacks {name:?}"))?,
        false => passing::next_definition(name, next)?,
    };
    // SAFETY: the caller vouches for the type, which is a function pointer.
    Ok(unsafe { std::mem::transmute_copy(&address) })
}

/// `None` if the copy is not one for us to make, which leaves its errors to the runtime too.
///
/// # Safety
/// The dependences must be the program's.
unsafe fn defer(
    caller: usize,
    block: Result<Option<StridedCopy>>,
    devices: (c_int, c_int),
    (count, list): Dependences,
    next: FindNext,
) -> Result<Option<c_int>> {
    let Ok(Some(block)) = block else {
        return Ok(None);
    };
    let ranges = (
        block.shape.destination_range(block.destination),
        block.shape.source_range(block.source),
    );
    let is_ours = super::llvm_answers()?
        && (super::device(devices.0)?.is_some() || super::device(devices.1)?.is_some());
    let ((Ok(to), Ok(from)), true) = (ranges, is_ours) else {
        return Ok(None);
    };
    let copy = move || or_exit(|| super::copy(caller, devices, || Ok(Some(block))).map(drop));
    let errand = Errand {
        touches: vec![Touch::Bytes(to), Touch::Bytes(from)],
        work: Some(Box::new(copy)),
    };
    // SAFETY: this is the routine's type, and it copies nothing.
    unsafe {
        let routine: Memcpy = original(c"omp_target_memcpy_async", next)?;
        let (to, from) = (to.start(), from.start());
        let make_task = || routine(to, from, 0, 0, 0, devices.0, devices.1, count, list);
        Ok(Some(with_errand(errand, make_task)))
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_auto_omp_target_memcpy_async(
    caller: usize,
    next: FindNext,
    to: usize,
    from: usize,
    bytes: usize,
    to_offset: usize,
    from_offset: usize,
    to_device: c_int,
    from_device: c_int,
    count: c_int,
    list: usize,
) -> c_int {
    let block = (to != 0 && from != 0 && bytes != 0).then(|| {
        let (to, from) = (to.wrapping_add(to_offset), from.wrapping_add(from_offset));
        StridedCopy::contiguous(to, from, bytes)
    });
    // SAFETY: the arguments are the program's.
    or_exit(|| unsafe {
        match defer(
            caller,
            Ok(block),
            (to_device, from_device),
            (count, list),
            next,
        )? {
            Some(code) => Ok(code),
            None => Ok(original::<Memcpy>(c"omp_target_memcpy_async", next)?(
                to,
                from,
                bytes,
                to_offset,
                from_offset,
                to_device,
                from_device,
                count,
                list,
            )),
        }
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_auto_omp_target_memcpy_rect_async(
    caller: usize,
    next: FindNext,
    to: usize,
    from: usize,
    element_bytes: usize,
    rank: c_int,
    volume: Numbers,
    to_offsets: Numbers,
    from_offsets: Numbers,
    to_dimensions: Numbers,
    from_dimensions: Numbers,
    to_device: c_int,
    from_device: c_int,
    count: c_int,
    list: usize,
) -> c_int {
    // SAFETY: the arguments are the program's.
    or_exit(|| unsafe {
        let sides = (
            (to, to_offsets, to_dimensions),
            (from, from_offsets, from_dimensions),
        );
        let block = match to == 0 || from == 0 {
            true => Ok(None),
            false => read_openmp_rect(element_bytes, rank, volume, sides.0, sides.1),
        };
        match defer(caller, block, (to_device, from_device), (count, list), next)? {
            Some(code) => Ok(code),
            None => Ok(original::<MemcpyRect>(
                c"omp_target_memcpy_rect_async",
                next,
            )?(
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
                count,
                list,
            )),
        }
    })
}

/// The runtime does the filling, but other front ends wait for it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_auto_omp_target_memset_async(
    _caller: usize,
    next: FindNext,
    memory: usize,
    value: c_int,
    bytes: usize,
    device: c_int,
    count: c_int,
    list: usize,
) -> usize {
    let errand = Errand {
        touches: Range::new(memory, bytes)
            .into_iter()
            .map(Touch::Bytes)
            .collect(),
        work: None,
    };
    // SAFETY: the arguments are the program's.
    or_exit(|| unsafe {
        let routine: Memset = original(c"omp_target_memset_async", next)?;
        let make_task = || routine(memory, value, bytes, device, count, list);
        Ok(with_errand(errand, make_task))
    })
}
