//! Decodes GCC's map lists in this process.

use copresent_abi::gcc::{self, Columns, Model};
pub use copresent_abi::gcc::{Decoded, Item, Kind};

use crate::interpose::decoding::{construct_kind, refusal};
use crate::mapping::{FrontEnd, Requester};
use crate::sys::error::Result;
use crate::sys::host::ProcessMemory;

/// Fills an empty `decoded`.
#[inline]
pub fn decode(by: &Requester, given: Columns, decoded: &mut Decoded) -> Result<()> {
    let model = match by.origin.front_end {
        FrontEnd::OpenAcc => Model::OpenAcc,
        _ => Model::OpenMp,
    };
    gcc::decode(given, model, construct_kind(by), &ProcessMemory, decoded)
        .map_err(|cause| refusal(cause, by.origin))
}
