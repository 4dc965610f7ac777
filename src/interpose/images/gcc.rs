//! GCC's images. The CPU device's plugin registers one for the globals of each library.

use std::ffi::{c_int, c_uint};
use std::sync::Arc;

use copresent_abi::gcc;

use super::libraries;
use crate::device::Device;
use crate::interpose::{is_switched_off, libgomp, or_exit};
use crate::mapping::globals::{self, Code, Compiler, Variable};
use crate::runtime::Runtime;
use crate::sys::error::Result;
use crate::sys::host::ProcessMemory;

/// The CPU device takes the place of the AMD plugin.
const CPU_IMAGE: c_int = 8;

struct GccCode;

impl Code for GccCode {
    fn locate(&self, device: &Device, variables: &[Variable]) -> Result<Vec<Option<usize>>> {
        let libgomp = libgomp()?;
        let number = libgomp.open(device)?;
        let locate = |variable: &Variable| libgomp.device_address(number?, variable.host.start());
        Ok(variables.iter().map(locate).collect())
    }
}

/// The CPU device calls this from inside libgomp's start-up, so it must not ask libgomp anything.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_auto_GOMP_offload_register_ver(
    _caller: usize,
    version: c_uint,
    table: usize,
    device_type: c_int,
    image: usize,
) {
    or_exit(|| {
        // SAFETY: the arguments are the program's.
        unsafe {
            (libgomp()?.functions.GOMP_offload_register_ver)(version, table, device_type, image)
        };
        if device_type == CPU_IMAGE {
            libraries::watch_for_cpu_device();
        }
        if is_switched_off()? {
            return Ok(());
        }
        let listed = gcc::image_variables(table, &ProcessMemory)?;
        let variables = listed.iter().map(|variable| Variable {
            host: variable.host,
            name: None,
            is_link: variable.is_link,
        });
        globals::declare(table, Compiler::Gcc, variables.collect(), Arc::new(GccCode));
        Ok(())
    });
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_auto_GOMP_offload_unregister_ver(
    _caller: usize,
    version: c_uint,
    table: usize,
    device_type: c_int,
    image: usize,
) {
    or_exit(|| {
        globals::undeclare(table, libraries::departure())?;
        // SAFETY: the arguments are the program's.
        unsafe {
            (libgomp()?.functions.GOMP_offload_unregister_ver)(version, table, device_type, image)
        };
        Ok(())
    });
}
