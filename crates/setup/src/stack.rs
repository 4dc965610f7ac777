//! The calling thread's stack.

use std::mem::MaybeUninit;
use std::ops::Range;

thread_local! {
    /// For the main thread, glibc reads /proc to find them.
    static BOUNDS: Range<usize> = bounds().unwrap_or_default();
}

/// Whether an address is in a live frame of the calling thread. False on a stack that the program
/// has made for itself, as for a coroutine, whose end is not known.
pub fn is_on_stack(address: usize) -> bool {
    // With no stack limit, the bounds include unused addresses that the heap may take.
    let innermost = (&raw const address).addr();
    BOUNDS.with(|bounds| bounds.contains(&innermost) && (innermost..bounds.end).contains(&address))
}

fn bounds() -> Option<Range<usize>> {
    let mut attributes = MaybeUninit::uninit();
    let (mut start, mut bytes) = (std::ptr::null_mut(), 0);
    // SAFETY: the attributes are only used once the first call has filled them in.
    unsafe {
        if libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) != 0 {
            return None;
        }
        libc::pthread_attr_getstack(attributes.as_ptr(), &mut start, &mut bytes);
        libc::pthread_attr_destroy(attributes.as_mut_ptr());
    }
    Some(start.addr()..start.addr() + bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_callers_own_frames_count() {
        let (local, heap) = (0u8, Box::new(0u8));
        let [local, heap] = [&local, &*heap].map(|byte| std::ptr::from_ref(byte).addr());
        assert!(is_on_stack(local) && !is_on_stack(heap));
        assert!(
            !std::thread::spawn(move || is_on_stack(local))
                .join()
                .unwrap()
        );
    }
}
