//! The thread that runs hooks, and polls the device events that have some.
//!
//! CUDA's host functions cannot do this job: they are skipped after a kernel has failed.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};

use super::{Event, Hook, Outcome, poll_pause};
use crate::sys::error::{Result, error};

/// How long exit waits for outstanding hooks.
const EXIT_GRACE: Duration = Duration::from_secs(1);

struct Agenda {
    ready: VecDeque<(Hook, Outcome)>,
    watched: Vec<Arc<Event>>,
    /// When an event was last added to `watched`, or completed.
    last_activity: Option<Instant>,
    /// Hooks that are registered and have not returned.
    outstanding: usize,
    stopped: bool,
}

static AGENDA: Mutex<Agenda> = Mutex::new(Agenda {
    ready: VecDeque::new(),
    watched: Vec::new(),
    last_activity: None,
    outstanding: 0,
    stopped: false,
});
static WORK_ARRIVED: Condvar = Condvar::new();
static DRAINED: Condvar = Condvar::new();
/// The thread, and the process that has it: a forked child does not.
static THREAD: OnceLock<Result<(ThreadId, u32)>> = OnceLock::new();

/// Announces a hook that `fire` will get later.
pub(super) fn expect_hook() -> Result<()> {
    let started = THREAD.get_or_init(|| {
        let thread = thread::Builder::new()
            .name("copresent-hooks".into())
            .spawn(serve);
        let thread = thread.map_err(|cause| error!(Internal, "no completion thread: {cause}"))?;
        Ok((thread.thread().id(), std::process::id()))
    });
    started.clone()?;
    AGENDA.lock().outstanding += 1;
    Ok(())
}

pub(super) fn fire(hook: Hook, outcome: Outcome) {
    AGENDA.lock().ready.push_back((hook, outcome));
    WORK_ARRIVED.notify_one();
}

pub(super) fn watch(event: Arc<Event>) {
    let mut agenda = AGENDA.lock();
    agenda.watched.push(event);
    agenda.last_activity = Some(Instant::now());
    drop(agenda);
    WORK_ARRIVED.notify_one();
}

/// Gives outstanding hooks a moment, then stops: the runtimes that they call are about to go.
pub fn finish_at_exit() {
    let Some(Ok((thread, process))) = THREAD.get() else {
        return;
    };
    if *thread != thread::current().id() && *process == std::process::id() {
        let mut agenda = AGENDA.lock();
        DRAINED.wait_while_for(&mut agenda, |agenda| agenda.outstanding != 0, EXIT_GRACE);
        agenda.stopped = true;
    }
}

fn serve() {
    let mut agenda = AGENDA.lock();
    while !agenda.stopped {
        if let Some((hook, outcome)) = agenda.ready.pop_front() {
            MutexGuard::unlocked(&mut agenda, || {
                // The panic has been printed, and other hooks must still fire.
                drop(catch_unwind(AssertUnwindSafe(|| hook(&outcome))));
            });
            agenda.outstanding -= 1;
            DRAINED.notify_all();
        } else if agenda.watched.is_empty() {
            WORK_ARRIVED.wait(&mut agenda);
        } else {
            poll(&mut agenda);
        }
    }
}

fn poll(agenda: &mut MutexGuard<Agenda>) {
    let mut watched = std::mem::take(&mut agenda.watched);
    MutexGuard::unlocked(agenda, || watched.retain(|event| event.is_pending()));
    watched.append(&mut agenda.watched);
    agenda.watched = watched;
    if !agenda.ready.is_empty() {
        agenda.last_activity = Some(Instant::now());
        return;
    }
    match agenda
        .last_activity
        .and_then(|since| poll_pause(since.elapsed()))
    {
        Some(pause) => drop(WORK_ARRIVED.wait_for(agenda, pause)),
        None => MutexGuard::unlocked(agenda, thread::yield_now),
    }
}
