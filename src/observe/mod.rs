//! Tells the report, the trace and the checks what happens. While all are off, that is one load.

mod ledger;
mod output;
pub mod quiet;
mod report;
mod summary;
mod trace;
mod trace_file;

use std::ffi::{c_int, c_void};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};

use output::Output;
pub use output::say;
pub use trace::Span;

use crate::check;
use crate::device::Route;
use crate::ffi::catching_panics;
use crate::ops::{Entry, MapList, Mapped, Operation, opened_environments};
use crate::origin::Model;
use crate::range::Range;
use crate::settings::settings;

const LEDGER: u32 = 1;
const TRACE: u32 = 2;
const CHECK: u32 = 4;
/// The bits from here up count the open no-transfer assertions.
const QUIET: u32 = 8;

static LISTENERS: AtomicU32 = AtomicU32::new(0);

#[inline(always)]
fn listens(listener: u32) -> bool {
    LISTENERS.load(Ordering::Relaxed) & listener != 0
}

#[inline(always)]
pub fn is_on() -> bool {
    listens(u32::MAX)
}

#[inline(always)]
pub fn is_checking() -> bool {
    listens(CHECK)
}

#[inline(always)]
fn is_timing() -> bool {
    listens(TRACE) || cfg!(feature = "nvtx")
}

#[inline]
pub fn created(op: &Operation, entry: &Arc<Entry>) {
    if listens(LEDGER) {
        ledger::created(op, entry);
    }
    if is_checking() {
        check::created(op, entry);
    }
}

#[inline]
pub fn renamed(entry: &Arc<Entry>) {
    if listens(LEDGER) {
        ledger::renamed(entry);
    }
}

/// The entry has left the table, and still has its memory.
#[inline]
pub fn removed(op: &Operation, entry: &Arc<Entry>) {
    if listens(LEDGER) {
        ledger::removed(entry);
    }
    if is_checking() {
        check::removed(op, entry);
    }
}

#[inline]
pub fn used(op: &Operation, list: &MapList, mapped: &Mapped) {
    if listens(LEDGER) {
        ledger::used(op, list, mapped);
    }
    if is_checking() {
        check::used(op);
    }
}

/// `subject` is the entry, and the part of it that the bytes lie in.
#[inline]
pub fn transfer(
    op: &Operation,
    subject: Option<(&Arc<Entry>, Range)>,
    route: Route,
    bytes: usize,
) -> Span {
    if listens(LEDGER) {
        ledger::transfer(op, subject, route, bytes);
    }
    if listens(!(QUIET - 1)) {
        quiet::transfer(op, subject, route, bytes);
    }
    if is_timing() {
        trace::transfer(op, subject, route, bytes)
    } else {
        Span::default()
    }
}

/// Host and device agree on the range, or will once the operation's stream gets there.
#[inline]
pub fn synchronised(op: &Operation, entry: &Arc<Entry>, range: Range, route: Route) {
    if listens(LEDGER) && route == Route::ToHost && op.stream.is_none() {
        ledger::downloaded(entry, range);
    }
    if is_checking() {
        check::synchronised(op, entry, range, route);
    }
}

/// Lasts while a kernel runs, or is being queued.
pub struct Kernel {
    _span: Span,
    _check: Option<check::Kernel>,
}

#[inline]
pub fn kernel(op: &Operation, list: &MapList, mapped: &Mapped) -> Option<Kernel> {
    (is_on() || is_timing()).then(|| {
        let check = is_checking().then(|| check::kernel(op, list, mapped));
        Kernel {
            _span: if is_timing() {
                trace::kernel(op)
            } else {
                Span::default()
            },
            _check: check,
        }
    })
}

/// A wait that we add between models.
pub fn wait(op: &Operation) -> Span {
    if is_timing() {
        trace::wait(op)
    } else {
        Span::default()
    }
}

pub fn host_wait(model: Model) -> Span {
    if is_timing() {
        trace::on_thread("wait", "wait", model)
    } else {
        Span::default()
    }
}

pub fn hook(name: &str) -> Span {
    if is_timing() {
        trace::on_thread("hook", name, Model::Api)
    } else {
        Span::default()
    }
}

#[inline]
pub fn memory_in_use(device: usize, bytes: u64) {
    if listens(LEDGER) {
        ledger::memory_in_use(bytes);
    }
    if listens(TRACE) {
        trace::memory_in_use(device, bytes);
    }
}

struct Outputs {
    /// A forked child inherits the exit handler, but has nothing to say unless it maps data.
    process: u32,
    report: Option<Output>,
    trace: Option<Output>,
    summary: bool,
}

static OUTPUTS: OnceLock<Outputs> = OnceLock::new();

unsafe extern "C" {
    /// Unlike `atexit`, not tied to this library: it runs after every library's destructors.
    fn on_exit(handler: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
}

/// Called when the library is loaded. A bad variable is reported by the first call that needs it.
#[unsafe(no_mangle)]
pub extern "C" fn copresent_observe_start() {
    let Ok(settings) = settings() else {
        return;
    };
    let wanted = [
        (LEDGER, settings.report.is_some() || settings.summary),
        (TRACE, settings.trace.is_some()),
        (CHECK, settings.check),
    ];
    let listeners = wanted
        .iter()
        .filter(|(_, is_wanted)| *is_wanted)
        .map(|(listener, _)| listener)
        .sum();
    if listeners == 0 {
        return;
    }
    OUTPUTS.get_or_init(|| Outputs {
        process: std::process::id(),
        report: settings.report.as_deref().map(Output::new),
        trace: settings.trace.as_deref().map(Output::new),
        summary: settings.summary,
    });
    LISTENERS.fetch_or(listeners, Ordering::Relaxed);
    // SAFETY: the handlers are plain functions in a library that is never unloaded.
    unsafe {
        on_exit(finish, std::ptr::null_mut());
        libc::pthread_atfork(None, None, Some(forked));
    }
}

/// What has been seen so far is the parent's, and the threads that held our locks are gone.
extern "C" fn forked() {
    if !opened_environments().is_empty() {
        LISTENERS.fetch_and(!(LEDGER | TRACE | CHECK), Ordering::Relaxed);
    }
}

/// The runtimes have gone by now, so this calls none of them, and no driver.
extern "C" fn finish(status: c_int, _: *mut c_void) {
    let has_mapped = !opened_environments().is_empty();
    let Some(outputs) = OUTPUTS.get().filter(|outputs| {
        listens(LEDGER | TRACE | CHECK) && (has_mapped || outputs.process == std::process::id())
    }) else {
        return;
    };
    let has_faults = catching_panics(|| {
        let has_faults = is_checking() && check::finish();
        if let Some(output) = outputs.report.as_ref().filter(|output| output.is_ours()) {
            output.warn_unless(report::write(&output.path()));
        }
        if let Some(output) = outputs.trace.as_ref().filter(|output| output.is_ours()) {
            trace::finish(output);
        }
        if outputs.summary && has_mapped {
            say(summary::text().trim_end());
        }
        Ok(has_faults)
    });
    if status == 0 && has_faults.unwrap_or(false) {
        // SAFETY: in glibc, an exit from a handler runs those that remain, with the new status.
        unsafe { libc::exit(1) }
    }
}
