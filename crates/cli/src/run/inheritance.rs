//! What the caller meant the program to inherit. Rust's start-up code ignores SIGPIPE and opens
//! closed standard streams, `exec` resets SIGPIPE, and the CUDA driver may do as it likes.

use std::ffi::c_int;
use std::mem::zeroed;
use std::ptr::{null, null_mut};
use std::sync::OnceLock;

struct Inheritance {
    actions: Vec<(c_int, libc::sigaction)>,
    blocked: libc::sigset_t,
    closed_streams: Vec<c_int>,
}

static AT_START: OnceLock<Inheritance> = OnceLock::new();

/// A constructor, so that it runs before Rust's start-up code.
#[used]
#[unsafe(link_section = ".init_array")]
static RECORD: extern "C" fn() = record;

extern "C" fn record() {
    // SAFETY: zero is valid for both structs, and these calls only fill them or ask.
    let inheritance = unsafe {
        let action = |signal| {
            let mut action = zeroed();
            (libc::sigaction(signal, null(), &mut action) == 0).then_some((signal, action))
        };
        let mut blocked = zeroed();
        libc::pthread_sigmask(libc::SIG_BLOCK, null(), &mut blocked);
        let streams = libc::STDIN_FILENO..=libc::STDERR_FILENO;
        Inheritance {
            actions: (1..=libc::SIGRTMAX()).filter_map(action).collect(),
            blocked,
            closed_streams: (streams.filter(|&fd| libc::fcntl(fd, libc::F_GETFD) < 0)).collect(),
        }
    };
    AT_START.get_or_init(|| inheritance);
}

/// The last step before `exec`.
pub fn restore() -> std::io::Result<()> {
    let inheritance = AT_START.get().expect("the constructor has run");
    // SAFETY: the actions and the mask are those that the process began with, and nothing of ours
    // outlives the `exec` that closes the streams.
    unsafe {
        for (signal, action) in &inheritance.actions {
            let mut current: libc::sigaction = zeroed();
            libc::sigaction(*signal, null(), &mut current);
            // Setting an action that ignores a signal would discard one that is pending.
            if current.sa_sigaction != action.sa_sigaction {
                libc::sigaction(*signal, action, null_mut());
            }
        }
        libc::pthread_sigmask(libc::SIG_SETMASK, &inheritance.blocked, null_mut());
        for &stream in &inheritance.closed_streams {
            libc::fcntl(stream, libc::F_SETFD, libc::FD_CLOEXEC);
        }
    }
    Ok(())
}
