//! GCC's images. The CPU device's plugin registers one for the globals of each library.

use std::collections::HashSet;
use std::ffi::{CStr, c_char, c_int, c_uint};
use std::sync::{Arc, Once, OnceLock};

use copresent_abi::gcc::{self, NvptxImage};
use copresent_setup::{DeviceKind, object_at};
use copresent_table::Range;

use super::reach::{Symbols, read_ptx, touched_in_process};
use super::{gcc_kernels, libraries};
use crate::device::Device;
use crate::interpose::{is_switched_off, libgomp, or_exit};
use crate::mapping::current;
use crate::mapping::globals::{self, Code, Compiler, Variable};
use crate::runtime::Runtime;
use crate::sys::error::{Result, error};
use crate::sys::host::{self, ProcessMemory};
use crate::sys::tenants;

/// The CPU device takes the place of the AMD plugin.
const CPU_IMAGE: c_int = 8;
const NVPTX_IMAGE: c_int = 5;

/// What GCC's code `requires` that libgomp cannot give on our mappings.
static REQUIREMENT: OnceLock<&str> = OnceLock::new();

#[inline]
pub fn gcc_keeps_own_table() -> bool {
    REQUIREMENT.get().is_some()
}

/// Fails if that has cost the program all of its devices, and it may not fall back to the host.
#[cold]
pub fn check_gcc_requirement() -> Result<()> {
    let setting = std::env::var_os("OMP_TARGET_OFFLOAD").unwrap_or_default();
    match REQUIREMENT.get() {
        Some(clause)
            if setting.eq_ignore_ascii_case("mandatory") && libgomp()?.device_count() == 0 =>
        {
            Err(error!(
                NoDevice,
                "GCC's code requires {clause}, which no device has\n  \
                 try: set OMP_TARGET_OFFLOAD=default to run it on the host"
            ))
        }
        _ => Ok(()),
    }
}

/// For a directive of another compiler's that maps into our table.
#[inline]
pub fn warn_if_gcc_keeps_own_table() {
    static WARNING: Once = Once::new();
    if let Some(clause) = REQUIREMENT.get() {
        WARNING.call_once(|| {
            copresent_setup::say(format_args!(
                "warning: GCC's code requires {clause}, so it does not see what LLVM's code maps"
            ))
        });
    }
}

fn note_requirements(version: c_uint, image: usize) -> Result<()> {
    let clause =
        gcc::requirement_of_own_table(version, image, &ProcessMemory).map_err(|cause| {
            error!(
                Invalid,
                "{cause} in {}: this GCC is newer than copresent knows\n  \
             try: run with --no-auto and share the data by hand",
                object_at(image).unwrap_or_default().display()
            )
        })?;
    if let Some(clause) = clause
        && REQUIREMENT.set(clause).is_ok()
    {
        current::invalidate();
    }
    Ok(())
}

struct GccCode {
    /// `None` for another kind of image, or for a layout that we do not know.
    nvptx: Option<NvptxImage>,
    /// Read when a global first turns out to be another image's too.
    ptx: OnceLock<Option<Symbols>>,
}

impl GccCode {
    /// The host addresses of the variables whose copy in this image a kernel cannot name.
    fn unused_on_gpu(&self, kernel: usize) -> Option<HashSet<usize>> {
        let image = self.nvptx.as_ref()?;
        let Some(&(_, kernel)) = image.kernels.iter().find(|&&(host, _)| host == kernel) else {
            return Some(image.variables.iter().map(|&(host, _)| host).collect());
        };
        let name = |address| {
            // SAFETY: GCC's names end with a NUL, and the image of a launched kernel is loaded.
            let name = unsafe { CStr::from_ptr(address as *const c_char) };
            name.to_str().ok()
        };
        let text = |&file: &Range| host::with_bytes(file, |it| String::from_utf8_lossy(it).into());
        let ptx = self
            .ptx
            .get_or_init(|| read_ptx(image.files.iter().map(text)));
        let unused = ptx.as_ref()?.unused_by(name(kernel)?)?;
        let variables = image.variables.iter();
        let variables = variables.filter(|it| name(it.1).is_some_and(|it| unused.contains(it)));
        Some(variables.map(|&(host, _)| host).collect())
    }
}

impl Code for GccCode {
    fn locate(&self, device: &Device, variables: &[Variable]) -> Result<Vec<Option<usize>>> {
        let libgomp = libgomp()?;
        let number = libgomp.open(device)?;
        let locate = |variable: &Variable| libgomp.device_address(number?, variable.host.start());
        Ok(variables.iter().map(locate).collect())
    }

    fn named_by(&self, device: &Device, kernel: usize, variables: &[Variable]) -> Vec<Range> {
        let kernel = tenants::without_stamp(kernel);
        let mut named: Vec<_> = variables.iter().map(|variable| variable.host).collect();
        if device.kind == DeviceKind::Cpu {
            if let Some(touched) = touched_in_process(kernel) {
                named.retain(|host| touched.range(host.start()..host.end()).next().is_some());
            }
        } else if let Some(unused) = self.unused_on_gpu(kernel) {
            named.retain(|host| !unused.contains(&host.start()));
        }
        named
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
        note_requirements(version, image)?;
        if gcc_keeps_own_table() {
            return Ok(());
        }
        let listed = gcc::image_variables(table, &ProcessMemory)?;
        let variables = listed.iter().map(|variable| Variable {
            host: variable.host,
            name: None,
            is_link: variable.is_link,
        });
        let nvptx = (device_type == NVPTX_IMAGE)
            .then(|| NvptxImage::read(version, image, table, &ProcessMemory))
            .flatten();
        if let Some(lists) = &nvptx {
            gcc_kernels::add(table, lists.clone());
        }
        let code = GccCode {
            nvptx,
            ptx: OnceLock::new(),
        };
        globals::declare(table, Compiler::Gcc, variables.collect(), Arc::new(code));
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
        gcc_kernels::remove(table);
        globals::undeclare(table, libraries::departure())?;
        // SAFETY: the arguments are the program's.
        unsafe {
            (libgomp()?.functions.GOMP_offload_unregister_ver)(version, table, device_type, image)
        };
        Ok(())
    });
}
