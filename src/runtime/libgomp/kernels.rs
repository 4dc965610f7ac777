//! What libgomp and its nvptx plugin know of an OpenACC kernel.

use std::ffi::{c_char, c_int};

use super::Libgomp;

pub struct GpuKernel {
    /// A `CUfunction`.
    pub function: usize,
    /// The gangs, workers and lanes that the compiler has fixed, or zero.
    pub dimensions: [u16; 3],
    pub max_threads: u32,
}

/// The plugin's record, which has not changed since GCC 8.
#[repr(C)]
struct Descriptor {
    function: usize,
    row: *const ImageRow,
    registers: c_int,
    max_threads: c_int,
}

#[repr(C)]
struct ImageRow {
    name: *const c_char,
    dimensions: [u16; 3],
}

impl Libgomp {
    /// On the thread's OpenACC device, which must be an NVIDIA GPU.
    pub fn gpu_kernel(&self, host_kernel: usize) -> Option<GpuKernel> {
        // SAFETY: libgomp's table has each kernel of a loaded image, with the plugin's record as
        // its device address. The record and the image's row last as long as the image.
        unsafe {
            let record = (self.functions.acc_deviceptr)(host_kernel) as *const Descriptor;
            // A device that shares memory gives the address back.
            let is_record = record.addr() != host_kernel;
            (if is_record { record.as_ref() } else { None }).map(|record| GpuKernel {
                function: record.function,
                dimensions: (*record.row).dimensions,
                max_threads: record.max_threads as u32,
            })
        }
    }

    /// The gangs and workers in `GOMP_OPENACC_DIM`, or zero.
    pub fn default_dimensions(&self) -> [u32; 2] {
        // SAFETY: both are dimensions.
        [0, 1].map(|i| unsafe { (self.functions.GOMP_PLUGIN_acc_default_dim)(i) } as u32)
    }
}
