//! OpenMP's default device, which each runtime keeps for itself.

use std::ffi::c_int;

use crate::interpose::gcc::openacc::device::in_region;
use crate::interpose::passing::{self, FindNext};
use crate::interpose::{is_switched_off, or_exit};
use crate::mapping::current::{self, Model, Place};
use crate::runtime::{self, libomp};
use crate::sys::error::Result;

/// `omp_initial_device`.
const HOST: c_int = -1;

#[unsafe(no_mangle)]
pub extern "C" fn copresent_auto_omp_set_default_device(_caller: usize, number: c_int) {
    or_exit(|| {
        let (gomp, llvm) = (runtime::libgomp()?, runtime::libomptarget()?);
        // SAFETY: each runtime only stores the number.
        unsafe {
            gomp.inspect(|gomp| (gomp.functions.omp_set_default_device)(number));
            _ = libomp().inspect(|libomp| (libomp.omp_set_default_device)(number));
        }
        if (gomp.is_none() && llvm.is_none()) || is_switched_off()? {
            return Ok(());
        }
        let place = match super::device(number)? {
            Some((env, _)) => Place::Device(env.number()),
            None if number == HOST || super::is_host(number)? => Place::Host,
            None => return current::note_unknown_choice(),
        };
        current::choose_in(Model::OpenMp, place, in_region)
    });
}

/// A worker may ask before its first construct, so this follows the main thread too.
#[unsafe(no_mangle)]
pub extern "C" fn copresent_auto_omp_get_default_device(caller: usize, next: FindNext) -> c_int {
    or_exit(|| {
        let llvm = runtime::libomptarget()?;
        if let Some(llvm) = llvm.filter(|llvm| llvm.has_code_at(caller)) {
            return Ok(llvm.default_device());
        }
        let of_gcc = runtime::libgomp()?.map(|gomp| -> Result<_> {
            current::steer_gcc(gomp, in_region)?;
            // SAFETY: no preconditions.
            let number = unsafe { (gomp.functions.omp_get_default_device)() };
            Ok((number, gomp.in_parallel_region()))
        });
        llvm.map_or(Ok(()), |llvm| current::steer_llvm(llvm, in_region))?;
        // They differ only after a choice inside a task, which the other runtime did not see end.
        match (of_gcc.transpose()?, llvm) {
            (Some((number, true)), _) | (Some((number, _)), None) => Ok(number),
            (_, Some(llvm)) => Ok(llvm.default_device()),
            (None, None) => {
                let routine = passing::next_definition(c"omp_get_default_device", next)?;
                // SAFETY: this is the routine's type.
                Ok(unsafe { std::mem::transmute::<usize, extern "C" fn() -> c_int>(routine)() })
            }
        }
    })
}
