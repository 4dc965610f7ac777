//! OpenMP's default device, which each runtime keeps for itself.

use std::ffi::c_int;

use copresent_abi::gcc::DeviceNumber;

use crate::interpose::gcc::openacc::device::in_region;
use crate::interpose::passing::{self, FindNext};
use crate::interpose::{is_switched_off, or_exit};
use crate::mapping::current::{self, Model, Place};
use crate::runtime::{self, libomp};
use crate::sys::error::Result;

#[unsafe(no_mangle)]
pub extern "C" fn copresent_auto_omp_set_default_device(_caller: usize, number: c_int) {
    or_exit(|| {
        let (gomp, llvm) = (runtime::libgomp()?, runtime::libomptarget()?);
        let is_ours = (gomp.is_some() || llvm.is_some()) && !is_switched_off()?;
        let named = DeviceNumber::in_routine(number);
        if is_ours && named == DeviceNumber::Default {
            return Ok(());
        }
        // SAFETY: each runtime only stores the number.
        unsafe {
            gomp.inspect(|gomp| (gomp.functions.omp_set_default_device)(number));
            _ = libomp().inspect(|libomp| (libomp.omp_set_default_device)(number));
        }
        if !is_ours {
            return Ok(());
        }
        if named == DeviceNumber::Host {
            // libgomp 12 has made that 0, and libomptarget has no such device.
            gomp.filter(|gomp| gomp.default_device() != number)
                .inspect(|gomp| gomp.move_openmp(None));
            llvm.inspect(|llvm| llvm.choose_host());
        }
        let place = match super::device(number)? {
            Some((env, _)) => Place::Device(env.number()),
            None if named == DeviceNumber::Host || super::is_host(number)? => Place::Host,
            None => return current::note_unknown_choice(),
        };
        current::choose_in(Model::OpenMp, place, in_region)
    });
}

/// `None` if neither runtime is loaded. A worker may ask before its first construct, so this
/// follows the main thread too.
pub(super) fn default_device(caller: usize) -> Result<Option<c_int>> {
    let llvm = runtime::libomptarget()?;
    if let Some(llvm) = llvm.filter(|llvm| llvm.has_code_at(caller)) {
        return Ok(Some(llvm.default_device()));
    }
    let of_gcc = runtime::libgomp()?.map(|gomp| -> Result<_> {
        current::steer_gcc(gomp, in_region)?;
        Ok((gomp.default_device(), gomp.in_parallel_region()))
    });
    llvm.map_or(Ok(()), |llvm| current::steer_llvm(llvm, in_region))?;
    // They differ only after a choice inside a task, which the other runtime did not see end.
    Ok(match (of_gcc.transpose()?, llvm) {
        (Some((number, true)), _) | (Some((number, _)), None) => Some(number),
        (_, llvm) => llvm.map(|llvm| llvm.default_device()),
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn copresent_auto_omp_get_default_device(caller: usize, next: FindNext) -> c_int {
    or_exit(|| {
        if let Some(number) = default_device(caller)? {
            return Ok(number);
        }
        let routine = passing::next_definition(c"omp_get_default_device", next)?;
        // SAFETY: this is the routine's type.
        Ok(unsafe { std::mem::transmute::<usize, extern "C" fn() -> c_int>(routine)() })
    })
}
