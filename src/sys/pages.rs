//! Whether the process has memory behind a range, asked before a copy would crash on it.

use std::cell::Cell;
use std::sync::LazyLock;

use copresent_table::Range;
use smallvec::SmallVec;

/// Smaller ranges are not worth a system call.
const LEAST_BYTES: usize = 257;
/// Nor are ranges that were readable before. From this size on, their ends are looked at again: a
/// search of every page would add a tenth to a copy of pinned memory.
const MAX_TRUSTED_BYTES: usize = 1 << 20;
const REMEMBERED: usize = 61;
const PAGES_PER_CALL: usize = 4096;
const MAX_SAMPLES: usize = 32;

thread_local! {
    static READABLE: [Cell<Option<Range>>; REMEMBERED] =
        const { [const { Cell::new(None) }; REMEMBERED] };
}

pub fn page_bytes() -> usize {
    // SAFETY: sysconf has no preconditions.
    static BYTES: LazyLock<usize> =
        LazyLock::new(|| unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize });
    *BYTES
}

/// The machine's memory.
pub fn physical_bytes() -> usize {
    // SAFETY: sysconf has no preconditions.
    unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) as usize * page_bytes() }
}

/// An address in the range that surely cannot be read. It can miss one, but never errs the other way.
#[inline(always)]
pub fn unreadable_in(range: Range) -> Option<usize> {
    if range.len() < LEAST_BYTES {
        return None;
    }
    READABLE.with(|readable| {
        let slot = &readable[range.start() % REMEMBERED];
        if slot.get() == Some(range) && (range.len() < MAX_TRUSTED_BYTES || has_its_ends(range)) {
            return None;
        }
        let fault = search(range);
        slot.set(fault.is_none().then_some(range));
        fault
    })
}

#[inline(never)]
fn has_its_ends(range: Range) -> bool {
    let is_mapped = |address: usize| read_residence(address & !(page_bytes() - 1), &mut [0]);
    is_mapped(range.start()) && is_mapped(range.last())
}

#[inline(never)]
fn search(range: Range) -> Option<usize> {
    let page = page_bytes();
    let first = range.start() & !(page - 1);
    let fault = (first..range.end())
        .step_by(PAGES_PER_CALL * page)
        .find_map(|start| {
            let pages = (range.end() - start).div_ceil(page).min(PAGES_PER_CALL);
            let mut residence = SmallVec::<[u8; 64]>::from_elem(0, pages);
            if !read_residence(start, &mut residence) {
                let is_hole = |&address: &usize| !read_residence(address, &mut [0]);
                return (start..range.end()).step_by(page).take(pages).find(is_hole);
            }
            // Guard pages and reserved address space are mapped, but never resident.
            let is_absent = |i: usize| residence.get(i).is_some_and(|state| state & 1 == 0);
            let is_edge =
                |&i: &usize| is_absent(i) && !(is_absent(i.wrapping_sub(1)) && is_absent(i + 1));
            first_unreadable((0..pages).filter(is_edge).map(|i| start + i * page))
        });
    fault.map(|address| address.max(range.start()))
}

/// False if some of the pages are not mapped.
fn read_residence(start: usize, residence: &mut [u8]) -> bool {
    let bytes = residence.len() * page_bytes();
    // SAFETY: mincore reads no memory, and writes one byte for each page.
    let result = unsafe { libc::mincore(start as *mut _, bytes, residence.as_mut_ptr()) };
    result == 0 || last_error() != Some(libc::ENOMEM)
}

fn first_unreadable(addresses: impl Iterator<Item = usize>) -> Option<usize> {
    let byte_at = |address: usize| libc::iovec {
        iov_base: address as *mut _,
        iov_len: 1,
    };
    let samples: SmallVec<[_; MAX_SAMPLES]> = addresses.take(MAX_SAMPLES).map(byte_at).collect();
    if samples.is_empty() {
        return None;
    }
    let mut bytes = [0u8; MAX_SAMPLES];
    let local = libc::iovec {
        iov_base: bytes.as_mut_ptr().cast(),
        iov_len: samples.len(),
    };
    let count = samples.len() as libc::c_ulong;
    let process = std::process::id() as libc::pid_t;
    // SAFETY: the kernel checks the samples' addresses, and `bytes` has room for all of them.
    let read = unsafe { libc::process_vm_readv(process, &local, 1, samples.as_ptr(), count, 0) };
    let read = usize::try_from(read)
        .ok()
        .or((last_error() == Some(libc::EFAULT)).then_some(0))?;
    samples.get(read).map(|sample| sample.iov_base as usize)
}

/// Fills `bytes` from an address, unless the process cannot read all of them there.
pub fn try_to_read(address: usize, bytes: &mut [u8]) -> bool {
    let [local, remote] = [bytes.as_mut_ptr() as usize, address].map(|start| libc::iovec {
        iov_base: start as *mut _,
        iov_len: bytes.len(),
    });
    let process = std::process::id() as libc::pid_t;
    // SAFETY: the kernel checks the address, and writes no more than `bytes` holds.
    unsafe { libc::process_vm_readv(process, &local, 1, &remote, 1, 0) == bytes.len() as isize }
}

fn last_error() -> Option<i32> {
    std::io::Error::last_os_error().raw_os_error()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Pages that can be read but have not been touched.
    fn map(pages: usize) -> usize {
        let (access, kind) = (libc::PROT_READ, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        // SAFETY: a new mapping disturbs nothing.
        unsafe {
            libc::mmap(
                std::ptr::null_mut(),
                pages * page_bytes(),
                access,
                kind,
                -1,
                0,
            ) as usize
        }
    }

    #[test]
    fn reserved_pages_after_a_range_are_found() {
        let (page, start) = (page_bytes(), map(PAGES_PER_CALL + 9));
        let reserved = start + (PAGES_PER_CALL + 8) * page;
        // SAFETY: the page is this test's.
        let result = unsafe { libc::mprotect(reserved as *mut _, page, libc::PROT_NONE) };
        assert_eq!(result, 0);
        assert_eq!(
            unreadable_in(Range::between(start + 5, reserved).unwrap()),
            None
        );
        assert_eq!(
            unreadable_in(Range::between(start + 5, reserved + 1).unwrap()),
            Some(reserved)
        );
    }

    #[test]
    fn a_large_range_that_was_readable_is_refused_once_its_end_is_gone() {
        let (page, start) = (page_bytes(), map(PAGES_PER_CALL));
        let range = Range::new(start, PAGES_PER_CALL * page).unwrap();
        assert_eq!([unreadable_in(range), unreadable_in(range)], [None; 2]);
        // Address 8 is never mapped, whereas another thread could fill a hole that is made here.
        let gone = Range::new(8, MAX_TRUSTED_BYTES).unwrap();
        READABLE.with(|readable| readable[gone.start() % REMEMBERED].set(Some(gone)));
        assert_eq!(unreadable_in(gone), Some(8));
    }

    #[test]
    fn a_range_outside_all_mappings_is_found_at_its_start() {
        assert_eq!(unreadable_in(Range::new(8, 1000).unwrap()), Some(8));
    }
}
