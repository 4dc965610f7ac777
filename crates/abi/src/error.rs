//! Why a compiler's data cannot be decoded.

use copresent_table::{Invalid, Range};

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    #[error("unknown map kind {code:#04x}")]
    UnknownKind { compiler: &'static str, code: u64 },
    #[error("unknown kernel argument version {0}")]
    UnknownKernelArguments(u32),
    #[error("a struct has more members than its map list")]
    TruncatedStruct,
    #[error("{0} cannot be read")]
    Unreadable(Range),
    #[error(transparent)]
    Invalid(#[from] Invalid),
}

pub type Result<T, E = DecodeError> = std::result::Result<T, E>;
