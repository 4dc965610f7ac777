//! Decodes GCC's map lists in this process.

use copresent_abi::ConstructKind;
use copresent_abi::gcc::{self, Columns, Model};
pub use copresent_abi::gcc::{Decoded, Item, Items, Kind};

use crate::interpose::decoding::{construct_kind, refusal};
use crate::interpose::gcc::descriptors;
use crate::interpose::libgomp;
use crate::mapping::{Action, FrontEnd, PointerFlags, Requester};
use crate::sys::error::Result;
use crate::sys::host::ProcessMemory;

/// Fills an empty `decoded`.
#[inline]
pub fn decode(by: &Requester, given: Columns, decoded: &mut Decoded) -> Result<()> {
    let model = match by.origin.front_end {
        FrontEnd::OpenAcc => Model::OpenAcc,
        _ => Model::OpenMp,
    };
    let construct = construct_kind(by);
    gcc::decode(given, model, construct, &ProcessMemory, decoded)
        .map_err(|cause| refusal(cause, by.origin))?;
    if model == Model::OpenMp && matches!(construct, ConstructKind::Kernel | ConstructKind::Enter) {
        descriptors::accept_as_present(by, decoded);
        if !decoded.list.links.is_empty() && !libgomp()?.nulls_absent_pointers {
            (decoded.list.links.iter_mut())
                .for_each(|link| link.flags -= PointerFlags::NULL_IF_ABSENT);
        }
        if by.origin.action == Action::Enter {
            descriptors::count_if_mapped(by, decoded);
        }
    }
    Ok(())
}
