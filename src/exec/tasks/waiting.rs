//! The wait for tasks, which other threads may run, or only this one, or none until it goes on.

use std::cell::Cell;
use std::time::{Duration, Instant};

use copresent_setup::say;

use super::registry::{Id, Scope, Status};
use super::team::{self, Team};
use super::{FINISHED, REGISTRY};
use crate::mapping::{Origin, tool};
use crate::runtime::libomp;

/// How long idle threads get to take a task, before this one runs tasks, perhaps unrelated ones.
const GRACE: Duration = Duration::from_millis(20);
const SHORTEST_PAUSE: Duration = Duration::from_micros(500);
/// How long to wait while no target task runs, if the awaited one may depend on the waiter.
const PATIENCE: Duration = Duration::from_secs(2);
/// When a wait with no limit says what it is for.
const EXPLAIN_AFTER: Duration = Duration::from_secs(10);

thread_local! {
    static LAST_RUN_HERE: Cell<Id> = const { Cell::new(0) };
    /// Whether the last wait needed this thread, so that the next is likely to.
    static HAD_TO_HELP: Cell<bool> = const { Cell::new(false) };
}

pub(super) fn note_run(id: Id) {
    LAST_RUN_HERE.set(id);
}

/// A construct follows its own task's children. libgomp's barriers complete the others, but know
/// nothing of libomp's, so those count too, unless they may depend on the caller.
pub(super) fn scope(team: Team) -> Scope {
    let parent = team.current_task();
    let follows_all = team == Team::Llvm
        && REGISTRY.lock().has_other_parents(team, parent)
        && libomp().is_ok_and(|libomp| !libomp.in_explicit_task())
        && !team.may_stall();
    Scope {
        team,
        parent: (!follows_all).then_some(parent),
    }
}

/// Waits at most `pause` for a task to start, and then without limit for it to finish.
fn finishes(id: Id, pause: Duration) -> bool {
    let deadline = Instant::now() + pause;
    let mut registry = REGISTRY.lock();
    loop {
        match registry.status(id) {
            Status::Finished => return true,
            Status::Running => FINISHED.wait(&mut registry),
            Status::Waiting { .. } if Instant::now() >= deadline => return false,
            Status::Waiting { .. } => _ = FINISHED.wait_until(&mut registry, deadline),
        }
    }
}

/// Afterwards none of the tasks is found again.
pub(super) fn wait_for(team: Team, tasks: &[Id], origin: Origin) {
    if tasks.is_empty() {
        return;
    }
    let _span = tool::host_wait(origin.front_end);
    let mut has_given_up = false;
    for &id in tasks {
        let has_finished = match has_given_up {
            true => finishes(id, Duration::ZERO),
            false => wait_for_one(team, id, origin),
        };
        if !has_finished {
            has_given_up = true;
            REGISTRY.lock().ignore(id);
        }
    }
}

fn wait_for_one(team: Team, id: Id, origin: Origin) -> bool {
    let Status::Waiting { parent } = REGISTRY.lock().status(id) else {
        return finishes(id, Duration::ZERO);
    };
    let libgomp = team::libgomp().filter(|_| team == Team::Gcc);
    let is_alone = libgomp.is_some_and(|libgomp| HAD_TO_HELP.get() || libgomp.team_size() == 1);
    if finishes(id, if is_alone { Duration::ZERO } else { GRACE }) {
        return true;
    }
    let is_child = parent == team.current_task();
    let has_finished = match libgomp {
        // This runs the awaited task first, but has no limit and overlooks `detach`.
        Some(libgomp) if !team.may_stall() => {
            libgomp.wait_for_writer_of(team::token(id));
            // What is left has been cancelled.
            REGISTRY.lock().ignore(id);
            true
        }
        _ => poll(team, id, is_child, origin),
    };
    HAD_TO_HELP.set(LAST_RUN_HERE.get() >= id);
    has_finished
}

fn poll(team: Team, id: Id, is_child: bool, origin: Origin) -> bool {
    let (mut pause, mut progress) = (SHORTEST_PAUSE, None);
    let (mut idle_since, mut has_explained) = (Instant::now(), false);
    loop {
        if is_child {
            team.run_ready_tasks();
        }
        if finishes(id, pause) {
            return true;
        }
        let (started, is_any_running) = REGISTRY.lock().progress();
        let has_moved = progress.replace(started) != Some(started);
        pause = if has_moved {
            SHORTEST_PAUSE
        } else {
            GRACE.min(2 * pause)
        };
        if has_moved || is_any_running {
            idle_since = Instant::now();
        }
        if idle_since.elapsed() > PATIENCE && (!is_child || team.may_stall()) {
            say(format_args!(
                "warning: {origin} is going ahead of an earlier `target nowait` on the same data, \
                 which is still waiting for its dependences\n  try: put a taskwait between them"
            ));
            return false;
        }
        if idle_since.elapsed() > EXPLAIN_AFTER && !std::mem::replace(&mut has_explained, true) {
            say(format_args!(
                "note: {origin} is waiting for an earlier `target nowait` on the same data, which \
                 is still waiting for its dependences"
            ));
        }
    }
}
