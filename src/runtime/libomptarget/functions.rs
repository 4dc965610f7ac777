//! libomptarget's functions, except for those that OpenMP gives every runtime.

use std::ffi::{c_int, c_void};

use crate::sys::loader::function_table;

pub type DataConstruct = unsafe extern "C" fn(
    usize,
    i64,
    i32,
    *mut usize,
    *mut usize,
    *mut i64,
    *mut u64,
    *mut usize,
    *mut usize,
);

function_table! {
    /// libomptarget's handle also finds libomp, which it depends on.
    Functions {
        __tgt_register_lib: unsafe extern "C" fn(usize),
        __tgt_unregister_lib: unsafe extern "C" fn(usize),
        __tgt_target_data_begin_mapper: DataConstruct,
        __tgt_target_data_end_mapper: DataConstruct,
        __tgt_target_data_update_mapper: DataConstruct,
        __tgt_target_kernel: unsafe extern "C" fn(usize, i64, i32, i32, usize, *mut c_void) -> c_int,
        __tgt_mapper_num_components: unsafe extern "C" fn(usize) -> i64,
        __tgt_push_mapper_component: unsafe extern "C" fn(usize, usize, usize, i64, u64, usize),
        __tgt_rtl_init: unsafe extern "C" fn(),
        omp_get_num_devices: unsafe extern "C" fn() -> c_int,
        omp_get_default_device: unsafe extern "C" fn() -> c_int,
        omp_set_default_device: unsafe extern "C" fn(c_int),
        omp_get_mapped_ptr: unsafe extern "C" fn(usize, c_int) -> usize,
        omp_get_interop_int: unsafe extern "C" fn(usize, c_int, *mut c_int) -> isize,
        omp_get_interop_ptr: unsafe extern "C" fn(usize, c_int, *mut c_int) -> usize,
    }
}
