//! A hand-written kernel's code, on either kind of device.

use std::ffi::CStr;

use super::schedule::Shape;
use super::{Device, Gpu, When, cpu, cuda};
use crate::sys::error::{Result, error, fail};

pub const MAX_PARAMETERS: usize = 64;

/// A number is in the first bytes of its word.
#[derive(Clone, Copy)]
pub struct Parameter {
    pub class: Class,
    pub word: u64,
    pub bytes: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    /// Or an address.
    Integer,
    Real,
    /// The word is the host address of the bytes.
    Struct,
}

pub enum Code {
    Gpu(cuda::Function),
    Cpu(&'static Device, cpu::Function),
}

fn gpu(device: &'static Device) -> Result<&'static Gpu> {
    device.backend.gpu().ok_or_else(|| {
        error!(
            NoDevice,
            "the CPU device cannot run a GPU's kernel\n  try: copresent_kernel_from_function"
        )
    })
}

impl Code {
    pub fn load(device: &'static Device, image: &[u8], name: &CStr) -> Result<Self> {
        gpu(device)?.load(image, name).map(Self::Gpu)
    }

    pub fn from_cuda(device: &'static Device, function: usize) -> Result<Self> {
        gpu(device)?.adopt(function).map(Self::Gpu)
    }

    pub fn from_function(device: &'static Device, address: usize) -> Result<Self> {
        if device.backend.gpu().is_some() {
            fail!(
                NoDevice,
                "a GPU cannot run a host function\n  try: copresent_kernel_load"
            );
        }
        Ok(Self::Cpu(device, cpu::Function(address)))
    }

    /// For a block.
    pub fn max_threads(&self) -> u32 {
        match self {
            Self::Gpu(function) => function.max_threads,
            Self::Cpu(..) => 1024,
        }
    }

    /// The CPU device has no shared memory, and its threads have their stacks.
    pub fn set_memory(&self, shared_bytes: usize, stack_bytes: usize) -> Result<()> {
        match self {
            Self::Gpu(function) => function.set_memory(shared_bytes, stack_bytes),
            Self::Cpu(..) => Ok(()),
        }
    }

    /// Fails unless the parameters fit, as far as can be told. False if the nest does not follow them.
    #[inline]
    pub fn takes_nest_after(&self, parameters: &[Parameter]) -> Result<bool> {
        match self {
            Self::Gpu(function) => function.takes_nest_after(parameters),
            Self::Cpu(..) => cpu::Function::check(parameters).map(|()| true),
        }
    }

    #[inline]
    pub fn launch(&self, shape: &Shape, parameters: &[Parameter], when: When) -> Result<()> {
        match self {
            Self::Gpu(function) => function.launch(shape, parameters, when),
            Self::Cpu(device, function) => {
                let work = function.work(*shape, parameters);
                match when {
                    When::Queued(stream) => return device.backend.call(stream, work),
                    _ => work(),
                }
                Ok(())
            }
        }
    }
}
