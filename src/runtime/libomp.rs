//! LLVM's libomp, which runs its tasks. A program may have it without libomptarget.

use std::ffi::c_int;

use once_cell::race::OnceBox;

use crate::sys::error::{Result, error};
use crate::sys::loader::{Library, function_table};
use copresent_abi::markers;

pub type TaskRoutine = unsafe extern "C" fn(i32, *mut usize) -> i32;

function_table! {
    Libomp {
        __kmpc_omp_target_task_alloc: unsafe extern "C" fn(usize, i32, i32, usize, usize, TaskRoutine, i64) -> *mut usize,
        __kmpc_global_thread_num: unsafe extern "C" fn(usize) -> i32,
        __kmpc_omp_get_target_async_handle_ptr: unsafe extern "C" fn(i32) -> usize,
        omp_set_default_device: unsafe extern "C" fn(c_int),
    }
}

/// Takes no lock, since finding a runtime can run constructors that call us.
pub fn libomp() -> Result<&'static Libomp> {
    static LIBOMP: OnceBox<Libomp> = OnceBox::new();
    LIBOMP.get_or_try_init(|| {
        let library = Library::defining(markers::LIBOMP.0)
            .ok_or_else(|| error!(RuntimeError, "libomp is not loaded"))?;
        Libomp::load(|name| library.address(name))
            .map(Box::new)
            .map_err(|name| {
                error!(
                    RuntimeError,
                    "libomp lacks {name}; LLVM 19 or later is needed"
                )
            })
    })
}
