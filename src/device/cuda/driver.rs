//! The few functions of the CUDA driver that we call.
//!
//! They are typed here to return a plain number: cudarc's `CUresult` is a closed enum, and a
//! newer driver's error would be undefined behaviour in it. Handles are `usize`.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::sync::{LazyLock, OnceLock};

use copresent_setup::{GpuError, load_cuda_driver};
use cudarc::driver::sys::{self, CUDA_MEMCPY3D, CUpointer_attribute as Attribute, CUresult};

use crate::sys::error::{Error, Result, Status, error, fail};
use crate::sys::loader::function_table;

pub type Code = c_uint;

pub const NOT_READY: Code = CUresult::CUDA_ERROR_NOT_READY as Code;
const OUT_OF_MEMORY: Code = CUresult::CUDA_ERROR_OUT_OF_MEMORY as Code;
const STUB_LIBRARY: Code = CUresult::CUDA_ERROR_STUB_LIBRARY as Code;
const ALREADY_REGISTERED: Code = CUresult::CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED as Code;

function_table! {
    Driver {
        cuInit: unsafe extern "C" fn(c_uint) -> Code,
        cuGetErrorName: unsafe extern "C" fn(Code, *mut *const c_char) -> Code,
        cuGetErrorString: unsafe extern "C" fn(Code, *mut *const c_char) -> Code,
        cuDeviceGetCount: unsafe extern "C" fn(*mut c_int) -> Code,
        cuDeviceGet: unsafe extern "C" fn(*mut c_int, c_int) -> Code,
        cuDeviceGetName: unsafe extern "C" fn(*mut c_char, c_int, c_int) -> Code,
        cuDeviceTotalMem_v2: unsafe extern "C" fn(*mut usize, c_int) -> Code,
        cuDevicePrimaryCtxRetain: unsafe extern "C" fn(*mut usize, c_int) -> Code,
        cuDevicePrimaryCtxGetState: unsafe extern "C" fn(c_int, *mut c_uint, *mut c_int) -> Code,
        cuDevicePrimaryCtxSetFlags_v2: unsafe extern "C" fn(c_int, c_uint) -> Code,
        cuCtxGetCurrent: unsafe extern "C" fn(*mut usize) -> Code,
        cuCtxSetCurrent: unsafe extern "C" fn(usize) -> Code,
        cuMemGetInfo_v2: unsafe extern "C" fn(*mut usize, *mut usize) -> Code,
        cuMemAlloc_v2: unsafe extern "C" fn(*mut usize, usize) -> Code,
        cuMemAllocManaged: unsafe extern "C" fn(*mut usize, usize, c_uint) -> Code,
        cuMemFree_v2: unsafe extern "C" fn(usize) -> Code,
        cuMemHostAlloc: unsafe extern "C" fn(*mut usize, usize, c_uint) -> Code,
        cuMemFreeHost: unsafe extern "C" fn(usize) -> Code,
        cuMemHostRegister_v2: unsafe extern "C" fn(usize, usize, c_uint) -> Code,
        cuMemHostUnregister: unsafe extern "C" fn(usize) -> Code,
        cuMemHostGetDevicePointer_v2: unsafe extern "C" fn(*mut usize, usize, c_uint) -> Code,
        cuMemPrefetchAsync: unsafe extern "C" fn(usize, usize, c_int, usize) -> Code,
        cuPointerGetAttributes:
            unsafe extern "C" fn(c_uint, *const Attribute, *const *mut c_void, usize) -> Code,
        cuMemcpyHtoD_v2: unsafe extern "C" fn(usize, usize, usize) -> Code,
        cuMemcpyDtoH_v2: unsafe extern "C" fn(usize, usize, usize) -> Code,
        cuMemcpyAsync: unsafe extern "C" fn(usize, usize, usize, usize) -> Code,
        cuMemcpyHtoDAsync_v2: unsafe extern "C" fn(usize, usize, usize, usize) -> Code,
        cuMemcpyDtoHAsync_v2: unsafe extern "C" fn(usize, usize, usize, usize) -> Code,
        cuMemcpy3DAsync_v2: unsafe extern "C" fn(*const CUDA_MEMCPY3D, usize) -> Code,
        cuStreamCreate: unsafe extern "C" fn(*mut usize, c_uint) -> Code,
        cuStreamDestroy_v2: unsafe extern "C" fn(usize) -> Code,
        cuStreamGetCtx: unsafe extern "C" fn(usize, *mut usize) -> Code,
        cuStreamSynchronize: unsafe extern "C" fn(usize) -> Code,
        cuStreamWaitEvent: unsafe extern "C" fn(usize, usize, c_uint) -> Code,
        cuStreamWaitValue32_v2: unsafe extern "C" fn(usize, usize, u32, c_uint) -> Code,
        cuLaunchHostFunc:
            unsafe extern "C" fn(usize, unsafe extern "C" fn(*mut c_void), *mut c_void) -> Code,
        cuEventCreate: unsafe extern "C" fn(*mut usize, c_uint) -> Code,
        cuEventRecord: unsafe extern "C" fn(usize, usize) -> Code,
        cuEventQuery: unsafe extern "C" fn(usize) -> Code,
        cuEventSynchronize: unsafe extern "C" fn(usize) -> Code,
    }
}

function_table! {
    /// Those that we can do without.
    Extras {
        cuDeviceGetAttribute: unsafe extern "C" fn(*mut c_int, c_uint, c_int) -> Code,
        cuThreadExchangeStreamCaptureMode: unsafe extern "C" fn(*mut c_uint) -> Code,
    }
}

function_table! {
    /// Only the report needs these.
    Timing {
        cuEventElapsedTime: unsafe extern "C" fn(*mut f32, usize, usize) -> Code,
        cuEventDestroy_v2: unsafe extern "C" fn(usize) -> Code,
    }
}

function_table! {
    /// Only our own launches need these.
    Kernels {
        cuDeviceGetAttribute: unsafe extern "C" fn(*mut c_int, c_uint, c_int) -> Code,
        cuModuleLoadData: unsafe extern "C" fn(*mut usize, *const u8) -> Code,
        cuModuleGetFunction: unsafe extern "C" fn(*mut usize, usize, *const c_char) -> Code,
        cuOccupancyMaxPotentialBlockSize:
            unsafe extern "C" fn(*mut c_int, *mut c_int, usize, usize, usize, c_int) -> Code,
        cuLaunchKernel: LaunchKernel,
        cuStreamQuery: unsafe extern "C" fn(usize) -> Code,
    }
}

function_table! {
    /// Only hand-written kernels need these.
    Modules {
        cuModuleLoadDataEx:
            unsafe extern "C" fn(*mut usize, *const u8, c_uint, *const sys::CUjit_option, *mut usize) -> Code,
        cuModuleUnload: unsafe extern "C" fn(usize) -> Code,
        cuFuncGetAttribute: unsafe extern "C" fn(*mut c_int, c_uint, usize) -> Code,
        cuFuncSetAttribute: unsafe extern "C" fn(usize, c_uint, c_int) -> Code,
        cuCtxGetLimit: unsafe extern "C" fn(*mut usize, c_uint) -> Code,
        cuCtxSetLimit: unsafe extern "C" fn(c_uint, usize) -> Code,
        cuCtxSynchronize: unsafe extern "C" fn() -> Code,
    }
}

function_table! {
    Signatures {
        cuFuncGetParamInfo: ParameterInfo,
    }
}

/// A function, the number of a parameter, and places for its offset and size.
pub type ParameterInfo = unsafe extern "C" fn(usize, usize, *mut usize, *mut usize) -> Code;

type Pointers = *mut *mut c_void;
/// A function, blocks and threads in three dimensions, shared bytes, a stream and the parameters.
pub type LaunchKernel = unsafe extern "C" fn(
    usize,
    u32,
    u32,
    u32,
    u32,
    u32,
    u32,
    u32,
    usize,
    Pointers,
    Pointers,
) -> Code;

static KERNELS: OnceLock<Option<Kernels>> = OnceLock::new();
static MODULES: OnceLock<Option<Modules>> = OnceLock::new();
static SIGNATURES: OnceLock<Option<Signatures>> = OnceLock::new();
static TIMING: OnceLock<Option<Timing>> = OnceLock::new();
static EXTRAS: OnceLock<Option<Extras>> = OnceLock::new();

/// Calls a driver function and turns its code into a `Result`. Needs an `unsafe` block.
macro_rules! cu {
    ($driver:expr, $function:ident($($argument:expr),*)) => {
        $driver.check(($driver.$function)($($argument),*), stringify!($function))
    };
}

/// The same for a function whose first argument is its output.
macro_rules! cu_get {
    ($driver:expr, $function:ident($($argument:expr),*)) => {{
        let mut output = 0;
        cu!($driver, $function(&raw mut output $(, $argument)*)).map(|()| output)
    }};
}

pub(super) use {cu, cu_get};

/// What the driver knows of an address. All zero for ordinary host memory.
#[derive(Default)]
pub struct PointerFacts {
    pub context: usize,
    pub memory_type: c_uint,
    pub ordinal: c_int,
    pub managed: c_uint,
    pub allocation_start: usize,
    pub allocation_bytes: usize,
}

impl PointerFacts {
    pub fn is_known(&self) -> bool {
        self.memory_type != 0
    }

    /// The GPU whose memory it is.
    pub fn device(&self) -> Option<usize> {
        let on_device = self.memory_type == sys::CUmemorytype::CU_MEMORYTYPE_DEVICE as c_uint;
        (on_device && self.managed == 0).then_some(self.ordinal as usize)
    }
}

impl Driver {
    /// Loads and initialises the driver, which touches no GPU yet.
    pub fn get() -> Result<&'static Self> {
        static DRIVER: LazyLock<Result<Driver>> = LazyLock::new(Driver::start);
        DRIVER.as_ref().map_err(Error::clone)
    }

    fn start() -> Result<Self> {
        let refuse = |why: GpuError| error!(NoDevice, "{why}");
        let library = load_cuda_driver().map_err(refuse)?;
        let driver = Self::load(|name| library.address(name));
        let driver = driver.map_err(GpuError::Lacks).map_err(refuse)?;
        EXTRAS.get_or_init(|| Extras::load(|name| library.address(name)).ok());
        KERNELS.get_or_init(|| Kernels::load(|name| library.address(name)).ok());
        MODULES.get_or_init(|| Modules::load(|name| library.address(name)).ok());
        SIGNATURES.get_or_init(|| Signatures::load(|name| library.address(name)).ok());
        TIMING.get_or_init(|| Timing::load(|name| library.address(name)).ok());
        // SAFETY: no preconditions.
        match unsafe { (driver.cuInit)(0) } {
            0 => Ok(driver),
            STUB_LIBRARY => Err(refuse(GpuError::Stub)),
            code => fail!(
                NoDevice,
                "the CUDA driver has no GPU: {}",
                driver.error(code, "cuInit")
            ),
        }
    }

    pub fn timing(&self) -> Option<&'static Timing> {
        TIMING.get()?.as_ref()
    }

    pub fn kernels(&self) -> Result<&'static Kernels> {
        (KERNELS.get().and_then(Option::as_ref))
            .ok_or_else(|| error!(NoDevice, "the CUDA driver cannot launch kernels"))
    }

    pub fn modules(&self) -> Result<&'static Modules> {
        (MODULES.get().and_then(Option::as_ref))
            .ok_or_else(|| error!(NoDevice, "the CUDA driver cannot load kernels"))
    }

    pub fn parameter_info(&self) -> Option<ParameterInfo> {
        Some(SIGNATURES.get()?.as_ref()?.cuFuncGetParamInfo)
    }

    fn extras(&self) -> Option<&'static Extras> {
        EXTRAS.get()?.as_ref()
    }

    /// While any thread captures a graph in the default mode, a query from a thread that is in that
    /// mode too fails, and spoils the capture. We record no event in a capture.
    pub fn query_event(&self, event: usize) -> Code {
        let mut mode = sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED as c_uint;
        // SAFETY: the mode is valid, and the caller's event is live and knows its own context.
        unsafe {
            let exchange = self.extras().map(|it| it.cuThreadExchangeStreamCaptureMode);
            let relaxed = exchange.filter(|exchange| exchange(&mut mode) == 0);
            let code = (self.cuEventQuery)(event);
            relaxed.map(|exchange| exchange(&mut mode));
            code
        }
    }

    /// Whether the GPU reads ordinary host memory where it lies, as on Grace Hopper.
    pub fn walks_host_page_tables(&self, device: c_int) -> bool {
        use sys::CUdevice_attribute::*;
        let walks = CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES;
        let mut value = 0;
        // SAFETY: the device is one that the driver named, and the output is valid.
        let ask =
            |it: &Extras| unsafe { (it.cuDeviceGetAttribute)(&mut value, walks as _, device) };
        self.extras().map(ask) == Some(0) && value != 0
    }

    #[inline]
    pub fn check(&self, code: Code, function: &str) -> Result<()> {
        if code == 0 {
            Ok(())
        } else {
            Err(self.error(code, function))
        }
    }

    #[cold]
    fn error(&self, code: Code, function: &str) -> Error {
        let [name, meaning] = [self.cuGetErrorName, self.cuGetErrorString].map(|describe| {
            let mut text = std::ptr::null();
            // SAFETY: on success the driver sets `text` to a static, NUL-terminated string.
            unsafe { (describe(code, &mut text) == 0).then(|| CStr::from_ptr(text)) }
                .map_or(code.to_string().into(), CStr::to_string_lossy)
        });
        let status = match code {
            OUT_OF_MEMORY => Status::NoMemory,
            ALREADY_REGISTERED => Status::Conflict,
            _ => Status::DeviceError,
        };
        Error::new(
            status,
            format_args!("{function} failed with {name}: {meaning}"),
        )
    }

    pub fn facts(&self, address: usize) -> Result<PointerFacts> {
        use Attribute::*;
        let mut facts = PointerFacts::default();
        let attributes = [
            CU_POINTER_ATTRIBUTE_CONTEXT,
            CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
            CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
            CU_POINTER_ATTRIBUTE_IS_MANAGED,
            CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
            CU_POINTER_ATTRIBUTE_RANGE_SIZE,
        ];
        let outputs: [*mut c_void; 6] = [
            (&raw mut facts.context).cast(),
            (&raw mut facts.memory_type).cast(),
            (&raw mut facts.ordinal).cast(),
            (&raw mut facts.managed).cast(),
            (&raw mut facts.allocation_start).cast(),
            (&raw mut facts.allocation_bytes).cast(),
        ];
        // SAFETY: each output has its attribute's type, and the address is only looked up.
        unsafe {
            cu!(
                self,
                cuPointerGetAttributes(6, attributes.as_ptr(), outputs.as_ptr(), address)
            )
        }?;
        Ok(facts)
    }
}
