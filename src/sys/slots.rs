//! Changes the words through which a loaded object calls a function.

use std::sync::atomic::{AtomicUsize, Ordering};

use copresent_setup::{LoadedObject, find_in_objects};

use super::pages::page_bytes;

/// # Safety
/// The slot must be one of the object's, for a function of the same type as `function`.
pub unsafe fn bind(object: &LoadedObject, slot: usize, function: usize) -> bool {
    let page = slot & !(page_bytes() - 1);
    // The loader protects whole pages only, and leaves the last part of one.
    let is_protected = (object.read_only_after_relocation())
        .is_some_and(|part| part.contains(&slot) && page + page_bytes() <= part.end);
    // SAFETY: the page is the object's, and the caller vouches for the word.
    unsafe {
        let protect = |how| libc::mprotect(page as *mut _, page_bytes(), how) == 0;
        let is_writable = !is_protected || protect(libc::PROT_READ | libc::PROT_WRITE);
        if is_writable {
            AtomicUsize::from_ptr(slot as *mut _).store(function, Ordering::Relaxed);
        }
        _ = is_protected && protect(libc::PROT_READ);
        is_writable
    }
}

/// Replaces one function by another among the variables of the object that holds an address.
/// Returns whether it was there.
///
/// # Safety
/// The two must have the same type.
pub unsafe fn replace(address: usize, old: usize, new: usize) -> bool {
    const WORD: usize = size_of::<usize>();
    let found = find_in_objects(|object| {
        object.segments().find(|it| it.contains(&address))?;
        let words = (object.variables())
            .flat_map(|it| (it.start.next_multiple_of(WORD)..it.end / WORD * WORD).step_by(WORD));
        // SAFETY: each word is aligned and loaded, and one that holds `old` is a slot for it.
        let slots = words.filter(|&word| unsafe {
            (word as *const usize).read_volatile() == old && bind(&object, word, new)
        });
        Some(slots.count())
    });
    found > Some(0)
}
