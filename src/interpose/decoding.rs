//! What the decoders of `copresent_abi` need of this process, and their errors in our words.

use copresent_abi::{ConstructKind, DecodeError, Host};
use copresent_table::Range;

use crate::mapping::{Action, DeviceTable, Origin, Requester};
use crate::sys::error::{Error, error};

/// Only for lists that a compiler made, since it reads wherever they point.
pub struct Process(pub &'static DeviceTable);

impl Host for Process {
    #[inline]
    fn bytes(&self, range: Range) -> Option<&[u8]> {
        // SAFETY: the program's list names this range, and a decoder keeps no slice.
        Some(unsafe { std::slice::from_raw_parts(range.start() as *const u8, range.len()) })
    }

    fn is_mapped(&self, range: Range) -> bool {
        !self.0.table.overlapping(range).is_empty()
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

#[cold]
pub fn refusal(cause: DecodeError, origin: Origin) -> Error {
    match cause {
        DecodeError::UnknownKind { compiler, .. } => error!(
            Invalid,
            "{cause} in {origin}: this {compiler} is newer than copresent knows\n  \
             try: run with --no-auto and share the data by hand"
        ),
        _ => error!(Invalid, "{cause}, in {origin}"),
    }
}
