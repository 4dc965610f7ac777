//! Statuses, and the failures that carry them.

use std::fmt;

use crate::sys::site::Site;
use copresent_abi::DecodeError;
use copresent_abi::fortran::ArrayError;
use copresent_table::Range;

macro_rules! statuses {
    ($($variant:ident = $number:literal, $constant:ident;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Status {
            $($variant = $number,)*
        }

        impl Status {
            pub fn from_number(number: i32) -> Option<Self> {
                match number {
                    $($number => Some(Self::$variant),)*
                    _ => None,
                }
            }

            /// The constant's name, NUL-terminated.
            pub fn c_name(self) -> &'static str {
                match self {
                    $(Self::$variant => concat!(stringify!($constant), "\0"),)*
                }
            }
        }

        pub mod constants {
            $(pub const $constant: i32 = $number;)*
        }
    };
}

statuses! {
    Ok = 0, COPRESENT_OK;
    Absent = 1, COPRESENT_ABSENT;
    Partial = 2, COPRESENT_PARTIAL;
    Busy = 3, COPRESENT_BUSY;
    Invalid = 4, COPRESENT_INVALID;
    Conflict = 5, COPRESENT_CONFLICT;
    NoMemory = 6, COPRESENT_NO_MEMORY;
    NoDevice = 7, COPRESENT_NO_DEVICE;
    BadHandle = 8, COPRESENT_BAD_HANDLE;
    NotContiguous = 9, COPRESENT_NOT_CONTIGUOUS;
    RuntimeError = 10, COPRESENT_RUNTIME_ERROR;
    DeviceError = 11, COPRESENT_DEVICE_ERROR;
    Pending = 12, COPRESENT_PENDING;
    Cancelled = 13, COPRESENT_CANCELLED;
    Fault = 14, COPRESENT_FAULT;
    Internal = 15, COPRESENT_INTERNAL;
}

#[derive(Clone, Debug)]
pub struct Error {
    pub status: Status,
    pub message: Message,
    /// The call that failed, where a finding needs it.
    pub site: Site,
}

#[derive(Clone, Debug)]
pub enum Message {
    /// Lookups miss in loops, so their text is written only when somebody reads it.
    NotPresent(Range),
    Text(Box<str>),
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    #[cold]
    pub fn new(status: Status, text: impl fmt::Display) -> Self {
        let message = Message::Text(text.to_string().into());
        Self {
            status,
            message,
            site: Site(0),
        }
    }

    pub fn at(self, site: Site) -> Self {
        Self { site, ..self }
    }

    pub fn not_present(range: Range) -> Self {
        Self {
            status: Status::Absent,
            message: Message::NotPresent(range),
            site: Site(0),
        }
    }
}

impl From<copresent_table::Invalid> for Error {
    #[cold]
    fn from(cause: copresent_table::Invalid) -> Self {
        Self::new(Status::Invalid, cause)
    }
}

impl From<DecodeError> for Error {
    #[cold]
    fn from(cause: DecodeError) -> Self {
        Self::new(Status::Invalid, cause)
    }
}

impl From<ArrayError> for Error {
    #[cold]
    fn from(cause: ArrayError) -> Self {
        use ArrayError::{AssumedSize, Reversed, Strided};
        match cause {
            AssumedSize | Strided { .. } | Reversed => Self::new(Status::NotContiguous, cause),
            _ => Self::new(Status::Invalid, cause),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.message {
            Message::NotPresent(range) => write!(f, "{range} is not present"),
            Message::Text(text) => f.write_str(text),
        }
    }
}

/// `error!(Busy, "format", ...)` builds an [`Error`].
macro_rules! error {
    ($status:ident, $($text:tt)+) => {
        $crate::sys::error::Error::new($crate::sys::error::Status::$status, format_args!($($text)+))
    };
}

/// Returns early with `error!(...)`.
macro_rules! fail {
    ($($error:tt)+) => {
        return Err($crate::sys::error::error!($($error)+))
    };
}

pub(crate) use {error, fail};
