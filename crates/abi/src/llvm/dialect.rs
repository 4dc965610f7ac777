//! Whose compiler has called LLVM's entry points.

use super::Type;
use crate::versions::{IFX_KERNEL_ARGUMENTS, IFX_TYPES, KERNEL_ARGUMENTS, KernelArgumentsVersion};

/// Vendors give the same spare bits and version numbers different meanings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dialect {
    #[default]
    Llvm,
    Intel,
}

impl Dialect {
    pub fn compiler(self) -> &'static str {
        match self {
            Self::Llvm => "LLVM",
            Self::Intel => "ifx",
        }
    }

    #[inline]
    pub fn types(self) -> Type {
        match self {
            Self::Llvm => Type::all(),
            Self::Intel => IFX_TYPES,
        }
    }

    #[inline]
    pub fn kernel_arguments(self) -> &'static [KernelArgumentsVersion] {
        match self {
            Self::Llvm => KERNEL_ARGUMENTS,
            Self::Intel => IFX_KERNEL_ARGUMENTS,
        }
    }
}
