//! The end of a process after a fault in a directive, on whichever threads it happens.
//!
//! The first thread prints its message and calls `exit`, so that the program's files are flushed.
//! Other threads still run meanwhile, and exit handlers may wait for them or pull the ground away.

use std::ffi::c_int;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicI32, Ordering};
use std::thread;
use std::time::Duration;

use crate::exec::tasks;
use crate::mapping::tool;
use crate::sys::error::Error;
use crate::sys::loader::Library;
use crate::sys::signals::set_of;

const STATUS: c_int = 1;
/// How long exit handlers may take, before the one that is running is left behind.
const TIME_LIMIT: Duration = Duration::from_secs(5);

/// The thread that is ending the process, or 0.
static ENDING: AtomicI32 = AtomicI32::new(0);

fn this_thread() -> i32 {
    // SAFETY: no preconditions.
    unsafe { libc::gettid() }
}

#[cold]
pub fn exit_with(failure: &Error) -> ! {
    match ENDING.compare_exchange(0, this_thread(), Ordering::SeqCst, Ordering::SeqCst) {
        Ok(_) => {
            copresent_setup::say(format_args!("error: {failure}"));
            guard_the_exit();
            tool::fatal(failure);
        }
        // An exit handler has failed too.
        Err(ending) if ending == this_thread() => {}
        Err(_) => stop_thread(),
    }
    run_remaining_handlers()
}

/// In glibc, an exit from a handler goes on with the next one.
fn run_remaining_handlers() -> ! {
    // SAFETY: no lock is held here. `std::process::exit` would refuse to be called from a handler.
    unsafe { libc::exit(STATUS) }
}

fn stop_thread() -> ! {
    loop {
        // SAFETY: no preconditions.
        unsafe { libc::pause() };
    }
}

fn guard_the_exit() {
    /// A kernel's code or data can vanish under it.
    extern "C" fn on_crash(_: c_int) {
        if ENDING.load(Ordering::SeqCst) != this_thread() {
            stop_thread();
        }
        // SAFETY: no preconditions.
        unsafe { libc::_exit(STATUS) }
    }
    for signal in [libc::SIGSEGV, libc::SIGBUS, libc::SIGABRT, libc::SIGILL] {
        // SAFETY: the handler makes only calls that are allowed in one.
        unsafe { libc::signal(signal, on_crash as *const () as libc::sighandler_t) };
    }
    // From glibc 2.41 on, only the thread that has begun an exit can go on with it.
    extern "C" fn leave_handler(_: c_int) {
        skip_destructors()
    }
    let interrupt = libc::SIGRTMAX() - 1;
    // SAFETY: the set is valid. The handler never returns, so what it interrupts is only left undone.
    let ending = unsafe {
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &set_of([interrupt]), null_mut());
        libc::pthread_self()
    };
    drop(thread::Builder::new().spawn(move || {
        thread::sleep(TIME_LIMIT);
        // SAFETY: as above, and that thread lives until the process ends.
        unsafe {
            libc::signal(interrupt, leave_handler as *const () as libc::sighandler_t);
            libc::pthread_kill(ending, interrupt);
        }
        thread::sleep(TIME_LIMIT);
        // SAFETY: no preconditions.
        unsafe { libc::_exit(STATUS) }
    }));
}

/// gfortran's destructor is the one that would be missed.
fn skip_destructors() -> ! {
    if let Some(flush) = Library::global().address(c"_gfortran_flush_i4") {
        // SAFETY: this is the routine's type, and null means every unit.
        unsafe { std::mem::transmute::<usize, extern "C" fn(usize)>(flush)(0) };
    }
    run_remaining_handlers()
}

/// The shim's destructor, which comes before the runtimes'. libomp's would wait for its tasks, and
/// a thread that has returned from `main` would end the process with another status.
#[unsafe(no_mangle)]
pub extern "C" fn copresent_auto_finish() {
    let ending = ENDING.load(Ordering::SeqCst);
    if ending != 0 && ending != this_thread() {
        stop_thread();
    }
    if ending != 0 && tasks::any_unfinished() {
        skip_destructors();
    }
}
