//! The part of libgomp's plugin interface that both models use, and OpenMP's kernel launch.
//!
//! libgomp passes valid pointers throughout. The devices differ only in libgomp's table for each,
//! so their numbers go unused.

use std::ffi::{c_char, c_int, c_uint, c_void};

use crate::globals::{self, AddressRange};
use crate::libgomp::{self, Interface, Libgomp};
use crate::observer::around_kernel;
use crate::transfer::Transfer;
use crate::{Function, SETTINGS, exit, memory};

/// libgomp's first call, and the only one that it makes with none of its locks held.
#[unsafe(no_mangle)]
extern "C" fn GOMP_OFFLOAD_version() -> c_uint {
    globals::register_all();
    libgomp::interface() as c_uint
}

#[unsafe(no_mangle)]
extern "C" fn GOMP_OFFLOAD_get_name() -> *const c_char {
    c"gcn".as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn GOMP_OFFLOAD_get_type() -> c_int {
    libgomp::DEVICE_TYPE
}

#[unsafe(no_mangle)]
extern "C" fn GOMP_OFFLOAD_get_caps() -> c_uint {
    /// libgomp then passes the host's own version of each kernel.
    const NATIVE_EXEC: c_uint = 1 << 1;
    const OPENMP: c_uint = 1 << 2;
    const OPENACC: c_uint = 1 << 3;
    NATIVE_EXEC | OPENMP | OPENACC
}

/// `requires` holds the program's `omp requires` clauses. GCC 12 passes no argument.
#[unsafe(no_mangle)]
extern "C" fn GOMP_OFFLOAD_get_num_devices(requires: c_uint) -> c_int {
    const UNIFIED_ADDRESS: c_uint = 0x10;
    const UNIFIED_SHARED_MEMORY: c_uint = 0x20;
    const SELF_MAPS: c_uint = 0x400;
    /// Kernels are host code, and reach all of the host's memory.
    const MET: c_uint = UNIFIED_ADDRESS | UNIFIED_SHARED_MEMORY | SELF_MAPS;
    const CANNOT_BE_MET: c_int = -1;
    if libgomp::interface() != Interface::Gcc12 && requires & !MET != 0 {
        return CANNOT_BE_MET;
    }
    SETTINGS.devices as c_int
}

#[unsafe(no_mangle)]
extern "C" fn GOMP_OFFLOAD_init_device(_device: c_int) -> bool {
    exit::watch();
    true
}

#[unsafe(no_mangle)]
extern "C" fn GOMP_OFFLOAD_fini_device(_device: c_int) -> bool {
    true
}

/// Later releases pass more arguments, for features that a table of globals does not use.
#[unsafe(no_mangle)]
unsafe extern "C" fn GOMP_OFFLOAD_load_image(
    _device: c_int,
    _version: c_uint,
    image: *const c_void,
    table: *mut *mut AddressRange,
) -> c_int {
    let Some(ranges) = globals::device_ranges(image) else {
        copresent_setup::say(
            "error: the CPU device cannot run a program with an AMD GPU image; \
             build it with -foffload=disable or -foffload=nvptx-none",
        );
        return -1;
    };
    // libgomp releases the table with `free`.
    let copy = memory::allocate(size_of_val(&*ranges)).cast::<AddressRange>();
    if copy.is_null() {
        return -1;
    }
    // SAFETY: `copy` has room for the ranges, and `table` is libgomp's result variable.
    unsafe {
        copy.copy_from_nonoverlapping(ranges.as_ptr(), ranges.len());
        table.write(copy);
    }
    ranges.len() as c_int
}

#[unsafe(no_mangle)]
extern "C" fn GOMP_OFFLOAD_unload_image(
    _device: c_int,
    _version: c_uint,
    _image: *const c_void,
) -> bool {
    true
}

#[unsafe(no_mangle)]
extern "C" fn GOMP_OFFLOAD_alloc(_device: c_int, bytes: usize) -> *mut c_void {
    memory::allocate(bytes)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn GOMP_OFFLOAD_free(_device: c_int, block: *mut c_void) -> bool {
    // SAFETY: libgomp frees only what it allocated here.
    unsafe { memory::free(block) };
    true
}

macro_rules! copy_function {
    ($name:ident, $direction:ident) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(
            _device: c_int,
            to: *mut c_void,
            from: *const c_void,
            bytes: usize,
        ) -> bool {
            // SAFETY: libgomp passes valid ranges.
            unsafe { Transfer::new(to, from, bytes) }.$direction();
            true
        }
    };
}

copy_function!(GOMP_OFFLOAD_host2dev, upload);
copy_function!(GOMP_OFFLOAD_dev2host, download);
copy_function!(GOMP_OFFLOAD_dev2dev, copy);

/// Required since GCC 16.
#[unsafe(no_mangle)]
unsafe extern "C" fn GOMP_OFFLOAD_memset(
    _device: c_int,
    block: *mut c_void,
    value: c_int,
    bytes: usize,
) -> bool {
    // SAFETY: libgomp passes a valid range.
    unsafe { libc::memset(block, value, bytes) };
    true
}

#[unsafe(no_mangle)]
unsafe extern "C" fn GOMP_OFFLOAD_run(
    _device: c_int,
    kernel: Function,
    arguments: *mut c_void,
    launch: *const c_void,
) {
    // SAFETY: libgomp prepared the arguments for this kernel.
    around_kernel(|| unsafe {
        match Libgomp::get() {
            Some(libgomp) => libgomp.run_region(kernel, arguments, launch),
            // A libgomp that is linked into the program cannot be called back.
            None => kernel(arguments),
        }
    });
}
