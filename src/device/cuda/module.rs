//! Kernels that a program loads, or has loaded itself.

use std::ffi::{CStr, c_int, c_uint, c_void};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicU32, Ordering};

use copresent_abi::cuda_image;
use copresent_setup::{forks, printable};
use cudarc::driver::sys::{CUfunction_attribute as Attribute, CUjit_option, CUlimit};
use smallvec::SmallVec;

use super::launch::Launch;
use super::{Gpu, gate};
use crate::device::When;
use crate::device::code::{Class, Parameter};
use crate::device::schedule::{Nest, Shape};
use crate::sys::error::{Result, error, fail};

struct Module {
    gpu: &'static Gpu,
    handle: usize,
    /// `forks()` in the process that loaded it.
    process: usize,
}

impl Drop for Module {
    fn drop(&mut self) {
        // Its kernels must have ended, which they may not while a gate is closed.
        if self.process == forks()
            && !gate::any_closed()
            && let Ok(modules) = self.gpu.driver.modules()
        {
            // SAFETY: the module is ours, and nothing runs in the context after the wait.
            drop(self.gpu.in_context(|_| unsafe {
                _ = (modules.cuCtxSynchronize)() == 0 && (modules.cuModuleUnload)(self.handle) == 0;
                Ok(())
            }));
        }
    }
}

pub struct Function {
    gpu: &'static Gpu,
    handle: usize,
    pub max_threads: u32,
    /// The bytes of each parameter, which drivers before 12.4 do not tell.
    sizes: Option<Vec<usize>>,
    shared_bytes: AtomicU32,
    _module: Option<Module>,
}

impl Gpu {
    pub fn load(&'static self, image: &[u8], name: &CStr) -> Result<Function> {
        cuda_image::check(image).map_err(|cause| error!(Invalid, "{cause}"))?;
        let (driver, kernels, modules) =
            (self.driver, self.driver.kernels()?, self.driver.modules()?);
        // Text must end with a NUL, and a fatbin must be aligned.
        let mut copy = vec![0u64; image.len() / 8 + 1];
        let (mut log, mut handle, mut function) = ([0u8; 2048], 0, 0);
        let options = [
            CUjit_option::CU_JIT_ERROR_LOG_BUFFER,
            CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
        ];
        let mut values = [log.as_mut_ptr() as usize, log.len() - 1];
        // SAFETY: the copy has room for the image, and each option has its value.
        let code = self.in_context(|_| unsafe {
            copy.as_mut_ptr()
                .cast::<u8>()
                .copy_from(image.as_ptr(), image.len());
            Ok((modules.cuModuleLoadDataEx)(
                &mut handle,
                copy.as_ptr().cast(),
                2,
                options.as_ptr(),
                values.as_mut_ptr(),
            ))
        })?;
        driver.check(code, "cuModuleLoadDataEx").map_err(|cause| {
            let log = CStr::from_bytes_until_nul(&log)
                .unwrap_or_default()
                .to_string_lossy();
            let lines: String = log
                .lines()
                .map(|line| format!("\n  {}", printable(line)))
                .collect();
            error!(Invalid, "this GPU cannot load the image: {cause}{lines}")
        })?;
        let module = Module {
            gpu: self,
            handle,
            process: forks(),
        };
        // SAFETY: the module is live, and the name ends with a NUL.
        let find =
            |_| Ok(unsafe { (kernels.cuModuleGetFunction)(&mut function, handle, name.as_ptr()) });
        if self.in_context(find)? != 0 {
            fail!(
                Absent,
                "the image has no kernel '{}'\n  try: declare it with COPRESENT_KERNEL, or as extern \"C\"",
                printable(&name.to_string_lossy())
            );
        }
        Ok(Function {
            _module: Some(module),
            ..self.adopt(function)?
        })
    }

    pub fn adopt(&'static self, handle: usize) -> Result<Function> {
        let (driver, modules) = (self.driver, self.driver.modules()?);
        let size_of_parameter = |ask: super::driver::ParameterInfo, i| {
            let (mut offset, mut bytes) = (0, 0);
            // SAFETY: the function is live, and both outputs are valid.
            (unsafe { ask(handle, i, &mut offset, &mut bytes) } == 0).then_some(bytes)
        };
        self.in_context(|_| {
            let (mut threads, limit) = (0, Attribute::CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
            // SAFETY: the program vouches that this is a function.
            let code =
                unsafe { (modules.cuFuncGetAttribute)(&mut threads, limit as c_uint, handle) };
            driver.check(code, "cuFuncGetAttribute")?;
            let sizes = |ask| (0..).map_while(|i| size_of_parameter(ask, i)).collect();
            Ok(Function {
                gpu: self,
                handle,
                max_threads: threads as u32,
                sizes: driver.parameter_info().map(sizes),
                shared_bytes: AtomicU32::new(0),
                _module: None,
            })
        })
    }
}

impl Function {
    pub fn set_memory(&self, shared_bytes: usize, stack_bytes: usize) -> Result<()> {
        let (driver, modules) = (self.gpu.driver, self.gpu.driver.modules()?);
        let shared = shared_bytes.min(c_int::MAX as usize) as c_int;
        let attribute = Attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES as c_uint;
        let (stack, mut before) = (CUlimit::CU_LIMIT_STACK_SIZE as c_uint, 0);
        // SAFETY: the function is live, and the driver checks the numbers.
        self.gpu.in_context(|_| unsafe {
            driver.check((modules.cuCtxGetLimit)(&mut before, stack), "cuCtxGetLimit")?;
            if stack_bytes > before {
                let what = format!("reserving a stack of {stack_bytes} bytes for each thread");
                driver.check((modules.cuCtxSetLimit)(stack, stack_bytes), &what)?;
            }
            let what = format!("allowing {shared_bytes} bytes of shared memory");
            driver.check(
                (modules.cuFuncSetAttribute)(self.handle, attribute, shared),
                &what,
            )
        })?;
        self.shared_bytes.store(shared as u32, Ordering::Relaxed);
        Ok(())
    }

    #[inline]
    pub fn takes_nest_after(&self, parameters: &[Parameter]) -> Result<bool> {
        let Some(sizes) = &self.sizes else {
            return Ok(true);
        };
        let ends_with_struct = sizes.len() == parameters.len()
            && parameters
                .last()
                .is_some_and(|it| it.class == Class::Struct);
        let takes_nest = sizes.last() == Some(&size_of::<Nest>()) && !ends_with_struct;
        let own = &sizes[..sizes.len() - usize::from(takes_nest)];
        if own.len() != parameters.len() {
            fail!(
                Invalid,
                "it takes {} arguments, but is given {}",
                own.len(),
                parameters.len()
            );
        }
        if let Some(i) = own
            .iter()
            .zip(parameters)
            .position(|(&bytes, it)| bytes != it.bytes)
        {
            fail!(
                Invalid,
                "its argument {} has {} bytes, but is given {}",
                i + 1,
                own[i],
                parameters[i].bytes
            );
        }
        Ok(takes_nest)
    }

    #[inline]
    pub fn launch(&self, shape: &Shape, parameters: &[Parameter], when: When) -> Result<()> {
        let place = |parameter: &Parameter| match parameter.class {
            Class::Struct => parameter.word as *mut c_void,
            _ => (&raw const parameter.word).cast_mut().cast(),
        };
        let mut places: SmallVec<[_; 17]> = parameters.iter().map(place).collect();
        places.push((&raw const shape.nest).cast_mut().cast());
        let launch = Launch {
            function: self.handle,
            blocks: shape.blocks,
            threads: shape.threads,
            shared_bytes: self.shared_bytes.load(Ordering::Relaxed),
        };
        // SAFETY: the parameters have been checked, or else the program vouches for them. The driver
        // reads only as many as the function has.
        self.gpu.run_at(when, |stream| unsafe {
            launch.call(self.gpu.driver, stream, places.as_mut_ptr(), null_mut())
        })
    }
}
