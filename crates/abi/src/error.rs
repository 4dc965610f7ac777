//! Why a compiler's data cannot be decoded.

use copresent_table::{Invalid, Range};

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    #[error("unknown map kind {code:#04x}")]
    UnknownKind { compiler: &'static str, code: u64 },
    #[error("unknown kernel argument version {version}")]
    UnknownKernelArguments {
        compiler: &'static str,
        version: u32,
    },
    #[error("unknown launch flags {flags:#x}")]
    UnknownLaunchFlags { compiler: &'static str, flags: u64 },
    #[error(
        "unknown layout of a strided section, whose element has offset {offset} and count {count}"
    )]
    UnknownStrided { offset: usize, count: usize },
    #[error("unknown {field} {value:#x} in a device image's entry")]
    UnknownImage { field: &'static str, value: usize },
    #[error("unknown {what} {bits:#x}")]
    UnknownGccFlags { what: &'static str, bits: u32 },
    #[error("a struct has more members than its map list")]
    TruncatedStruct,
    #[error("a struct's members include another struct's header")]
    NestedStruct,
    #[error("{0} cannot be read")]
    Unreadable(Range),
    #[error(transparent)]
    Invalid(#[from] Invalid),
}

pub type Result<T, E = DecodeError> = std::result::Result<T, E>;
