//! The runtimes' own versions of what we interpose, each from its runtime's handle.

use std::ffi::{CStr, c_int, c_uint};
use std::path::Path;
use std::sync::OnceLock;

use crate::interpose::is_switched_off;
use crate::interpose::llvm::items::KernelArguments;
use crate::runtime::{self, Libgomp, Libomptarget};
use crate::sys::error::{Result, error};
use crate::sys::loader::{Library, function_table};

type Addresses = *mut usize;
type Sizes = *mut usize;
type Kinds = *mut u16;
pub type Standalone =
    unsafe extern "C" fn(c_int, usize, Addresses, Sizes, Kinds, c_int, c_int, ...);
pub type TargetStandalone =
    unsafe extern "C" fn(c_int, usize, Addresses, Sizes, Kinds, c_uint, *mut usize);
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
pub type TaskRoutine = unsafe extern "C" fn(i32, *mut usize) -> i32;

function_table! {
    GccOriginals {
        GOACC_parallel_keyed: unsafe extern "C" fn(c_int, usize, usize, Addresses, Sizes, Kinds, ...),
        GOACC_data_start: unsafe extern "C" fn(c_int, usize, Addresses, Sizes, Kinds),
        GOACC_data_end: unsafe extern "C" fn(),
        GOACC_enter_data: Standalone,
        GOACC_exit_data: Standalone,
        GOACC_update: Standalone,
        GOACC_wait: unsafe extern "C" fn(c_int, c_int, ...),
        acc_init: unsafe extern "C" fn(c_int),
        acc_shutdown: unsafe extern "C" fn(c_int),
        acc_set_device_type: unsafe extern "C" fn(c_int),
        acc_malloc: unsafe extern "C" fn(usize) -> usize,
        acc_free: unsafe extern "C" fn(usize),
        acc_map_data: unsafe extern "C" fn(usize, usize, usize),
        acc_unmap_data: unsafe extern "C" fn(usize),
        acc_deviceptr: unsafe extern "C" fn(usize) -> usize,
        acc_hostptr: unsafe extern "C" fn(usize) -> usize,
        acc_memcpy_to_device_async: unsafe extern "C" fn(usize, usize, usize, c_int),
        acc_memcpy_from_device_async: unsafe extern "C" fn(usize, usize, usize, c_int),
        GOMP_target_ext: unsafe extern "C" fn(c_int, usize, usize, Addresses, Sizes, Kinds, c_uint, *mut usize, *mut usize),
        GOMP_target_update_ext: TargetStandalone,
        GOMP_target_enter_exit_data: TargetStandalone,
        GOMP_taskwait: unsafe extern "C" fn(),
        GOMP_taskwait_depend: unsafe extern "C" fn(*mut usize),
        GOMP_offload_register_ver: unsafe extern "C" fn(c_uint, usize, c_int, usize),
        GOMP_offload_unregister_ver: unsafe extern "C" fn(c_uint, usize, c_int, usize),
    }
}

function_table! {
    LlvmOriginals {
        __tgt_register_lib: unsafe extern "C" fn(usize),
        __tgt_unregister_lib: unsafe extern "C" fn(usize),
        __tgt_target_data_begin_mapper: DataConstruct,
        __tgt_target_data_end_mapper: DataConstruct,
        __tgt_target_data_update_mapper: DataConstruct,
        __tgt_target_kernel: unsafe extern "C" fn(usize, i64, i32, i32, usize, *mut KernelArguments) -> c_int,
        __tgt_mapper_num_components: unsafe extern "C" fn(usize) -> i64,
        __tgt_push_mapper_component: unsafe extern "C" fn(usize, usize, usize, i64, u64, usize),
    }
}

function_table! {
    /// libomp's, which a program may have without libomptarget.
    TaskOriginals {
        __kmpc_omp_target_task_alloc: unsafe extern "C" fn(usize, i32, i32, usize, usize, TaskRoutine, i64) -> *mut usize,
        __kmpc_global_thread_num: unsafe extern "C" fn(usize) -> i32,
        __kmpc_omp_get_target_async_handle_ptr: unsafe extern "C" fn(i32) -> usize,
        omp_set_default_device: unsafe extern "C" fn(c_int),
    }
}

function_table! {
    /// What both runtimes have under one name.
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

fn load<T>(
    library: Library,
    table: impl FnOnce(&dyn Fn(&CStr) -> Option<usize>) -> Result<T, &'static str>,
) -> Result<T> {
    table(&|name| library.address(name)).map_err(|name| {
        error!(
            RuntimeError,
            "the offload runtime lacks {name}; it is too old"
        )
    })
}

/// Initialises outside the cell, since finding a runtime can run constructors that call us.
#[inline]
fn once<T>(cell: &'static OnceLock<T>, make: impl FnOnce() -> Result<T>) -> Result<&'static T> {
    match cell.get() {
        Some(value) => Ok(value),
        None => make().map(|value| cell.get_or_init(|| value)),
    }
}

pub struct GccEntryPoints {
    pub runtime: &'static Libgomp,
    pub original: GccOriginals,
    pub routines: Routines,
}

#[inline]
pub fn libgomp() -> Result<&'static GccEntryPoints> {
    static LIBGOMP: OnceLock<GccEntryPoints> = OnceLock::new();
    once(&LIBGOMP, || {
        // A linker drops libgomp if we define everything that the program uses from it.
        if runtime::libgomp()?.is_none() {
            Library::open(Path::new("libgomp.so.1"))
                .map_err(|cause| error!(RuntimeError, "{cause}"))?;
        }
        let runtime = runtime::libgomp()?.ok_or_else(|| {
            error!(
                RuntimeError,
                "libgomp.so.1 is not GCC's libgomp\n  try: see what `copresent doctor PROGRAM` says"
            )
        })?;
        if !is_switched_off()? {
            runtime.note_decoded();
        }
        Ok(GccEntryPoints {
            runtime,
            original: load(runtime.library, |find| GccOriginals::load(find))?,
            routines: load(runtime.library, |find| Routines::load(find))?,
        })
    })
}

pub struct LlvmEntryPoints {
    pub runtime: &'static Libomptarget,
    pub original: LlvmOriginals,
    pub routines: Routines,
}

#[inline]
pub fn libomptarget() -> Result<&'static LlvmEntryPoints> {
    static LIBOMPTARGET: OnceLock<LlvmEntryPoints> = OnceLock::new();
    once(&LIBOMPTARGET, || {
        let runtime = runtime::libomptarget()?.ok_or_else(|| {
            error!(
                RuntimeError,
                "libomptarget is not loaded\n  try: link the LLVM code with -Wl,--no-as-needed"
            )
        })?;
        Ok(LlvmEntryPoints {
            runtime,
            original: load(runtime.library, |find| LlvmOriginals::load(find))?,
            routines: load(runtime.library, |find| Routines::load(find))?,
        })
    })
}

pub fn libomp() -> Result<&'static TaskOriginals> {
    static LIBOMP: OnceLock<TaskOriginals> = OnceLock::new();
    once(&LIBOMP, || {
        let library = Library::defining(c"__kmpc_fork_call")
            .ok_or_else(|| error!(RuntimeError, "libomp is not loaded"))?;
        load(library, |find| TaskOriginals::load(find))
    })
}
