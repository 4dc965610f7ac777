//! libgomp's functions, except for those that OpenMP gives every runtime.

use std::ffi::{c_int, c_long, c_uint, c_void};

use crate::sys::loader::function_table;

type Addresses = *mut usize;
type Sizes = *mut usize;
type Kinds = *mut u16;
type Standalone = unsafe extern "C" fn(c_int, usize, Addresses, Sizes, Kinds, c_int, c_int, ...);
pub type TargetStandalone =
    unsafe extern "C" fn(c_int, usize, Addresses, Sizes, Kinds, c_uint, *mut usize);
type TaskFunction = unsafe extern "C" fn(*mut c_void);

function_table! {
    /// Taken from libgomp's own handle: by name they could be LLVM's, or the automatic mode's.
    Functions {
        GOACC_parallel_keyed: unsafe extern "C" fn(c_int, usize, usize, Addresses, Sizes, Kinds, ...),
        GOACC_data_start: unsafe extern "C" fn(c_int, usize, Addresses, Sizes, Kinds),
        GOACC_data_end: unsafe extern "C" fn(),
        GOACC_enter_data: Standalone,
        GOACC_exit_data: Standalone,
        GOACC_update: Standalone,
        GOACC_wait: unsafe extern "C" fn(c_int, c_int, ...),
        acc_get_num_devices: unsafe extern "C" fn(c_int) -> c_int,
        acc_get_device_type: unsafe extern "C" fn() -> c_int,
        acc_get_device_num: unsafe extern "C" fn(c_int) -> c_int,
        acc_set_device_num: unsafe extern "C" fn(c_int, c_int),
        acc_is_present: unsafe extern "C" fn(usize, usize) -> c_int,
        acc_get_cuda_stream: unsafe extern "C" fn(c_int) -> usize,
        acc_init: unsafe extern "C" fn(c_int),
        acc_shutdown: unsafe extern "C" fn(c_int),
        acc_set_device_type: unsafe extern "C" fn(c_int),
        acc_malloc: unsafe extern "C" fn(usize) -> usize,
        acc_free: unsafe extern "C" fn(usize),
        acc_map_data: unsafe extern "C" fn(usize, usize, usize),
        acc_unmap_data: unsafe extern "C" fn(usize),
        GOMP_PLUGIN_acc_default_dim: unsafe extern "C" fn(c_uint) -> c_int,
        acc_deviceptr: unsafe extern "C" fn(usize) -> usize,
        acc_hostptr: unsafe extern "C" fn(usize) -> usize,
        acc_memcpy_to_device_async: unsafe extern "C" fn(usize, usize, usize, c_int),
        acc_memcpy_from_device_async: unsafe extern "C" fn(usize, usize, usize, c_int),
        omp_get_default_device: unsafe extern "C" fn() -> c_int,
        omp_set_default_device: unsafe extern "C" fn(c_int),
        omp_get_num_devices: unsafe extern "C" fn() -> c_int,
        omp_get_level: unsafe extern "C" fn() -> c_int,
        omp_get_num_threads: unsafe extern "C" fn() -> c_int,
        omp_init_nest_lock: unsafe extern "C" fn(*mut [usize; 2]),
        omp_set_nest_lock: unsafe extern "C" fn(*mut [usize; 2]),
        omp_fulfill_event: unsafe extern "C" fn(usize),
        GOMP_target_data_ext: unsafe extern "C" fn(c_int, usize, *mut usize, *mut usize, *mut u16),
        GOMP_target_end_data: unsafe extern "C" fn(),
        GOMP_target_ext: unsafe extern "C" fn(c_int, usize, usize, Addresses, Sizes, Kinds, c_uint, *mut usize, *mut usize),
        GOMP_target_update_ext: TargetStandalone,
        GOMP_target_enter_exit_data: TargetStandalone,
        GOMP_taskgroup_start: unsafe extern "C" fn(),
        GOMP_taskgroup_end: unsafe extern "C" fn(),
        GOMP_taskwait_depend: unsafe extern "C" fn(*mut usize),
        GOMP_offload_register_ver: unsafe extern "C" fn(c_uint, usize, c_int, usize),
        GOMP_offload_unregister_ver: unsafe extern "C" fn(c_uint, usize, c_int, usize),
        GOMP_task: unsafe extern "C" fn(
            TaskFunction, *mut c_void, usize, c_long, c_long, bool, c_uint, *mut usize, c_int, *mut usize,
        ),
    }
}
