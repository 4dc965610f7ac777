//! All that a decoder may know of the process.

use copresent_table::{POINTER_BYTES, Range};

use crate::error::{DecodeError, Result};

/// The program's memory.
pub trait Memory {
    /// All of the range, or `None` if it cannot be read.
    fn bytes(&self, range: Range) -> Option<&[u8]>;

    /// The `length` bytes at an address, which may be null if there are none.
    #[inline]
    fn read(&self, address: usize, length: usize) -> Result<&[u8]> {
        Range::unless_empty(address, length)?.map_or(Ok(&[]), |range| {
            self.bytes(range).ok_or(DecodeError::Unreadable(range))
        })
    }

    /// The value of the pointer at an address, which need not be aligned.
    #[inline]
    fn pointer(&self, address: usize) -> Result<usize> {
        Ok(word(self.read(address, POINTER_BYTES)?, 0))
    }
}

/// The program's memory, and the table of the device that a list is for.
pub trait Host: Memory {
    /// Whether any of the range is present on the device.
    fn is_mapped(&self, range: Range) -> bool;
}

/// `None` for no bytes, and for what cannot be data of a program.
#[inline]
pub(crate) fn extent(start: usize, bytes: usize) -> Option<Range> {
    Range::between(start, start.wrapping_add(bytes)).filter(|_| isize::try_from(bytes).is_ok())
}

/// The field at a byte offset in a record that has been read whole.
#[inline]
pub(crate) fn field<const BYTES: usize>(record: &[u8], offset: usize) -> [u8; BYTES] {
    *record[offset..]
        .first_chunk()
        .expect("the field is in its record")
}

#[inline]
pub(crate) fn word(record: &[u8], index: usize) -> usize {
    usize::from_ne_bytes(field(record, index * POINTER_BYTES))
}
