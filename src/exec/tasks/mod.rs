//! `target nowait` tasks, which a later construct or call of another front end must not overtake.
//!
//! Such a task may not have started, so no entry knows of it. Front ends announce it here, and a
//! construct looks its own data up among what the unfinished tasks will touch.

mod footprint;
mod registry;
mod team;
mod waiting;

use std::cell::Cell;
use std::sync::atomic::{AtomicU8, Ordering};
use std::thread::ThreadId;

use copresent_table::Range;
use parking_lot::{Condvar, Mutex};

pub use footprint::Touch;
use footprint::Wanted;
pub use registry::Source;
use registry::{Id, Registry};
pub use team::Team;

use crate::mapping::{Action, FrontEnd, MapList, Origin, Requester, current};
use crate::runtime;

static REGISTRY: std::sync::LazyLock<Mutex<Registry>> = std::sync::LazyLock::new(Mutex::default);
/// Signalled when a task finishes.
static FINISHED: Condvar = Condvar::new();
/// A bit for each team that has unfinished tasks, which spares constructs the lock.
static BUSY: AtomicU8 = AtomicU8::new(0);

thread_local! {
    /// A target task waits for none: the other front end's came first when it was made.
    static RUNNING: Cell<Option<(Id, ThreadId)>> = const { Cell::new(None) };
}

/// Stands for a task until it has run, or is known never to.
pub struct Ticket(Id, ThreadId);

/// Notes a task that the calling task is about to make.
pub fn announce(team: Team, source: Source) -> Ticket {
    let parent = team.current_task();
    let mut registry = REGISTRY.lock();
    let maker = std::thread::current().id();
    let id = registry.add(team, parent, maker, source);
    BUSY.store(registry.busy_teams(), Ordering::Release);
    Ticket(id, maker)
}

impl Ticket {
    /// An address that no program has. A GCC task must have an `out` dependence on it.
    pub fn token(&self) -> usize {
        team::token(self.0)
    }

    pub fn run<R>(self, body: impl FnOnce() -> R) -> R {
        REGISTRY.lock().start(self.0);
        let outer = RUNNING.replace(Some((self.0, self.1)));
        let result = current::in_deferred_task(body);
        RUNNING.set(outer);
        waiting::note_run(self.0);
        result
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        let mut registry = REGISTRY.lock();
        registry.remove(self.0);
        BUSY.store(registry.busy_teams(), Ordering::Release);
        drop(registry);
        FINISHED.notify_all();
    }
}

/// The task that this thread is running, and the thread that made it.
pub fn running() -> Option<(Id, ThreadId)> {
    RUNNING.get()
}

#[cfg(target_arch = "x86_64")]
pub fn latest() -> Id {
    REGISTRY.lock().latest()
}

#[cfg(target_arch = "x86_64")]
pub fn any_running() -> bool {
    REGISTRY.lock().progress().1
}

#[inline]
pub fn any_unfinished() -> bool {
    BUSY.load(Ordering::Acquire) != 0
}

/// Waits for the target tasks of other front ends that came before a construct and touch its data.
#[inline]
pub fn wait_for_earlier(by: &Requester, list: &MapList) {
    if any_unfinished() {
        wait(by.origin, &|| Wanted::of_list(by, list));
    }
}

/// The same for a plain copy, which touches these host bytes and these bytes of any device.
#[inline]
pub fn wait_before_copy(by: &Requester, host: &[Range], device: &[Range]) {
    if any_unfinished() {
        wait(by.origin, &|| Wanted::of_copy(host, device));
    }
}

/// The same before a task is made, which could not safely wait on the thread that will run it.
#[inline]
pub fn wait_before_task(origin: Origin, touches: &[Touch]) {
    if any_unfinished() {
        wait(origin, &|| Wanted::of_task(touches));
    }
}

/// OpenMP's copy routines are one definition for both compilers, so their caller may be either.
fn is_foreign(team: Team, origin: Origin) -> bool {
    team.front_end() != origin.front_end
        || (origin.action == Action::Copy
            && origin.front_end != FrontEnd::Api
            && runtime::has_several_front_ends())
}

#[cold]
fn wait(origin: Origin, wanted: &dyn Fn() -> Wanted) {
    let busy = BUSY.load(Ordering::Acquire);
    let teams = (Team::ALL.into_iter())
        .filter(|&team| busy & team.bit() != 0 && running().is_none() && is_foreign(team, origin));
    let scopes: Vec<_> = teams.map(waiting::scope).collect();
    if scopes.is_empty() {
        return;
    }
    let latest = REGISTRY.lock().latest();
    let mut data = wanted();
    // A task that maps or attaches can link the construct's data to that of further tasks.
    loop {
        let mut found = Vec::new();
        for &scope in &scopes {
            let mut registry = REGISTRY.lock();
            registry.read_new(scope.team, std::thread::current().id());
            let tasks = registry.find(scope, &data, latest);
            drop(registry);
            found.push(!tasks.is_empty());
            waiting::wait_for(scope.team, &tasks, origin);
        }
        let before = std::mem::replace(&mut data, wanted());
        if !found.contains(&true) && data == before {
            return;
        }
    }
}
