//! Where a construct is in the source, when its return address does not say.

use std::ffi::{CStr, c_char};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use once_cell::race::OnceBox;

use crate::interpose::libgomp;
use crate::sys::site::{Directive, Site};
use crate::sys::{loader, tenants};
use copresent_table::Range;

/// LLVM's `ident_t`.
#[repr(C)]
struct Location {
    _flags: [i32; 4],
    /// `;file;function;line;column;;`
    text: *const c_char,
}

/// The record's address as a site, unless it describes nothing. Each is read about once.
#[inline]
fn described(record: usize, read: impl FnOnce() -> Option<Directive>) -> Option<usize> {
    const SAYS_NOTHING: usize = 1 << (usize::BITS - 1);
    const SLOTS: usize = 509;
    static LAST_SEEN: [AtomicUsize; SLOTS] = [const { AtomicUsize::new(0) }; SLOTS];

    let Site(record) = Site::at(record);
    let slot = &LAST_SEEN[record % SLOTS];
    let mut seen = slot.load(Ordering::Acquire);
    if seen & !SAYS_NOTHING != record {
        seen = read().map_or(record | SAYS_NOTHING, |directive| {
            Site(record).describe(directive);
            record
        });
        slot.store(seen, Ordering::Release);
    }
    (seen == record && record != 0).then_some(record)
}

/// clang gives some of its calls no line, and flang gives them that of another statement. flang
/// also leaves a kernel's location empty, but the kernel's symbol has the line.
///
/// # Safety
/// `location` must be null or an `ident_t`.
#[inline]
pub unsafe fn of_llvm_construct(location: usize, kernel: Option<usize>, caller: usize) -> usize {
    let by_symbol = Directive {
        file: None,
        line: None,
        call: Site::at(caller),
    };
    // SAFETY: the caller vouches for the record.
    described(location, || unsafe { read_directive(location, caller) })
        .or_else(|| described(kernel?, || Some(by_symbol)))
        .unwrap_or(caller)
}

/// # Safety
/// `location` must be null or an `ident_t`.
#[cold]
unsafe fn read_directive(location: usize, caller: usize) -> Option<Directive> {
    // SAFETY: the record's text is null or NUL-terminated.
    let text = unsafe { CStr::from_ptr((location as *const Location).as_ref()?.text.as_ref()?) };
    let text = text.to_string_lossy();
    let mut fields = text.split(';').skip(1);
    let file = fields.next()?;
    // ifx puts its working folder in front of an absolute path too.
    let absolute = file.find("//").map(|at| &file[at + 1..]);
    let file = absolute.filter(|it| Path::new(it).exists()).unwrap_or(file);
    let line = fields.nth(1)?.parse().ok().filter(|&line| line != 0)?;
    Some(Directive {
        // flang 19 names its module in the file's place.
        file: (file != "FIRModule").then(|| file.into()),
        line: Some(line),
        call: Site::at(caller),
    })
}

/// Fortran calls OpenACC's routines through libgomp's own wrappers.
#[inline]
pub fn of_openacc_routine(caller: usize) -> usize {
    static LIBGOMP_CODE: OnceBox<Option<Range>> = OnceBox::new();
    let find = || loader::segment_at(libgomp().ok()?.functions.acc_init as usize);
    let code = LIBGOMP_CODE.get_or_init(|| Box::new(find()));
    match code.filter(|code| code.holds(caller)) {
        Some(code) => {
            Site(caller)
                .outwards(|call| !code.holds(tenants::without_stamp(call.0)))
                .0
        }
        None => caller,
    }
}
