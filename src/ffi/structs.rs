//! The structs of the header, which grow from release to release while callers keep their sizes.

use std::mem::MaybeUninit;

use super::{
    copresent_device_info, copresent_entry_info, copresent_runtime_info, copresent_statistics,
};
use crate::sys::error::{Result, fail};

/// A struct that starts with `struct_size`, and only ever gains fields at its end.
///
/// # Safety
/// The first field must be a `usize`. Zero must be a valid value of each field past `FIRST_SIZE`,
/// where it means "not given".
pub unsafe trait Growing: Sized {
    /// Its size in the release that introduced it. Never change one.
    const FIRST_SIZE: usize;
}

// SAFETY: each starts with its size, and has only numbers, text and optional pointers.
unsafe impl Growing for copresent_device_info {
    const FIRST_SIZE: usize = 152;
}
// SAFETY: as above.
unsafe impl Growing for copresent_entry_info {
    const FIRST_SIZE: usize = 208;
}
// SAFETY: as above.
unsafe impl Growing for copresent_runtime_info {
    const FIRST_SIZE: usize = 56;
}
// SAFETY: as above.
unsafe impl Growing for copresent_statistics {
    const FIRST_SIZE: usize = 56;
}

const SIZE_FIELD: usize = size_of::<usize>();

/// # Safety
/// `record` must be null, or point to as many bytes as its first field says.
unsafe fn callers_size<T: Growing>(record: *const T) -> Result<usize> {
    const { assert!(SIZE_FIELD <= T::FIRST_SIZE && T::FIRST_SIZE <= size_of::<T>()) };
    if record.is_null() {
        fail!(Invalid, "the pointer to the struct is null");
    }
    // SAFETY: a growing struct starts with its size.
    let size = unsafe { record.cast::<usize>().read() };
    if size < T::FIRST_SIZE {
        fail!(
            Invalid,
            "struct_size is {size}, and must be set to the struct's size, at least {}",
            T::FIRST_SIZE
        );
    }
    Ok(size)
}

/// Fills the fields that both we and the caller know, but for the size.
///
/// # Safety
/// As for `callers_size`, and writable.
pub unsafe fn answer_struct<T: Growing>(
    record: *mut T,
    produce: impl FnOnce() -> Result<T>,
) -> Result<()> {
    // SAFETY: the caller vouches for the struct.
    let shared = unsafe { callers_size(record) }?.min(size_of::<T>());
    let answer = produce()?;
    // SAFETY: both structs have `shared` bytes, which include the size field.
    unsafe {
        let fields = (&raw const answer).cast::<u8>().add(SIZE_FIELD);
        fields.copy_to(record.cast::<u8>().add(SIZE_FIELD), shared - SIZE_FIELD);
    }
    Ok(())
}

/// Fields that the caller does not know are zero. Those that we do not know must be.
///
/// # Safety
/// As for `callers_size`.
pub unsafe fn read_struct<T: Growing>(record: *const T) -> Result<T> {
    // SAFETY: the caller vouches for the struct.
    let size = unsafe { callers_size(record) }?;
    let shared = size.min(size_of::<T>());
    let bytes = record.cast::<u8>();
    // SAFETY: the struct has the size that it claims.
    let unknown = unsafe { std::slice::from_raw_parts(bytes.add(shared), size - shared) };
    if unknown.iter().any(|&byte| byte != 0) {
        fail!(
            Invalid,
            "the struct sets unknown fields, of a later release of copresent"
        );
    }
    let mut known = MaybeUninit::<T>::zeroed();
    // SAFETY: both structs have `shared` bytes, and zero is valid for the rest of ours.
    unsafe {
        bytes.copy_to(known.as_mut_ptr().cast(), shared);
        Ok(known.assume_init())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sys::error::error;

    /// Had only `first` when it was released.
    #[repr(C)]
    #[derive(Debug, PartialEq)]
    struct Grown {
        struct_size: usize,
        first: usize,
        added: usize,
    }

    // SAFETY: it starts with its size, and has only numbers.
    unsafe impl Growing for Grown {
        const FIRST_SIZE: usize = 16;
    }

    /// The words after the size, once we have answered a caller of that size.
    fn answered(size: usize) -> Result<[usize; 3]> {
        let mut memory = [size, 7, 7, 7];
        let ours = Grown {
            struct_size: 24,
            first: 1,
            added: 2,
        };
        // SAFETY: no test claims more than the array has.
        unsafe { answer_struct(memory.as_mut_ptr().cast(), || Ok(ours)) }?;
        let [size_after, fields @ ..] = memory;
        assert_eq!(size_after, size);
        Ok(fields)
    }

    fn read(memory: [usize; 4]) -> Result<(usize, usize)> {
        // SAFETY: no test claims more than the array has.
        let record: Grown = unsafe { read_struct(memory.as_ptr().cast()) }?;
        Ok((record.first, record.added))
    }

    #[test]
    fn only_the_callers_bytes_are_written() {
        assert_eq!(answered(16).unwrap(), [1, 7, 7]);
        assert_eq!(answered(24).unwrap(), [1, 2, 7]);
        assert_eq!(answered(32).unwrap(), [1, 2, 7]);
    }

    #[test]
    fn only_the_callers_bytes_are_read() {
        assert_eq!(read([16, 1, 7, 7]).unwrap(), (1, 0));
        assert_eq!(read([24, 1, 2, 7]).unwrap(), (1, 2));
        assert_eq!(read([32, 1, 2, 0]).unwrap(), (1, 2));
    }

    #[test]
    fn a_size_that_no_release_had_is_refused() {
        for failure in [answered(15).unwrap_err(), read([15, 1, 2, 0]).unwrap_err()] {
            assert!(failure.to_string().contains("struct_size is 15"));
        }
    }

    #[test]
    fn a_field_of_a_later_release_is_refused() {
        let failure = read([32, 1, 2, 3]).unwrap_err();
        assert!(failure.to_string().contains("unknown fields"));
    }

    #[test]
    fn a_failed_call_writes_nothing() {
        let mut memory = [16_usize, 7, 7];
        let fails = || Err(error!(Absent, "nothing is there"));
        // SAFETY: the array has more than the size that it claims.
        let result = unsafe { answer_struct::<Grown>(memory.as_mut_ptr().cast(), fails) };
        assert!(result.unwrap_err().to_string().contains("nothing is there"));
        assert_eq!(memory, [16, 7, 7]);
    }
}
