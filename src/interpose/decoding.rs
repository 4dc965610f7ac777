//! What the decoders of `copresent_abi` need of this process, and their errors in our words.

use copresent_abi::llvm::Dialect;
use copresent_abi::{ConstructKind, DecodeError, Host, Memory};
use copresent_table::Range;

use crate::mapping::{Action, DeviceTable, Origin, Requester};
use crate::sys::error::{Error, error};
use crate::sys::host::ProcessMemory;

/// The program's memory, and one device's table.
pub struct Process(pub &'static DeviceTable);

impl Memory for Process {
    #[inline]
    fn bytes(&self, range: Range) -> Option<&[u8]> {
        ProcessMemory.bytes(range)
    }
}

impl Host for Process {
    fn is_mapped(&self, range: Range) -> bool {
        !self.0.table.is_vacant(range)
    }
}

#[inline]
pub fn construct_kind(by: &Requester) -> ConstructKind {
    match by.origin.action {
        Action::Kernel => ConstructKind::Kernel,
        Action::Exit => ConstructKind::Exit,
        Action::Update => ConstructKind::Update,
        _ => ConstructKind::Enter,
    }
}

fn is_some_vendors(version: u32) -> bool {
    let known = [Dialect::Llvm, Dialect::Intel].map(Dialect::kernel_arguments);
    known.into_iter().flatten().any(|row| row.number == version)
}

#[cold]
pub fn refusal(cause: DecodeError, origin: Origin) -> Error {
    match cause {
        DecodeError::UnknownKind { compiler, .. }
        | DecodeError::UnknownLaunchFlags { compiler, .. } => error!(
            Invalid,
            "{cause} in {origin}: this {compiler} is newer than copresent knows\n  \
             try: run with --no-auto and share the data by hand"
        ),
        DecodeError::UnknownKernelArguments { version, .. } if is_some_vendors(version) => error!(
            Invalid,
            "{cause} in {origin}: the kernel is not for this process's libomptarget\n  \
             try: build all kernels with LLVM 19 or later, or all with ifx"
        ),
        DecodeError::UnknownKernelArguments { compiler, .. } => error!(
            Invalid,
            "{cause} in {origin}: this {compiler} is not one that copresent knows\n  \
             try: run with --no-auto and share the data by hand"
        ),
        DecodeError::UnknownStrided { .. } => error!(
            Invalid,
            "{cause} in {origin}: this LLVM is not one that copresent knows\n  \
             try: run with --no-auto and share the data by hand"
        ),
        DecodeError::UnknownGccFlags { .. } => error!(
            Invalid,
            "{cause} in {origin}: this GCC is newer than copresent knows\n  \
             try: run with --no-auto and share the data by hand"
        ),
        _ => error!(Invalid, "{cause}, in {origin}"),
    }
}
