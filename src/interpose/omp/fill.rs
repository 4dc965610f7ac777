//! `omp_target_memset` and `omp_target_is_accessible`, which older runtimes lack.

use std::ffi::c_int;

use copresent_abi::versions::GCC_INITIAL_DEVICE;
use copresent_table::Range;
use copresent_table::section::StridedCopy;

use super::numbers::plain;
use crate::exec::calls;
use crate::interpose::or_exit;
use crate::interpose::passing::{self, FindNext};
use crate::mapping::{Action, Requester};
use crate::sys::error::Result;

/// The most that is uploaded. The device doubles it from there.
const SEED_BYTES: usize = 4096;

/// By copies, which are ordered and checked like all others.
pub(super) fn fill(by: &Requester, memory: Range, value: c_int) -> Result<()> {
    let (start, device) = (memory.start(), Some(by.env));
    by.env.check_bounds(memory)?;
    let seed = vec![value as u8; memory.len().min(SEED_BYTES)];
    let upload = StridedCopy::contiguous(start, seed.as_ptr() as usize, seed.len());
    calls::copy(by, &upload, device, None)?;
    let mut done = seed.len();
    while done < memory.len() {
        let bytes = done.min(memory.len() - done);
        calls::copy(
            by,
            &StridedCopy::contiguous(start + done, start, bytes),
            device,
            device,
        )?;
        done += bytes;
    }
    Ok(())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_auto_omp_target_memset(
    caller: usize,
    next: FindNext,
    memory: usize,
    value: c_int,
    bytes: usize,
    number: c_int,
) -> usize {
    type Memset = unsafe extern "C" fn(usize, c_int, usize, c_int) -> usize;
    or_exit(|| {
        let number = plain(number, caller)?;
        match super::operation(number, Action::Copy, caller)? {
            _ if memory == 0 || bytes == 0 => {}
            Some(by) => fill(&by, Range::new(memory, bytes)?, value)?,
            // SAFETY: the memory is the program's to fill, and this is the routine's type.
            None => unsafe {
                if super::is_host(number)? {
                    (memory as *mut u8).write_bytes(value as u8, bytes);
                } else {
                    super::original::<Memset>(c"omp_target_memset", next)?(
                        memory, value, bytes, number,
                    );
                }
            },
        }
        Ok(memory)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn copresent_auto_omp_target_is_accessible(
    caller: usize,
    next: FindNext,
    host: usize,
    bytes: usize,
    number: c_int,
) -> c_int {
    type IsAccessible = extern "C" fn(usize, usize, c_int) -> c_int;
    or_exit(|| {
        let number = plain(number, caller)?;
        let is_host = super::is_host(number)?;
        match passing::next_definition(c"omp_target_is_accessible", next) {
            Ok(routine) => {
                // SAFETY: this is the routine's type.
                let routine = unsafe { std::mem::transmute::<usize, IsAccessible>(routine) };
                // The runtime that has the routine may count its devices differently.
                Ok(routine(
                    host,
                    bytes,
                    if is_host {
                        GCC_INITIAL_DEVICE.value
                    } else {
                        number
                    },
                ))
            }
            Err(_) => Ok((is_host && host != 0 && bytes != 0).into()),
        }
    })
}
