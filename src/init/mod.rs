//! The start and the end of a process: the one constructor, the last exit handler, signals and
//! `fork`.

mod termination;

use std::ffi::{c_int, c_void};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};

use copresent_setup::Settings;

use crate::mapping::opened_tables;
use crate::mapping::tool::{self, Ending, Tool, Verdict};
use crate::sys::guard::catching_panics;
use crate::sys::settings::settings;
use crate::tools::{check, findings, no_transfers, replay, report, strict_check, trace};

/// Each tool that the settings ask for. Findings are made, then tallied, then reported.
fn tools(settings: &'static Settings) -> Vec<Box<dyn Tool>> {
    let tools = [
        settings.has_results().then(termination::tool),
        no_transfers::tool(),
        check::tool(settings),
        strict_check(settings),
        replay::tool(settings),
        findings::tool(settings),
        report::tool(settings),
        trace::tool(settings),
    ];
    tools.into_iter().flatten().collect()
}

/// The process that the tools speak for, or 0.
static PROCESS: AtomicU32 = AtomicU32::new(0);

unsafe extern "C" {
    /// Unlike `atexit`, not tied to this library: it runs after every library's destructors.
    fn on_exit(handler: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
}

#[used]
#[unsafe(link_section = ".init_array")]
static CONSTRUCTOR: extern "C" fn() = start;

/// A bad variable is reported by the first call that needs it.
extern "C" fn start() {
    let Ok(settings) = settings() else {
        return;
    };
    tool::subscribe(tools(settings));
    if tool::is_on() {
        PROCESS.store(std::process::id(), Ordering::Relaxed);
        // SAFETY: the handlers are plain functions in a library that is never unloaded.
        unsafe {
            on_exit(finish, std::ptr::null_mut());
            libc::pthread_atfork(None, None, Some(forked));
        }
    }
}

/// A child of a process that has used no device may be the real program, as under a launcher.
extern "C" fn forked() {
    if !opened_tables().is_empty() {
        PROCESS.store(0, Ordering::Relaxed);
        tool::leave_to_parent();
    }
}

extern "C" fn finish(status: c_int, _: *mut c_void) {
    // A forked child inherits this handler, but has nothing to say unless it maps data.
    let process = PROCESS.load(Ordering::Relaxed);
    if process == 0 || (process != std::process::id() && opened_tables().is_empty()) {
        return;
    }
    termination::wait_if_signalled();
    let verdict = finish_tools(Ending::Exit);
    termination::wait_if_signalled();
    if status == 0 && verdict == Verdict::Fail {
        // SAFETY: in glibc, an exit from a handler runs those that remain, with the new status.
        unsafe { libc::exit(1) }
    }
}

/// Of an exit and a signal that meet, the second waits for the first.
fn finish_tools(ending: Ending) -> Verdict {
    static VERDICT: OnceLock<Verdict> = OnceLock::new();
    *VERDICT.get_or_init(|| catching_panics(|| Ok(tool::finish(ending))).unwrap_or(Verdict::Pass))
}
