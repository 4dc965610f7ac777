//! Decodes LLVM's map lists in this process.

use copresent_abi::llvm::{self, Item, KernelArguments, Listed, Type};
pub use copresent_abi::llvm::{Decoded, Outcome};
use copresent_table::section::Shape;

use crate::interpose::decoding::{Process, construct_kind, refusal};
use crate::interpose::libomptarget;
use crate::mapping::Requester;
use crate::sys::error::Result;
use crate::sys::host::{self, ProcessMemory};

#[inline]
pub fn decode(by: &Requester, listed: &Listed) -> Result<Decoded> {
    llvm::decode(listed, construct_kind(by), &Process(by.env))
        .map_err(|cause| refusal(cause, by.origin))
}

/// A copy of what the program gave to `__tgt_target_kernel`.
#[inline]
pub fn kernel_arguments(by: &Requester, given: *const KernelArguments) -> Result<KernelArguments> {
    KernelArguments::read(given as usize, libomptarget()?.dialect, &ProcessMemory)
        .map_err(|cause| refusal(cause, by.origin))
}

/// The first address and the shape of an item of the `STRIDED` type.
pub fn strided_block(by: &Requester, item: &Item) -> Result<Option<(usize, Shape)>> {
    llvm::strided_block(item, libomptarget()?.offsets, &ProcessMemory)
        .map_err(|cause| refusal(cause, by.origin))
}

/// Where the array of a decoded item starts on the host.
#[inline]
pub fn host_base(item: &Item) -> usize {
    match item.is(Type::POINTER_AND_OBJECT) {
        true => host::read_pointer(item.base),
        false => item.base,
    }
}
