//! Runs a chain of `target nowait` tasks as streams, with no helper thread and no wait between them.
//!
//! Outside a parallel region, a task's routine is called as soon as it is submitted, and its
//! construct only queues its work. A construct that could not declines before it has done anything,
//! and its task goes to libomp after all. Whatever waits for tasks waits for the streams first.

mod lanes;
mod task;
mod waits;

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use copresent_setup::forks;
use rustc_hash::FxHashMap;

use self::lanes::{Access, LANES, Lanes, Set, members};
pub use self::task::allocate;
use crate::device::Stream;
use crate::device::event::Event;
use crate::interpose::failed_work;
use crate::mapping::{Action, DeviceTable, Origin, Requester, tool};
use crate::sys::error::Result;

/// With more dependences than this unfinished, the thread waits for them all.
const MAX_ADDRESSES: usize = 1 << 14;
/// A routine's first launches may wait for other reasons than its own, such as loading.
const MAX_WAITS: u8 = 3;

/// What a task's routine has done so far.
#[derive(Clone, Copy, Default)]
struct Habits {
    /// Its construct is an update, so it has no region to run on the host.
    only_copies: bool,
    waits: u8,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Attempt {
    /// Its construct has not come yet, and must follow these.
    Begun(Set),
    Queued {
        lane: usize,
        action: Action,
        touches_host: bool,
    },
    Waited,
    Declined,
}

#[derive(Default)]
struct Chain {
    /// The device of the streams, and `forks()` in the process that made them.
    home: Option<(&'static DeviceTable, usize)>,
    /// Each with the last construct on it.
    streams: [Option<(Stream, Origin)>; LANES],
    lanes: Lanes,
    routines: FxHashMap<usize, Habits>,
    /// Since the last `taskwait`. The next task might have to follow one of them.
    has_given_tasks_to_libomp: bool,
}

thread_local! {
    static CHAIN: RefCell<Chain> = RefCell::default();
    static ATTEMPT: Cell<Option<Attempt>> = const { Cell::new(None) };
}

impl Chain {
    fn queues(&self, lanes: Set) -> impl Iterator<Item = (&'static DeviceTable, Stream, Origin)> {
        let home = self.home.filter(|&(_, process)| process == forks());
        let streams = members(lanes).filter_map(|lane| self.streams[lane]);
        streams.filter_map(move |(stream, origin)| Some((home?.0, stream, origin)))
    }

    fn finish(&mut self, lanes: Set) -> Result<()> {
        let lanes = lanes & self.lanes.busy;
        if lanes == 0 {
            return Ok(());
        }
        self.lanes.finished(lanes);
        self.queues(lanes).try_for_each(|(env, stream, origin)| {
            let _span = tool::host_wait(origin.front_end);
            env.device
                .synchronize(stream)
                .map_err(|cause| failed_work(origin, cause))
        })
    }

    fn events(&self, lanes: Set) -> Result<Vec<Arc<Event>>> {
        let queues = self.queues(lanes & self.lanes.busy);
        queues
            .map(|(env, stream, _)| env.device.record(stream))
            .collect()
    }

    /// A lane on which the construct follows those before it.
    fn take_lane(&mut self, by: &Requester, before: Set) -> Result<(usize, Stream)> {
        if !self.home.is_some_and(|(env, _)| std::ptr::eq(env, by.env)) {
            self.finish(Set::MAX)?;
            self.give_back_streams();
            self.home = Some((by.env, forks()));
        }
        let (lane, backend) = (self.lanes.choose(before), &by.env.device.backend);
        let stream = self.streams[lane].map_or_else(|| backend.create_stream(), |it| Ok(it.0))?;
        self.streams[lane] = Some((stream, by.origin));
        let others = before & self.lanes.busy & !(1 << lane);
        if others != 0 {
            (self.events(others)?.iter()).try_for_each(|event| backend.wait(stream, event))?;
        }
        if others & self.lanes.touch_host != 0 {
            self.lanes.touch_host |= 1 << lane;
        }
        Ok((lane, stream))
    }

    fn give_back_streams(&mut self) {
        for (env, stream, _) in self.queues(Set::MAX) {
            drop(env.device.destroy_stream(stream));
        }
        self.streams = Default::default();
    }
}

/// A thread's tasks finish before it does.
impl Drop for Chain {
    fn drop(&mut self) {
        for (env, stream, _) in self.queues(self.lanes.busy) {
            drop(env.device.backend.synchronize(stream));
        }
        self.give_back_streams();
    }
}

/// A thread that is ending has none.
fn with_chain<R: Default>(work: impl FnOnce(&mut Chain) -> Result<R>) -> Result<R> {
    let outcome = CHAIN.try_with(|chain| work(&mut chain.borrow_mut()));
    outcome.unwrap_or_else(|_| Ok(R::default()))
}

/// Calls a task's routine. Returns false if its construct has declined.
fn attempt(routine: usize, accesses: &[Access], call: impl FnOnce()) -> Result<bool> {
    let before = with_chain(|chain| {
        if chain.lanes.addresses() > MAX_ADDRESSES {
            chain.finish(Set::MAX)?;
        }
        // A false `if` clause runs the region on the host, with no call of ours.
        let pending = chain.lanes.before(accesses) & chain.lanes.touch_host;
        if pending != 0
            && !chain
                .routines
                .get(&routine)
                .is_some_and(|it| it.only_copies)
        {
            chain.finish(pending)?;
        }
        Ok(chain.lanes.before(accesses))
    })?;
    let outer = ATTEMPT.replace(Some(Attempt::Begun(before)));
    call();
    let attempt = ATTEMPT.replace(outer).unwrap_or(Attempt::Waited);
    with_chain(|chain| {
        let habits = chain.routines.entry(routine).or_default();
        match attempt {
            Attempt::Begun(_) => chain.lanes.add(accesses, before & chain.lanes.busy),
            Attempt::Queued {
                lane,
                action,
                touches_host,
            } => {
                habits.only_copies = action == Action::Update;
                chain.lanes.touch_host |= Set::from(touches_host) << lane;
                chain.lanes.add(accesses, 1 << lane);
            }
            Attempt::Waited => habits.waits = habits.waits.saturating_add(1),
            Attempt::Declined => habits.waits = MAX_WAITS,
        }
        Ok(attempt != Attempt::Declined)
    })
}

/// Whether the calling construct is a task's that is being attempted. It must then `queue` or
/// `decline`.
#[inline]
pub fn is_attempted() -> bool {
    matches!(ATTEMPT.get(), Some(Attempt::Begun(_)))
}

pub fn decline() {
    ATTEMPT.set(Some(Attempt::Declined));
}

/// The same requester, on the stream that its task must have.
pub fn queue(by: Requester, touches_host: bool) -> Result<Requester> {
    let Some(Attempt::Begun(before)) = ATTEMPT.get() else {
        return Ok(by);
    };
    let Some((lane, stream)) = with_chain(|chain| chain.take_lane(&by, before).map(Some))? else {
        return Ok(by);
    };
    let action = by.origin.action;
    ATTEMPT.set(Some(Attempt::Queued {
        lane,
        action,
        touches_host,
    }));
    Ok(Requester {
        stream: Some(stream),
        ..by
    })
}

/// For a queued construct whose kernel has turned out to need a wait.
pub fn note_wait() {
    ATTEMPT.set(Some(Attempt::Waited));
}

/// Before the thread has libomp make a target task.
pub fn note_task_of_libomp() {
    _ = CHAIN.try_with(|chain| chain.borrow_mut().has_given_tasks_to_libomp = true);
}
