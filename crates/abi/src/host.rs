//! All that a decoder may know of the process.

use copresent_table::{POINTER_BYTES, Range};

use crate::error::{DecodeError, Result};

pub trait Host {
    /// The program's memory, all of the range or `None`.
    fn bytes(&self, range: Range) -> Option<&[u8]>;

    /// Whether any of the range is present on the device.
    fn is_mapped(&self, range: Range) -> bool;

    /// The value of the pointer at an address, which need not be aligned.
    #[inline]
    fn pointer(&self, address: usize) -> Result<usize> {
        let slot = Range::new(address, POINTER_BYTES)?;
        let bytes = self.bytes(slot).and_then(<[u8]>::first_chunk);
        Ok(usize::from_ne_bytes(
            *bytes.ok_or(DecodeError::Unreadable(slot))?,
        ))
    }
}
