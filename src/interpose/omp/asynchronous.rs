//! OpenMP's asynchronous memory routines. The copy is ours, so that it is ordered and counted. For
//! LLVM's code libomptarget makes the task, for a copy of nothing; for GCC's we make it.

use std::ffi::c_int;

use copresent_table::Range;
use copresent_table::section::StridedCopy;

use super::depend::{Dependences, is_gccs};
use super::fill::copresent_auto_omp_target_memset;
use super::numbers::plain;
use super::{original, plain_pair};
use crate::exec::tasks::Touch;
use crate::interpose::gcc::tasks::after_depend_objects;
use crate::interpose::llvm::tasks::{Errand, with_errand};
use crate::interpose::passing::{self, FindNext};
use crate::interpose::{is_switched_off, or_exit};
use crate::mapping::{Action, FrontEnd, Origin};
use crate::sys::error::Result;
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

/// # Safety
/// The dependences must be the program's, and GCC's.
unsafe fn in_gcc_task(
    caller: usize,
    ranges: &[Range],
    (count, list): Dependences,
    work: impl FnOnce() -> Result<()> + Send + 'static,
) -> Result<()> {
    let origin = Origin::new(FrontEnd::GccOpenMp, Action::Copy, caller);
    let touches = ranges.iter().copied().map(Touch::Bytes).collect();
    let objects = (if list == 0 { 0 } else { count.max(0) as usize }, list);
    // SAFETY: as the caller promises.
    unsafe { after_depend_objects(origin, touches, objects, work) }
}

/// The answer to GCC's code, whose libgomp may have no such routine. `None` if it has, and the copy
/// is no concern of ours.
///
/// # Safety
/// As for `in_gcc_task`.
unsafe fn copy_for_gcc(
    caller: usize,
    block: Result<Option<StridedCopy>>,
    devices: (c_int, c_int),
    dependences: Dependences,
    next: FindNext,
) -> Result<Option<c_int>> {
    let (to, from) = (super::device(devices.0)?, super::device(devices.1)?);
    let has_routine = || passing::next_definition(c"omp_target_memcpy_async", next).is_ok();
    if to.or(from).is_none() && !super::llvm_answers()? && has_routine() {
        return Ok(None);
    }
    if (to.is_none() && !super::is_host(devices.0)?)
        || (from.is_none() && !super::is_host(devices.1)?)
    {
        return Ok(Some(libc::EINVAL));
    }
    let checked = block.and_then(|block| {
        let ranges = block.as_ref().map(ranges_of).transpose()?;
        Ok((block, ranges))
    });
    let (block, ranges) = match checked {
        Ok(checked) => checked,
        Err(failure) => return Ok(Some(super::code_of(Err(failure)))),
    };
    let copy = move || match block {
        Some(block) if to.or(from).is_none() => block.shape.for_each_offset(0, |to, from| {
            let (to, from) = (block.destination + to, block.source + from);
            // SAFETY: both sides are the program's own memory.
            unsafe { std::ptr::copy(from as *const u8, to as *mut u8, block.shape.row_bytes()) };
            Ok(())
        }),
        block => super::copy(caller, devices, || Ok(block)).map(drop),
    };
    // SAFETY: as the caller promises.
    unsafe {
        in_gcc_task(
            caller,
            ranges.as_ref().map_or(&[], |it| it),
            dependences,
            copy,
        )
    }?;
    Ok(Some(0))
}

fn ranges_of(block: &StridedCopy) -> Result<[Range; 2]> {
    let to = block.shape.destination_range(block.destination)?;
    Ok([to, block.shape.source_range(block.source)?])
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
    if !is_switched_off()? && is_gccs(caller, (count, list))? {
        // SAFETY: as the caller promises.
        return unsafe { copy_for_gcc(caller, block, devices, (count, list), next) };
    }
    let Ok(Some(block)) = block else {
        return Ok(None);
    };
    let is_ours = super::llvm_answers()?
        && (super::device(devices.0)?.is_some() || super::device(devices.1)?.is_some());
    let (Ok([to, from]), true) = (ranges_of(&block), is_ours) else {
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
    let (to_device, from_device) = plain_pair((to_device, from_device), caller);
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
    // Two null arrays ask for the highest rank.
    if to == 0 && from == 0 {
        return c_int::MAX;
    }
    let (to_device, from_device) = plain_pair((to_device, from_device), caller);
    // SAFETY: the arguments are the program's.
    or_exit(|| unsafe {
        let sides = (
            (to, to_offsets, to_dimensions),
            (from, from_offsets, from_dimensions),
        );
        let block = match to == 0 || from == 0 {
            true => Range::byte(0).map(|_| None).map_err(Into::into),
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

/// For LLVM's code the runtime makes the task, which other front ends wait for.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_auto_omp_target_memset_async(
    caller: usize,
    next: FindNext,
    memory: usize,
    value: c_int,
    bytes: usize,
    device: c_int,
    count: c_int,
    list: usize,
) -> usize {
    let range = Range::new(memory, bytes).ok();
    // SAFETY: the arguments are the program's.
    or_exit(|| unsafe {
        let device = plain(device, caller)?;
        if !is_switched_off()? && is_gccs(caller, (count, list))? {
            in_gcc_task(caller, range.as_slice(), (count, list), move || {
                copresent_auto_omp_target_memset(caller, next, memory, value, bytes, device);
                Ok(())
            })?;
            return Ok(memory);
        }
        let errand = Errand {
            touches: range.into_iter().map(Touch::Bytes).collect(),
            work: None,
        };
        let routine: Memset = original(c"omp_target_memset_async", next)?;
        let make_task = || routine(memory, value, bytes, device, count, list);
        Ok(with_errand(errand, make_task))
    })
}
