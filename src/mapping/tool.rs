//! Tells the report, the trace and the checks what happens. While all are off, that is one load.

use std::ffi::{c_int, c_void};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};

use crate::tools::output::Output;
use crate::tools::report::{self, ledger, summary};
pub use crate::tools::trace::Span;
use crate::tools::{no_transfers, trace};

use crate::device::Direction;
use crate::mapping::FrontEnd;
use crate::mapping::{Entry, MapList, Mapped, Requester, opened_tables};
use crate::sys::guard::catching_panics;
use crate::sys::settings::settings;
use crate::tools::check;
use copresent_table::Range;

const LEDGER: u32 = 1;
pub const TRACE: u32 = 2;
const CHECK: u32 = 4;
/// The bits from here up count the open no-transfer assertions.
pub const QUIET: u32 = 8;

pub static LISTENERS: AtomicU32 = AtomicU32::new(0);

#[inline(always)]
pub fn listens(listener: u32) -> bool {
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
pub fn created(by: &Requester, entry: &Arc<Entry>) {
    if listens(LEDGER) {
        ledger::created(by, entry);
    }
    if is_checking() {
        check::created(by, entry);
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
pub fn removed(by: &Requester, entry: &Arc<Entry>) {
    if listens(LEDGER) {
        ledger::removed(entry);
    }
    if is_checking() {
        check::removed(by, entry);
    }
}

#[inline]
pub fn used(by: &Requester, list: &MapList, mapped: &Mapped) {
    if listens(LEDGER) {
        ledger::used(by, list, mapped);
    }
    if is_checking() {
        check::used(by);
    }
}

/// `subject` is the entry, and the part of it that the bytes lie in.
#[inline]
pub fn transfer(
    by: &Requester,
    subject: Option<(&Arc<Entry>, Range)>,
    direction: Direction,
    bytes: usize,
) -> Span {
    if listens(LEDGER) {
        ledger::transfer(by, subject, direction, bytes);
    }
    if listens(!(QUIET - 1)) {
        no_transfers::transfer(by, subject, direction, bytes);
    }
    if is_timing() {
        trace::transfer(by, subject, direction, bytes)
    } else {
        Span::default()
    }
}

/// Host and device agree on the range, or will once the operation's stream gets there.
#[inline]
pub fn copied(by: &Requester, entry: &Arc<Entry>, range: Range, direction: Direction) {
    if listens(LEDGER) && direction == Direction::ToHost && by.stream.is_none() {
        ledger::downloaded(entry, range);
    }
    if is_checking() {
        check::copied(by, entry, range, direction);
    }
}

/// Lasts while a kernel runs, or is being queued.
pub struct Kernel {
    _span: Span,
    _check: Option<check::Kernel>,
}

#[inline]
pub fn kernel(by: &Requester, list: &MapList, mapped: &Mapped) -> Option<Kernel> {
    (is_on() || is_timing()).then(|| {
        let check = is_checking().then(|| check::kernel(by, list, mapped));
        Kernel {
            _span: if is_timing() {
                trace::kernel(by)
            } else {
                Span::default()
            },
            _check: check,
        }
    })
}

/// A wait that we add between models.
pub fn wait(by: &Requester) -> Span {
    if is_timing() {
        trace::wait(by)
    } else {
        Span::default()
    }
}

pub fn host_wait(front_end: FrontEnd) -> Span {
    if is_timing() {
        trace::on_thread("wait", "wait", front_end)
    } else {
        Span::default()
    }
}

pub fn hook(name: &str) -> Span {
    if is_timing() {
        trace::on_thread("hook", name, FrontEnd::Api)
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

pub struct Outputs {
    /// A forked child inherits the exit handler, but has nothing to say unless it maps data.
    process: u32,
    report: Option<Output>,
    pub trace: Option<Output>,
    summary: bool,
}

pub static OUTPUTS: OnceLock<Outputs> = OnceLock::new();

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
    if !opened_tables().is_empty() {
        LISTENERS.fetch_and(!(LEDGER | TRACE | CHECK), Ordering::Relaxed);
    }
}

/// The runtimes have gone by now, so this calls none of them, and no driver.
extern "C" fn finish(status: c_int, _: *mut c_void) {
    let has_mapped = !opened_tables().is_empty();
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
            copresent_setup::say(summary::text().trim_end());
        }
        Ok(has_faults)
    });
    if status == 0 && has_faults.unwrap_or(false) {
        // SAFETY: in glibc, an exit from a handler runs those that remain, with the new status.
        unsafe { libc::exit(1) }
    }
}
