//! OpenMP's device memory routines, which every runtime has under the same names.

use std::ffi::c_int;

use crate::sys::loader::function_table;

function_table! {
    Routines {
        omp_target_is_present: unsafe extern "C" fn(usize, c_int) -> c_int,
        omp_target_associate_ptr: unsafe extern "C" fn(usize, usize, usize, usize, c_int) -> c_int,
        omp_target_disassociate_ptr: unsafe extern "C" fn(usize, c_int) -> c_int,
        omp_target_alloc: unsafe extern "C" fn(usize, c_int) -> usize,
        omp_target_free: unsafe extern "C" fn(usize, c_int),
        omp_target_memcpy: unsafe extern "C" fn(usize, usize, usize, usize, usize, c_int, c_int) -> c_int,
        omp_target_memcpy_rect: unsafe extern "C" fn(
            usize, usize, usize, c_int, *const usize, *const usize, *const usize, *const usize, *const usize, c_int, c_int,
        ) -> c_int,
    }
}
