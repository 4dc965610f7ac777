//! Where a construct is in the source, when its return address does not say.

use std::ffi::{CStr, c_char};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::originals::libgomp;
use crate::loader;
use crate::range::Range;
use crate::site::{Directive, Site};

/// LLVM's `ident_t`.
#[repr(C)]
struct Location {
    _flags: [i32; 4],
    /// `;file;function;line;column;;`
    text: *const c_char,
}

/// The locations last seen, by a hash of their address. The low bit marks one that says nothing.
static SEEN: [AtomicUsize; 512] = [const { AtomicUsize::new(0) }; 512];
const SAYS_NOTHING: usize = 1;

/// clang gives a kernel's launch no line, and flang gives it that of another statement.
///
/// # Safety
/// `location` must be null or an `ident_t`.
#[inline]
pub unsafe fn of_llvm_construct(location: usize, caller: usize) -> usize {
    if location == 0 {
        return caller;
    }
    let slot = &SEEN[location / size_of::<Location>() % SEEN.len()];
    let mut seen = slot.load(Ordering::Acquire);
    if seen & !SAYS_NOTHING != location {
        seen = location | SAYS_NOTHING;
        // SAFETY: the caller vouches for the record.
        if let Some(directive) = unsafe { read_directive(location, caller) } {
            Site(location).describe(directive);
            seen = location;
        }
        slot.store(seen, Ordering::Release);
    }
    if seen == location { location } else { caller }
}

/// # Safety
/// `location` must be an `ident_t`.
#[cold]
unsafe fn read_directive(location: usize, caller: usize) -> Option<Directive> {
    // SAFETY: the record's text is null or NUL-terminated.
    let text = unsafe { CStr::from_ptr((*(location as *const Location)).text.as_ref()?) };
    let text = text.to_string_lossy();
    let mut fields = text.split(';').skip(1);
    let file = fields.next()?;
    let line = fields.nth(1)?.parse().ok().filter(|&line| line != 0)?;
    Some(Directive {
        // flang 19 names its module in the file's place.
        file: (file != "FIRModule").then(|| file.into()),
        line,
        call: Site(caller),
    })
}

/// Fortran calls OpenACC's routines through libgomp's own wrappers.
#[inline]
pub fn of_openacc_routine(caller: usize) -> usize {
    static LIBGOMP_CODE: OnceLock<Option<Range>> = OnceLock::new();
    let code =
        LIBGOMP_CODE.get_or_init(|| loader::segment_at(libgomp().ok()?.original.acc_init as usize));
    match code.filter(|code| code.holds(caller)) {
        Some(code) => Site(caller).outwards(|call| !code.holds(call.0)).0,
        None => caller,
    }
}
