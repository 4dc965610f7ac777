//! Whether there is an NVIDIA GPU, found out without starting the driver where possible.

use std::error::Error;
use std::ffi::{CStr, c_int, c_uint};

use libloading::Library;

/// Whether `--device auto` means the GPU.
pub fn gpu_present() -> bool {
    require_gpu().is_ok()
}

/// Like [`gpu_present`], but says why there is none.
pub fn require_gpu() -> Result<(), String> {
    if let Ok(visible) = std::env::var("CUDA_VISIBLE_DEVICES")
        && hides_every_gpu(&visible)
    {
        return Err(format!("CUDA_VISIBLE_DEVICES={visible:?} hides every GPU"));
    }
    let driver = Driver::load()?;
    // Starting the driver takes a large part of a second. It is only asked on machines that have
    // no device files yet, or that name them otherwise, as WSL does.
    if has_device_file() || driver.device_count()? > 0 {
        Ok(())
    } else {
        Err("the CUDA driver finds no GPU".into())
    }
}

/// The driver reads the list up to the first entry that is neither an index nor an identifier.
fn hides_every_gpu(visible: &str) -> bool {
    let first = visible.split(',').next().unwrap_or_default().trim();
    !(first.parse::<u32>().is_ok() || first.starts_with("GPU-") || first.starts_with("MIG-"))
}

fn has_device_file() -> bool {
    let mut files = std::fs::read_dir("/dev").into_iter().flatten().flatten();
    files.any(|file| {
        let name = file.file_name();
        let index = name.to_str().and_then(|name| name.strip_prefix("nvidia"));
        index.is_some_and(|index| index.parse::<u32>().is_ok())
    })
}

/// The few questions that are put to the CUDA driver before a program starts.
pub struct Driver(std::mem::ManuallyDrop<Library>);

impl Driver {
    /// The library stays loaded for good, since it may have started threads.
    pub fn load() -> Result<Self, String> {
        // SAFETY: the driver's constructors have no preconditions.
        match unsafe { Library::new("libcuda.so.1") } {
            Ok(library) => Ok(Self(std::mem::ManuallyDrop::new(library))),
            Err(error) => Err(format!(
                "no CUDA driver: {}",
                error.source().unwrap_or(&error)
            )),
        }
    }

    /// The newest CUDA release that the driver serves, as major and minor number.
    pub fn version(&self) -> Result<(i32, i32), String> {
        let version = self.query("cuDriverGetVersion")?;
        Ok((version / 1000, version % 1000 / 10))
    }

    /// The number of visible GPUs. This starts the driver.
    pub fn device_count(&self) -> Result<usize, String> {
        // SAFETY: this is cuInit's signature, and zero its only valid argument.
        unsafe { self.call("cuInit", |init: extern "C" fn(c_uint) -> c_int| init(0)) }?;
        Ok(self.query("cuDeviceGetCount")?.max(0) as usize)
    }

    /// The names of the visible GPUs, in order. This starts the driver.
    pub fn device_names(&self) -> Result<Vec<String>, String> {
        (0..self.device_count()? as c_int)
            .map(|ordinal| self.device_name(ordinal))
            .collect()
    }

    fn device_name(&self, ordinal: c_int) -> Result<String, String> {
        type Get = extern "C" fn(&mut c_int, c_int) -> c_int;
        type GetName = extern "C" fn(*mut u8, c_int, c_int) -> c_int;
        let mut device = 0;
        let mut name = [0; 256];
        // SAFETY: these are the functions' signatures, and the length is the buffer's.
        unsafe {
            self.call("cuDeviceGet", |get: Get| get(&mut device, ordinal))?;
            self.call("cuDeviceGetName", |get: GetName| {
                get(name.as_mut_ptr(), name.len() as c_int, device)
            })?;
        }
        let name = CStr::from_bytes_until_nul(&name).unwrap_or_default();
        Ok(name.to_string_lossy().into_owned())
    }

    /// Calls one of the functions whose only argument is the address of their result.
    fn query(&self, name: &str) -> Result<c_int, String> {
        let mut value = 0;
        // SAFETY: the callers in this file name functions of this signature.
        unsafe {
            self.call(name, |get: extern "C" fn(&mut c_int) -> c_int| {
                get(&mut value)
            })
        }?;
        Ok(value)
    }

    /// # Safety
    /// `F` must be the type of the driver's function `name`.
    unsafe fn call<F: Copy>(
        &self,
        name: &str,
        invoke: impl FnOnce(F) -> c_int,
    ) -> Result<(), String> {
        // SAFETY: the caller vouches for the type.
        let function = unsafe { self.0.get::<F>(name.as_bytes()) }
            .map_err(|_| format!("the CUDA driver lacks {name}"))?;
        match invoke(*function) {
            0 => Ok(()),
            CUDA_ERROR_NO_DEVICE => Err("the CUDA driver finds no GPU".into()),
            status => Err(format!("{name} failed with CUDA error {status}")),
        }
    }
}

const CUDA_ERROR_NO_DEVICE: c_int = 100;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_valid_first_entry_shows_a_gpu() {
        for visible in ["", "-1", "NoDevFiles", "-1,0", ",0"] {
            assert!(hides_every_gpu(visible), "{visible:?}");
        }
        for visible in ["0", "2,-1", " 1, 0", "GPU-8932f937", "MIG-4cd1"] {
            assert!(!hides_every_gpu(visible), "{visible:?}");
        }
    }
}
