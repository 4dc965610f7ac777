//! What a directive passes beside its list: its flags and its device.

use std::ffi::{c_int, c_uint};

use crate::error::{DecodeError, Result};
use crate::versions::{
    GCC_ACC_IF_FALSE, GCC_ACC_SELF, GCC_DEFAULT_DEVICE, GCC_INITIAL_DEVICE, GCC_INVALID_DEVICE,
    GCC_OMP_EXIT_DATA, GCC_OMP_NOWAIT,
};

#[inline]
pub(super) fn only_known(flags: c_uint, known: c_uint, what: &'static str) -> Result<c_uint> {
    match flags & !known {
        0 => Ok(flags),
        bits => Err(DecodeError::UnknownGccFlags { what, bits }),
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OpenAccFlags {
    pub runs_on_host: bool,
}

impl OpenAccFlags {
    /// They travel inverted.
    #[inline]
    pub fn read(flags: c_int) -> Result<Self> {
        let known = GCC_ACC_IF_FALSE.value | GCC_ACC_SELF.value;
        let runs_on_host = only_known(!flags as c_uint, known, "OpenACC flag")? != 0;
        Ok(Self { runs_on_host })
    }

    /// As every libgomp understands them: `self` is a false `if` to all that know it.
    #[inline]
    pub fn for_libgomp(self) -> c_int {
        !(c_uint::from(self.runs_on_host) * GCC_ACC_IF_FALSE.value) as c_int
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OpenMpFlags {
    pub is_nowait: bool,
    pub is_exit: bool,
}

impl OpenMpFlags {
    #[inline]
    pub fn read(flags: c_uint) -> Result<Self> {
        let (nowait, exit) = (GCC_OMP_NOWAIT.value, GCC_OMP_EXIT_DATA.value);
        let flags = only_known(flags, nowait | exit, "OpenMP flag")?;
        Ok(Self {
            is_nowait: flags & nowait != 0,
            is_exit: flags & exit != 0,
        })
    }
}

/// What one of OpenMP's device numbers stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeviceNumber {
    Default,
    Host,
    /// `omp_invalid_device`, which must end the program.
    Invalid,
    /// A device, the host if it is their count, or nothing.
    Plain(c_int),
}

impl DeviceNumber {
    /// A directive with no `device` clause.
    pub const NO_CLAUSE: c_int = -1;
    /// A directive whose `if` clause is false, or that names `omp_initial_device`.
    pub const HOST_IN_DIRECTIVE: c_int = -2;

    #[inline]
    pub fn in_routine(number: c_int) -> Self {
        match number {
            0.. => Self::Plain(number),
            _ if number == GCC_INITIAL_DEVICE.value => Self::Host,
            _ if number == GCC_INVALID_DEVICE.value => Self::Invalid,
            _ if number == GCC_DEFAULT_DEVICE.value => Self::Default,
            _ => Self::Plain(number),
        }
    }

    #[inline]
    pub fn in_directive(number: c_int) -> Self {
        match number {
            Self::NO_CLAUSE => Self::Default,
            Self::HOST_IN_DIRECTIVE => Self::Host,
            _ => Self::in_routine(number),
        }
    }
}
