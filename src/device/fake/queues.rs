//! Streams that move only when they are told to, or are waited for.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use parking_lot::{Mutex, ReentrantMutex};

use crate::device::Stream;
use crate::device::backend::{HostWork, Verdict};
use crate::device::event::{Event, Outcome, Poll};

pub enum Step {
    Run(HostWork),
    Reach(Arc<AtomicBool>),
    Await(Arc<Event>),
}

#[derive(Default)]
pub struct Queues {
    streams: Mutex<BTreeMap<Stream, VecDeque<Step>>>,
    /// Keeps a stream in order when several threads move it.
    moving: ReentrantMutex<()>,
    polls: AtomicUsize,
}

enum Progress {
    Moved,
    Blocked(Arc<Event>),
    Idle,
}

impl Queues {
    pub fn push(&self, stream: Stream, step: Step) {
        let mut streams = self.streams.lock();
        streams.entry(stream).or_default().push_back(step);
    }

    pub fn record(&'static self, stream: Stream, verdict: Verdict) -> Arc<Event> {
        let reached = Arc::new(AtomicBool::new(false));
        let event = Event::probed(Marker {
            queues: self,
            stream,
            reached: reached.clone(),
            verdict,
        });
        self.push(stream, Step::Reach(reached));
        event
    }

    pub fn queued(&self, stream: Stream) -> usize {
        let streams = self.streams.lock();
        let steps = streams.get(&stream).into_iter().flatten();
        steps.filter(|step| matches!(step, Step::Run(_))).count()
    }

    pub fn polls(&self) -> usize {
        self.polls.load(Ordering::Relaxed)
    }

    pub fn step(&self, stream: Stream) -> bool {
        self.pass_events(stream);
        let has_run = matches!(self.advance(stream), Progress::Moved);
        self.pass_events(stream);
        has_run
    }

    pub fn run_all(&self) {
        let streams: Vec<_> = self.streams.lock().keys().copied().collect();
        let moves = |&stream: &Stream| matches!(self.advance(stream), Progress::Moved);
        while streams.iter().any(moves) {}
    }

    /// Runs the stream, and those that it waits for, until it is idle or `is_enough`.
    pub fn run_until(&self, stream: Stream, is_enough: impl Fn() -> bool) {
        while !is_enough() {
            match self.advance(stream) {
                Progress::Moved => {}
                Progress::Blocked(event) => drop(event.wait()),
                Progress::Idle => return,
            }
        }
    }

    fn pass_events(&self, stream: Stream) {
        let _moving = self.moving.lock();
        let is_at_work = || {
            let streams = self.streams.lock();
            let next = streams.get(&stream).and_then(VecDeque::front);
            matches!(next, Some(Step::Run(_)))
        };
        while !is_at_work() && matches!(self.advance(stream), Progress::Moved) {}
    }

    fn advance(&self, stream: Stream) -> Progress {
        let _moving = self.moving.lock();
        let next = (self.streams.lock().get_mut(&stream)).and_then(VecDeque::pop_front);
        match next {
            None => return Progress::Idle,
            Some(Step::Run(work)) => work(),
            Some(Step::Reach(reached)) => reached.store(true, Ordering::SeqCst),
            Some(Step::Await(event)) if event.is_pending() => {
                let mut streams = self.streams.lock();
                let steps = streams.entry(stream).or_default();
                steps.push_front(Step::Await(event.clone()));
                return Progress::Blocked(event);
            }
            Some(Step::Await(_)) => {}
        }
        Progress::Moved
    }
}

/// An event that, like CUDA's, is known to be complete only once somebody has asked.
struct Marker {
    queues: &'static Queues,
    stream: Stream,
    reached: Arc<AtomicBool>,
    verdict: Verdict,
}

impl Poll for Marker {
    fn poll(&self) -> Option<Outcome> {
        self.queues.polls.fetch_add(1, Ordering::Relaxed);
        self.reached.load(Ordering::SeqCst).then(&self.verdict)
    }

    fn native(&self) -> usize {
        Arc::as_ptr(&self.reached).addr()
    }

    fn stream(&self) -> Stream {
        self.stream
    }

    fn hurry(&self) {
        self.queues
            .run_until(self.stream, || self.reached.load(Ordering::SeqCst));
    }
}
