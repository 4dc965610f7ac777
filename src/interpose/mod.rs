//! The automatic mode: thin decoders from each compiler's entry points to the table's operations.
//!
//! We do all the mapping, and hand each kernel its device addresses as plain values, so a runtime
//! only launches. `shim/` defines the interposed symbols, and calls the `copresent_auto_*` here,
//! whose safety contract is that of the entry point they stand for.
#![allow(non_snake_case, clippy::missing_safety_doc, clippy::too_many_arguments)]

mod bridges;
mod decoding;
mod fatal;
mod gcc;
mod images;
mod libc;
mod llvm;
mod omp;
mod passing;
mod sections;
mod sites;

use std::path::Path;

use once_cell::race::OnceRef;

use fatal::exit_with;

use crate::mapping::{Action, Origin, current};
use crate::runtime::{self, Libgomp, Libomptarget};
use crate::sys::error::{Error, Result, error};
use crate::sys::guard::catching_panics;
use crate::sys::loader::Library;
use crate::sys::settings::settings;

/// A directive has no status to return, so a failure ends the process.
#[inline(always)]
pub fn or_exit<T>(body: impl FnOnce() -> Result<T>) -> T {
    catching_panics(body).unwrap_or_else(|failure| exit_with(&failure))
}

/// The driver does not say which of a stream's kernels it was.
fn failed_work(origin: Origin, cause: Error) -> Error {
    error!(
        DeviceError,
        "{origin} has failed, or queued work before it: {cause}"
    )
}

/// `COPRESENT_NO_AUTO` lets a program that links the automatic mode run without it.
#[inline]
fn is_switched_off() -> Result<bool> {
    Ok(settings()?.no_auto)
}

/// Whether a directive goes to its runtime as it is.
#[inline]
fn passes_through() -> Result<bool> {
    Ok(runtime::callback::callee().is_some() || is_switched_off()?)
}

/// Keeps the thread on its device if the action can leave something there.
#[inline]
fn note_action(action: Action) {
    if !matches!(action, Action::Kernel | Action::Update | Action::Lookup) {
        current::stay();
    }
}

/// The runtime behind GCC's entry points.
#[inline]
fn libgomp() -> Result<&'static Libgomp> {
    static LIBGOMP: OnceRef<Libgomp> = OnceRef::new();
    LIBGOMP.get_or_try_init(|| {
        // A linker drops libgomp if we define everything that the program uses from it.
        if runtime::libgomp()?.is_none() {
            Library::open(Path::new("libgomp.so.1"))
                .map_err(|cause| error!(RuntimeError, "{cause}"))?;
        }
        let libgomp = runtime::libgomp()?.ok_or_else(|| {
            error!(
                RuntimeError,
                "libgomp.so.1 is not GCC's libgomp\n  try: see what `copresent doctor PROGRAM` says"
            )
        })?;
        if !is_switched_off()? {
            libgomp.note_decoded();
        }
        Ok(&**libgomp)
    })
}

/// The runtime behind LLVM's entry points.
#[inline]
fn libomptarget() -> Result<&'static Libomptarget> {
    runtime::libomptarget()?.map(|llvm| &**llvm).ok_or_else(|| {
        error!(
            RuntimeError,
            "libomptarget is not loaded\n  try: link the LLVM code with -Wl,--no-as-needed"
        )
    })
}

/// libgomp looks for plugins once, perhaps in a call that we do not see, so ours must be there.
#[unsafe(no_mangle)]
pub extern "C" fn copresent_auto_start() {
    current::note_automatic_mode();
    bridges::start();
    // A failure is reported by the first construct, if there is one.
    drop(catching_panics(|| runtime::libgomp().map(drop)));
}
