//! SIGTERM and SIGINT: the tools finish, and then the process dies of the signal.
//!
//! A handler can do next to nothing, so it wakes two threads: the finisher, and one that ends the
//! process if the finisher takes too long. The interrupted thread stays in the handler, unless the
//! finisher waits for a lock, which that thread may hold: one of ours, or `malloc`'s.

use std::cell::UnsafeCell;
use std::ffi::{c_int, c_void};
use std::fs::File;
use std::io::{self, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::FromRawFd;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU32};
use std::thread;
use std::time::Duration;

use copresent_setup::say;

use crate::mapping::tool::{Ending, Kinds, Scope, Tool, ToolEvent};
use crate::sys::signals::{set_of, with_blocked};

const SIGNALS: [c_int; 2] = [libc::SIGTERM, libc::SIGINT];
/// A scheduler waits at least twice as long before it sends SIGKILL.
const TIME_LIMIT: Duration = Duration::from_secs(5);
const GLANCE: Duration = Duration::from_millis(10);
/// A lock that a running thread holds is soon free again.
const GLANCES_UNTIL_STUCK: u32 = 5;

/// The process that has the two threads, which a forked child has not.
static WATCHED_PROCESS: AtomicU32 = AtomicU32::new(0);
static MAIN_THREAD_HAS_ENDED: AtomicBool = AtomicBool::new(false);
/// For how many glances in a row the finisher has waited for a lock.
static STUCK_FOR: AtomicU32 = AtomicU32::new(0);
static FINISHER: AtomicI32 = AtomicI32::new(0);
/// The first signal that came, or 0.
static RECEIVED: AtomicI32 = AtomicI32::new(0);
static ALARM: Semaphore = Semaphore(UnsafeCell::new(MaybeUninit::zeroed()));

/// Unlike a pipe, it has no descriptor that the program could close.
struct Semaphore(UnsafeCell<MaybeUninit<libc::sem_t>>);

// SAFETY: only the `sem_` functions touch it.
unsafe impl Sync for Semaphore {}

impl Semaphore {
    fn get(&self) -> *mut libc::sem_t {
        self.0.get().cast()
    }

    fn wake_both_threads(&self) {
        for _ in 0..2 {
            // SAFETY: `tool` has initialised it.
            unsafe { libc::sem_post(self.get()) };
        }
    }

    /// Returns the signal, or `None` if the threads are no longer wanted.
    fn wait(&self) -> Option<c_int> {
        // SAFETY: `tool` has initialised it.
        while unsafe { libc::sem_wait(self.get()) } != 0 {}
        Some(RECEIVED.load(SeqCst)).filter(|&signal| signal != 0)
    }
}

/// It hears of no event. Until the first, there is nothing to save, so a script's shell gets no
/// handler, and a program has had the time to choose its own.
struct Watch;

pub fn tool() -> Box<dyn Tool> {
    let mut key = 0;
    // SAFETY: nothing uses the semaphore yet, and the destructor is never unloaded.
    unsafe {
        libc::sem_init(ALARM.get(), 0, 0);
        if libc::gettid() == libc::getpid()
            && libc::pthread_key_create(&mut key, Some(main_thread_ends)) == 0
        {
            libc::pthread_setspecific(key, ALARM.get().cast());
        }
    }
    Box::new(Watch)
}

impl Tool for Watch {
    fn wants(&self) -> Kinds {
        Kinds::empty()
    }

    fn on(&self, _: &ToolEvent) -> Option<Box<dyn Scope>> {
        None
    }

    fn begin(&self) {
        // The first process of a container does not die of a signal that it has no handler for.
        if std::process::id() == 1 || MAIN_THREAD_HAS_ENDED.load(SeqCst) {
            return;
        }
        let all = set_of(1..=libc::SIGRTMAX());
        if let Err(cause) = with_blocked(&all, || start(keep_time).and(start(finish))) {
            return say(format_args!(
                "warning: a signal will leave no report, as no thread can be started: {cause}"
            ));
        }
        WATCHED_PROCESS.store(std::process::id(), SeqCst);
        for signal in SIGNALS {
            if handler_of(signal) == libc::SIG_DFL {
                set_handler(signal, our_handler());
            }
        }
    }
}

/// After `pthread_exit` in `main`, a process lasts until its last thread ends.
extern "C" fn main_thread_ends(_: *mut c_void) {
    MAIN_THREAD_HAS_ENDED.store(true, SeqCst);
    WATCHED_PROCESS.store(0, SeqCst);
    ALARM.wake_both_threads();
}

/// Not by `std::thread`: the last thread to end runs the exit handlers, which one of those cannot.
fn start(work: fn()) -> io::Result<()> {
    extern "C" fn run(work: *mut c_void) -> *mut c_void {
        // SAFETY: `start` passes a function of this type.
        unsafe { std::mem::transmute::<*mut c_void, fn()>(work)() };
        std::ptr::null_mut()
    }
    let mut thread = 0;
    // SAFETY: `run` reads its argument as the function that it is.
    match unsafe { libc::pthread_create(&mut thread, std::ptr::null(), run, work as *mut c_void) } {
        0 => Ok(()),
        cause => Err(io::Error::from_raw_os_error(cause)),
    }
}

fn finish() {
    // SAFETY: no preconditions.
    FINISHER.store(unsafe { libc::gettid() }, SeqCst);
    if let Some(signal) = ALARM.wait() {
        super::finish_tools(Ending::Signal(signal));
        die_of(signal);
    }
}

fn keep_time() {
    if let Some(signal) = ALARM.wait() {
        thread::sleep(TIME_LIMIT);
        die_of(signal);
    }
}

/// For a thread that reaches `exit` after the signal, which must still be how the process ends.
pub fn wait_if_signalled() {
    while RECEIVED.load(SeqCst) != 0 && WATCHED_PROCESS.load(SeqCst) == std::process::id() {
        thread::sleep(TIME_LIMIT);
    }
}

extern "C" fn handle(signal: c_int) {
    // A later handler of the program's calls the one that it replaced, and means to go on.
    if handler_of(signal) != our_handler() {
        return;
    }
    if WATCHED_PROCESS.load(SeqCst) != std::process::id() {
        return die_of(signal);
    }
    // SAFETY: the address is of this thread's `errno`.
    let errno = unsafe { *libc::__errno_location() };
    // `timeout` and `mpirun` send a signal twice, so a second does not cut the work short.
    if RECEIVED.compare_exchange(0, signal, SeqCst, SeqCst).is_ok() {
        ALARM.wake_both_threads();
    }
    // The count outlives this call, so that signals in quick succession still let the thread run.
    loop {
        if !finisher_may_be_stuck() {
            STUCK_FOR.store(0, SeqCst);
        } else if STUCK_FOR.fetch_add(1, SeqCst) >= GLANCES_UNTIL_STUCK {
            break;
        }
        thread::sleep(GLANCE);
    }
    // SAFETY: as above.
    unsafe { *libc::__errno_location() = errno };
}

/// False if it is seen to run, read or write. Allocates nothing.
fn finisher_may_be_stuck() -> bool {
    let (mut path, mut call) = ([0_u8; 48], [0_u8; 16]);
    _ = write!(
        &mut path[..],
        "/proc/self/task/{}/syscall",
        FINISHER.load(SeqCst)
    );
    // SAFETY: the path ends in NULs, and the new descriptor has no other owner.
    let bytes = match unsafe { libc::open(path.as_ptr().cast(), libc::O_RDONLY | libc::O_CLOEXEC) }
    {
        -1 => return true,
        // SAFETY: as above.
        descriptor => unsafe { File::from_raw_fd(descriptor) }.read(&mut call),
    };
    let number = str::from_utf8(&call)
        .ok()
        .and_then(|call| call.split(' ').next()?.parse().ok());
    bytes.is_err() || number == Some(libc::SYS_futex)
}

fn our_handler() -> libc::sighandler_t {
    handle as *const () as libc::sighandler_t
}

fn handler_of(signal: c_int) -> libc::sighandler_t {
    // SAFETY: the record is valid when zeroed, and nothing is changed.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action);
        action.sa_sigaction
    }
}

fn set_handler(signal: c_int, handler: libc::sighandler_t) {
    // SAFETY: the record is valid when zeroed, and the handler is ours or the default.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = handler;
        action.sa_mask = set_of(SIGNALS);
        action.sa_flags = libc::SA_RESTART | libc::SA_ONSTACK;
        libc::sigaction(signal, &action, std::ptr::null_mut());
    }
}

fn die_of(signal: c_int) {
    set_handler(signal, libc::SIG_DFL);
    // SAFETY: the set is valid.
    unsafe {
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &set_of([signal]), std::ptr::null_mut());
        libc::raise(signal);
    }
}
