//! The automatic mode: thin decoders from each compiler's entry points to the table's operations.
//!
//! We do all the mapping, and hand each kernel its device addresses as plain values, so a runtime
//! only launches. `shim/` defines the interposed symbols, and calls the `copresent_auto_*` here,
//! whose safety contract is that of the entry point they stand for.
#![allow(non_snake_case, clippy::missing_safety_doc, clippy::too_many_arguments)]

mod gcc;
mod images;
mod llvm;
mod omp;
pub mod originals;
mod sites;

use crate::runtime;
use crate::sys::error::{Error, Result};
use crate::sys::guard::catching_panics;
use crate::sys::settings::settings;
use crate::tools::check;

/// A directive has no status to return, so a failure ends the process.
#[inline(always)]
pub fn or_exit<T>(body: impl FnOnce() -> Result<T>) -> T {
    catching_panics(body).unwrap_or_else(|failure| exit_with(&failure))
}

#[cold]
fn exit_with(failure: &Error) -> ! {
    copresent_setup::say(format_args!("error: {failure}"));
    check::fatal(failure);
    // Not `std::process::exit`, which refuses to be called from an exit handler.
    // SAFETY: no lock is held here, so the handlers can run.
    unsafe { libc::exit(1) }
}

/// `COPRESENT_NO_AUTO` lets a program that links the automatic mode run without it.
#[inline]
fn is_switched_off() -> Result<bool> {
    Ok(settings()?.no_auto)
}

/// libgomp looks for plugins once, perhaps in a call that we do not see, so ours must be there.
#[unsafe(no_mangle)]
pub extern "C" fn copresent_auto_start() {
    // A failure is reported by the first construct, if there is one.
    drop(catching_panics(|| runtime::libgomp().map(drop)));
}
