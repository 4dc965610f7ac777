//! The thread that runs hooks, and polls the device events that have some.
//!
//! CUDA's host functions cannot do this job: they are skipped after a kernel has failed.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use copresent_setup::PerProcess;

use super::backlog::{self, Backlog, Place};
use super::{Event, Hook, Outcome, poll_pause};
use crate::device::Stream;
use crate::sys::error::{Result, error};

/// How long exit waits for outstanding hooks.
const EXIT_GRACE: Duration = Duration::from_secs(1);
const POISONED: &str = "nothing panics under the agenda's lock";

static COMPLETION: PerProcess<Completion> = PerProcess::new();

#[derive(Default)]
struct Completion {
    agenda: Mutex<Agenda>,
    work_arrived: Condvar,
    drained: Condvar,
}

#[derive(Default)]
struct Agenda {
    thread: Option<ThreadId>,
    ready: VecDeque<(Hook, Outcome)>,
    watched: Backlog<Arc<Event>>,
    /// When an event was last added to `watched`, or completed.
    last_activity: Option<Instant>,
    /// Hooks that are registered and have not returned.
    outstanding: usize,
    /// Waking a thread is a system call, even if it does not sleep.
    is_asleep: bool,
    is_exiting: bool,
    stopped: bool,
}

/// Announces a hook that `fire` will get later.
pub(super) fn expect_hook() -> Result<()> {
    let completion = COMPLETION.get();
    let mut agenda = completion.lock();
    if agenda.thread.is_none() {
        let thread = thread::Builder::new()
            .name("copresent-hooks".into())
            .spawn(|| completion.serve());
        let thread = thread.map_err(|cause| error!(Internal, "no completion thread: {cause}"))?;
        agenda.thread = Some(thread.thread().id());
    }
    agenda.outstanding += 1;
    Ok(())
}

pub(super) fn fire(hook: Hook, outcome: Outcome) {
    COMPLETION
        .get()
        .add(|agenda| agenda.ready.push_back((hook, outcome)));
}

pub(super) fn watch(stream: Stream, event: Arc<Event>) {
    COMPLETION.get().add(|agenda| {
        agenda.watched.insert(Place::new(stream, &event, 0), event);
        agenda.last_activity = Some(Instant::now());
    });
}

/// Gives outstanding hooks a moment, then stops: the runtimes that they call are about to go.
pub fn finish_at_exit() {
    let completion = COMPLETION.get();
    let mut agenda = completion.lock();
    if agenda.thread.is_some_and(|id| id != thread::current().id()) {
        agenda.is_exiting = true;
        let is_busy = |agenda: &mut Agenda| agenda.outstanding != 0;
        let waited = completion
            .drained
            .wait_timeout_while(agenda, EXIT_GRACE, is_busy);
        waited.expect(POISONED).0.stopped = true;
    }
}

impl Completion {
    fn lock(&self) -> MutexGuard<'_, Agenda> {
        self.agenda.lock().expect(POISONED)
    }

    fn add(&self, change: impl FnOnce(&mut Agenda)) {
        let mut agenda = self.lock();
        change(&mut agenda);
        let must_wake = std::mem::take(&mut agenda.is_asleep);
        drop(agenda);
        if must_wake {
            self.work_arrived.notify_one();
        }
    }

    fn serve(&self) {
        let mut rover = Place::FIRST;
        loop {
            let mut agenda = self.lock();
            if agenda.stopped {
                return;
            } else if let Some((hook, outcome)) = agenda.ready.pop_front() {
                drop(agenda);
                self.run(hook, &outcome);
            } else if agenda.watched.is_empty() {
                agenda.is_asleep = true;
                drop(self.work_arrived.wait(agenda));
            } else {
                drop(agenda);
                self.poll(&mut rover);
                self.pause();
            }
        }
    }

    fn run(&self, hook: Hook, outcome: &Outcome) {
        // The panic has been printed, and other hooks must still fire.
        drop(catch_unwind(AssertUnwindSafe(|| hook(outcome))));
        let mut agenda = self.lock();
        agenda.outstanding -= 1;
        if agenda.is_exiting {
            self.drained.notify_all();
        }
    }

    /// Asks about each stream's events up to its first pending one.
    fn poll(&self, rover: &mut Place) {
        let mut at = Place::FIRST;
        while let Some((place, is_pending)) = self.poll_next(at) {
            at = match is_pending {
                true => Place::after(place.stream),
                false => place,
            };
        }
        // One handle can name several streams, if the program destroys one and makes another. So
        // each round also asks about one of the other events, in turn.
        if self.lock().watched.len() > 1 {
            *rover = (self.poll_next(*rover)).map_or(Place::FIRST, |(place, _)| place);
        }
    }

    /// The place of the first event after `at`, and whether it is pending. If not, it is removed.
    fn poll_next(&self, at: Place) -> Option<(Place, bool)> {
        let (place, event) =
            backlog::next(&self.lock().watched, at).map(|(place, event)| (place, event.clone()))?;
        let is_pending = event.is_pending();
        if !is_pending {
            let mut agenda = self.lock();
            agenda.watched.remove(&place);
            agenda.last_activity = Some(Instant::now());
        }
        Some((place, is_pending))
    }

    fn pause(&self) {
        let mut agenda = self.lock();
        if !agenda.ready.is_empty() {
            return;
        }
        let since = agenda.last_activity;
        if let Some(pause) = since.and_then(|since| poll_pause(since.elapsed())) {
            agenda.is_asleep = true;
            drop(self.work_arrived.wait_timeout(agenda, pause));
        } else {
            drop(agenda);
            thread::yield_now();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::device::When;
    use crate::device::fake::Fake;

    #[test]
    fn a_round_asks_about_few_of_a_streams_events() {
        const EVENTS: usize = 500;
        let (device, fake) = Fake::open();
        let stream = device.backend.create_stream().unwrap();
        let memory = device.allocate(1, None).unwrap();
        let (completion, mut rover) = (Completion::default(), Place::FIRST);
        for _ in 0..EVENTS {
            let when = When::Queued(stream);
            device.backend.write(memory.start(), &[0], when).unwrap();
            let event = device.record(stream).unwrap();
            let place = Place::new(stream, &event, 0);
            completion.lock().watched.insert(place, event);
        }
        for left in (0..EVENTS).rev() {
            fake.step(stream);
            completion.poll(&mut rover);
            assert_eq!(completion.lock().watched.len(), left);
        }
        assert!(fake.polls() <= 3 * EVENTS, "{}", fake.polls());
    }

    #[test]
    fn an_event_is_found_behind_a_pending_one_with_the_same_handle() {
        let (device, fake) = Fake::open();
        let streams = [(); 2].map(|()| device.backend.create_stream().unwrap());
        let events = streams.map(|stream| device.record(stream).unwrap());
        let (completion, mut rover) = (Completion::default(), Place::FIRST);
        for event in &events {
            let place = Place::new(Stream(2), event, 0);
            completion.lock().watched.insert(place, event.clone());
        }
        fake.run(streams[1]);
        (0..2).for_each(|_| completion.poll(&mut rover));
        assert!(events[0].is_known_pending() && !events[1].is_known_pending());
    }
}
