//! The CUDA driver, and whether there is a GPU, found out without starting it where possible.

use std::ffi::{CStr, c_int, c_uint};
use std::path::Path;

use crate::function_table;
use crate::loader::{Library, LoadError};

/// Why no GPU can be used.
#[derive(Clone, Debug, thiserror::Error)]
pub enum GpuError {
    #[error("CUDA_VISIBLE_DEVICES={0:?} hides every GPU")]
    Hidden(String),
    #[error("no CUDA driver: {0}")]
    NoDriver(LoadError),
    #[error("the CUDA driver lacks {0}; it must support CUDA 12 or later")]
    Lacks(&'static str),
    #[error("the CUDA driver is the toolkit's stub; take its `stubs` folder off LD_LIBRARY_PATH")]
    Stub,
    #[error("the CUDA driver finds no GPU")]
    NoGpu,
    #[error("{0} failed with CUDA error {1}")]
    Failed(&'static str, c_int),
}

type Result<T> = std::result::Result<T, GpuError>;

/// The same file as the runtimes open. A `libcuda.so` beside it may be the toolkit's stub.
pub fn load_cuda_driver() -> Result<Library> {
    Library::open(Path::new("libcuda.so.1")).map_err(GpuError::NoDriver)
}

/// Whether `--device auto` means the GPU.
pub fn gpu_present() -> bool {
    require_gpu().is_ok()
}

/// Like [`gpu_present`], but says why there is none.
pub fn require_gpu() -> Result<()> {
    if let Ok(visible) = std::env::var("CUDA_VISIBLE_DEVICES")
        && hides_every_gpu(&visible)
    {
        return Err(GpuError::Hidden(visible));
    }
    let driver = Driver::open()?;
    // Starting the driver takes a large part of a second. It is only asked on machines that have
    // no device files yet, or that name them otherwise, as WSL does.
    if !has_device_file() {
        driver.device_count()?;
    }
    Ok(())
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

function_table! {
    /// The few questions that are put to the CUDA driver before a program starts.
    Driver {
        cuInit: extern "C" fn(c_uint) -> c_int,
        cuDriverGetVersion: extern "C" fn(&mut c_int) -> c_int,
        cuDeviceGetCount: extern "C" fn(&mut c_int) -> c_int,
        cuDeviceGet: extern "C" fn(&mut c_int, c_int) -> c_int,
        cuDeviceGetName: unsafe extern "C" fn(*mut u8, c_int, c_int) -> c_int,
    }
}

function_table! {
    /// What only a build asks.
    Attributes {
        cuDeviceGetAttribute: extern "C" fn(&mut c_int, c_int, c_int) -> c_int,
    }
}

impl Driver {
    pub fn open() -> Result<Self> {
        let library = load_cuda_driver()?;
        Self::load(|name| library.address(name)).map_err(GpuError::Lacks)
    }

    /// The newest CUDA release that the driver serves, as major and minor number.
    pub fn version(&self) -> Result<(i32, i32)> {
        let mut version = 0;
        let code = (self.cuDriverGetVersion)(&mut version);
        check(code, "cuDriverGetVersion")?;
        Ok((version / 1000, version % 1000 / 10))
    }

    /// The number of visible GPUs, which is at least one. This starts the driver.
    pub fn device_count(&self) -> Result<usize> {
        let mut count = 0;
        check((self.cuInit)(0), "cuInit")?;
        check((self.cuDeviceGetCount)(&mut count), "cuDeviceGetCount")?;
        (count > 0).then_some(count as usize).ok_or(GpuError::NoGpu)
    }

    /// The names of the visible GPUs, in order. This starts the driver.
    pub fn device_names(&self) -> Result<Vec<String>> {
        (0..self.device_count()? as c_int)
            .map(|ordinal| self.device_name(ordinal))
            .collect()
    }

    /// That of the first visible GPU, as 90 for 9.0. This starts the driver.
    pub fn compute_capability(&self) -> Result<u32> {
        const MAJOR_AND_MINOR: [c_int; 2] = [75, 76];
        self.device_count()?;
        let library = load_cuda_driver()?;
        let attributes = Attributes::load(|name| library.address(name)).map_err(GpuError::Lacks)?;
        let (mut device, mut capability) = (0, 0);
        check((self.cuDeviceGet)(&mut device, 0), "cuDeviceGet")?;
        for attribute in MAJOR_AND_MINOR {
            let mut digit = 0;
            let code = (attributes.cuDeviceGetAttribute)(&mut digit, attribute, device);
            check(code, "cuDeviceGetAttribute")?;
            capability = capability * 10 + digit as u32;
        }
        Ok(capability)
    }

    fn device_name(&self, ordinal: c_int) -> Result<String> {
        let (mut device, mut name) = (0, [0; 256]);
        check((self.cuDeviceGet)(&mut device, ordinal), "cuDeviceGet")?;
        // SAFETY: the length is the buffer's.
        let code = unsafe { (self.cuDeviceGetName)(name.as_mut_ptr(), name.len() as _, device) };
        check(code, "cuDeviceGetName")?;
        let name = CStr::from_bytes_until_nul(&name).unwrap_or_default();
        Ok(name.to_string_lossy().into_owned())
    }
}

fn check(code: c_int, function: &'static str) -> Result<()> {
    const STUB_LIBRARY: c_int = 34;
    const NO_DEVICE: c_int = 100;
    match code {
        0 => Ok(()),
        STUB_LIBRARY => Err(GpuError::Stub),
        NO_DEVICE => Err(GpuError::NoGpu),
        _ => Err(GpuError::Failed(function, code)),
    }
}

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
