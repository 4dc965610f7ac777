//! A device for unit tests. Its memory is the host's, its queued work runs only when a test steps
//! it or the host waits for it, and it fails a call on request.

mod backend;
mod queues;
mod tests;

use std::collections::BTreeMap;

use copresent_setup::DeviceKind;
use copresent_table::Range;
use parking_lot::Mutex;

use super::{Device, Stream};
use crate::sys::error::{Error, Result, Status};
use queues::Queues;

/// What new and freed memory is filled with, so that a read of either shows.
pub const POISON: u8 = 0xa5;

pub struct Fake {
    capacity: usize,
    state: Mutex<State>,
    queues: Queues,
}

#[derive(Default)]
struct State {
    /// Sizes by address.
    live: BTreeMap<usize, usize>,
    allocated: usize,
    calls: Vec<&'static str>,
    /// The length of `calls` at which one fails, and how.
    failure: Option<(usize, Status)>,
}

impl Fake {
    /// A new device of 1 GiB, and its controls.
    pub fn open() -> (&'static Device, &'static Self) {
        Self::open_as(0, 1 << 30)
    }

    pub fn open_as(number: usize, capacity: usize) -> (&'static Device, &'static Self) {
        let fake: &Self = Box::leak(Box::new(Self {
            capacity,
            state: Mutex::default(),
            queues: Queues::default(),
        }));
        let device = Device::new(number, DeviceKind::Cpu, Box::new(fake), None).unwrap();
        (Box::leak(Box::new(device)), fake)
    }

    /// Makes the `nth` call from now fail, and do nothing; 1 is the next. Calls that give
    /// something back, such as `free`, neither count nor fail.
    pub fn fail_call(&self, nth: usize, status: Status) {
        let mut state = self.state.lock();
        state.failure = Some((state.calls.len() + nth, status));
    }

    /// Calls off the planned failure, and says whether it had happened.
    pub fn stop_failing(&self) -> bool {
        let mut state = self.state.lock();
        let planned = state.failure.take();
        planned.is_some_and(|(at, _)| at <= state.calls.len())
    }

    /// The names of the calls that could have failed, in order.
    pub fn calls(&self) -> Vec<&'static str> {
        self.state.lock().calls.clone()
    }

    /// These include the pool's blocks, unless `trim_pool(0)` has given them back.
    pub fn live_allocations(&self) -> usize {
        self.state.lock().live.len()
    }

    pub fn is_allocated(&self, memory: Range) -> bool {
        let state = self.state.lock();
        let block = state.live.range(..=memory.start()).next_back();
        block.is_some_and(|(start, bytes)| memory.end() <= start + bytes)
    }

    /// Runs the stream's next copy or call, and passes the events around it. False if it has none,
    /// or must wait for an event first.
    pub fn step(&self, stream: Stream) -> bool {
        self.queues.step(stream)
    }

    /// Steps the stream as far as it can go.
    pub fn run(&self, stream: Stream) {
        while self.step(stream) {}
    }

    /// Steps every stream as far as it can go.
    pub fn run_all(&self) {
        self.queues.run_all();
    }

    /// How many copies and calls the stream has yet to run.
    pub fn queued(&self, stream: Stream) -> usize {
        self.queues.queued(stream)
    }

    /// How often anybody has asked whether an event has been reached.
    pub fn polls(&self) -> usize {
        self.queues.polls()
    }

    fn count(&self, call: &'static str) -> Result<()> {
        let mut state = self.state.lock();
        state.calls.push(call);
        match state.failure {
            Some((at, status)) if at == state.calls.len() => Err(Error::new(
                status,
                format_args!("the fake device fails {call}"),
            )),
            _ => Ok(()),
        }
    }
}
