//! Which of OpenACC's queued work the host, and each queue, has waited for. A missing wait is found
//! from these counts, however much time has passed.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::pairs::{Pair, bytes};
use super::shadow::{self, PENDING};
use crate::device::Stream;
use crate::device::event::Event;
use crate::exec::tasks;
use crate::mapping::{FrontEnd, Origin, Requester};

/// A queue may be held up by something that the program does later, so no wait of ours is endless.
const PATIENCE: Duration = Duration::from_secs(2);
const PATIENCE_FOR_A_START: Duration = Duration::from_millis(100);
const MAX_WRITES_PER_PAIR: usize = 64;
const MAX_ARRIVALS: usize = 1024;

/// For each queue, how much of its work comes before.
type Clock = BTreeMap<Stream, u64>;

struct Clocks {
    /// All host threads count as one, since we do not see how they wait for each other.
    host: Clock,
    queues: BTreeMap<Stream, Clock>,
    arrivals: Vec<Arc<Arrival>>,
}

static CLOCKS: Mutex<Clocks> = Mutex::new(Clocks {
    host: Clock::new(),
    queues: BTreeMap::new(),
    arrivals: Vec::new(),
});
static HAS_WAITED_IN_VAIN: AtomicBool = AtomicBool::new(false);
/// The `nowait` tasks up to this one may have been waited for.
static AWAITED_TASK: AtomicU64 = AtomicU64::new(0);
static SUBMITTED_TASK: AtomicU64 = AtomicU64::new(0);

#[derive(Clone, Copy)]
pub enum Position {
    /// A queue, and a place in it.
    Queued(Stream, u64),
    /// A `nowait` task, and the thread that made it.
    Task(u64, ThreadId),
}

/// A queued kernel or upload, and the offsets that it wrote in one pair.
pub struct Writes {
    pub origin: Origin,
    pub position: Position,
    pub done: Arc<Event>,
    pub offsets: Mutex<Vec<Range<usize>>>,
}

/// Host memory that queued work writes.
pub struct Arrival {
    pub origin: Origin,
    pub host: Range<usize>,
    pub before: Vec<u8>,
    position: Position,
    done: Mutex<Option<Arc<Event>>>,
}

thread_local! {
    /// Those that this thread's current construct has yet to queue the end of.
    static HAS_OPEN_ARRIVALS: Cell<bool> = const { Cell::new(false) };
}

fn join(clock: &mut Clock, other: &Clock) {
    for (&stream, &count) in other {
        let known = clock.entry(stream).or_default();
        *known = count.max(*known);
    }
}

impl Clocks {
    /// `None` is the host.
    fn has_awaited(&self, waiter: Option<Stream>, position: Position) -> bool {
        let own = waiter.and_then(|stream| self.queues.get(&stream));
        match position {
            Position::Queued(stream, place) => (own.into_iter().chain([&self.host]))
                .any(|clock| clock.get(&stream).is_some_and(|&count| count >= place)),
            Position::Task(task, _) => task <= AWAITED_TASK.load(Ordering::Relaxed),
        }
    }

    fn release_arrivals(&mut self) {
        let arrivals = std::mem::take(&mut self.arrivals).into_iter();
        let (awaited, open): (Vec<_>, _) =
            arrivals.partition(|it| self.has_awaited(None, it.position));
        (awaited.iter()).for_each(|arrival| shadow::change(arrival.host.clone(), PENDING, 0));
        self.arrivals = open;
    }
}

/// Only OpenACC leaves the order to the program: we add the waits between models.
pub fn take_position(by: &Requester) -> Option<Position> {
    let stream = (by.stream).filter(|_| by.origin.front_end == FrontEnd::OpenAcc)?;
    let mut clocks = CLOCKS.lock();
    let place = (clocks.queues.entry(stream).or_default().entry(stream)).or_default();
    *place += 1;
    Some(Position::Queued(stream, *place))
}

/// `None` is the host.
pub fn awaited(waiter: Option<Stream>, stream: Stream) {
    let clocks = &mut *CLOCKS.lock();
    let Some(clock) = clocks.queues.get(&stream).cloned() else {
        return;
    };
    match waiter {
        Some(waiter) => join(clocks.queues.entry(waiter).or_default(), &clock),
        None => {
            join(&mut clocks.host, &clock);
            clocks.release_arrivals();
        }
    }
}

fn await_tasks_up_to(task: u64) {
    // A task's own calls are no wait of its maker's.
    if tasks::running().is_none() {
        AWAITED_TASK.fetch_max(task, Ordering::Relaxed);
        CLOCKS.lock().release_arrivals();
    }
}

/// Around a call that may wait for tasks.
pub fn tasks_awaited() {
    await_tasks_up_to(tasks::latest());
}

/// Before a call that may run a task that depends on earlier ones. LLVM has announced it by now.
pub fn earlier_tasks_awaited() {
    await_tasks_up_to(SUBMITTED_TASK.load(Ordering::Relaxed));
}

/// After a call that may have made a `nowait` task: its download is known only once it has run.
pub fn let_tasks_run() {
    SUBMITTED_TASK.store(tasks::latest(), Ordering::Relaxed);
    let start = Instant::now();
    while tasks::any_unfinished()
        && tasks::running().is_none()
        && !HAS_WAITED_IN_VAIN.load(Ordering::Relaxed)
    {
        let limit = if tasks::any_running() {
            PATIENCE
        } else {
            PATIENCE_FOR_A_START
        };
        HAS_WAITED_IN_VAIN.fetch_or(start.elapsed() > limit, Ordering::Relaxed);
        thread::yield_now();
    }
}

fn has_ended(work: &Event) -> bool {
    let is_patient = !HAS_WAITED_IN_VAIN.load(Ordering::Relaxed);
    let ended = work.wait_at_most(if is_patient { PATIENCE } else { Duration::ZERO });
    HAS_WAITED_IN_VAIN.fetch_or(ended.is_none(), Ordering::Relaxed);
    ended.is_some()
}

pub fn note_writes(pair: &Pair, writes: Arc<Writes>) {
    let queued = &mut pair.state.lock().queued_writes;
    if queued.len() == MAX_WRITES_PER_PAIR {
        queued.remove(0);
    }
    queued.push(writes);
}

/// The queued work on a pair that a construct does not wait for, once that work has ended.
pub fn overtaken(by: &Requester, pair: &Pair) -> Vec<Arc<Writes>> {
    let mut state = pair.state.lock();
    if state.queued_writes.is_empty() {
        return Vec::new();
    }
    let clocks = CLOCKS.lock();
    (state.queued_writes).retain(|writes| !clocks.has_awaited(None, writes.position));
    let mut found = state.queued_writes.clone();
    found.retain(|writes| !clocks.has_awaited(by.stream, writes.position));
    drop((clocks, state));
    if by.origin.front_end != FrontEnd::OpenAcc {
        for writes in found.drain(..) {
            if let Position::Queued(stream, _) = writes.position {
                awaited(None, stream);
            }
        }
    }
    found.retain(|writes| has_ended(&writes.done));
    found
}

pub fn has_unawaited_writes(pair: &Pair) -> bool {
    let (state, clocks) = (pair.state.lock(), CLOCKS.lock());
    (state.queued_writes.iter()).any(|writes| !clocks.has_awaited(None, writes.position))
}

/// Before a download that the program must wait for, if it is one.
pub fn expect_arrival(by: &Requester, host: Range<usize>) {
    let in_task = || tasks::running().map(|(task, maker)| Position::Task(task, maker));
    let Some(position) = take_position(by).or_else(in_task) else {
        return;
    };
    let mut clocks = CLOCKS.lock();
    if clocks.arrivals.len() < MAX_ARRIVALS && !clocks.has_awaited(None, position) {
        shadow::change(host.clone(), 0, PENDING);
        clocks.arrivals.push(Arc::new(Arrival {
            origin: by.origin,
            before: bytes(host.clone()).into(),
            host,
            position,
            done: Mutex::default(),
        }));
        HAS_OPEN_ARRIVALS.set(true);
    }
}

/// Once those downloads are queued.
pub fn arrivals_are_queued(by: &Requester) {
    let stream = by.stream.filter(|_| HAS_OPEN_ARRIVALS.take());
    if let Some(done) = stream.and_then(|stream| by.env.device.record(stream).ok()) {
        let clocks = CLOCKS.lock();
        let open = clocks.arrivals.iter().rev();
        for arrival in open.take_while(|it| it.origin == by.origin) {
            arrival.done.lock().get_or_insert_with(|| done.clone());
        }
    }
}

/// The download that changes these bytes, which this thread has not waited for.
pub fn unawaited_arrival(host: &Range<usize>) -> Option<Arc<Arrival>> {
    let mut arrivals = CLOCKS.lock().arrivals.clone();
    arrivals.retain(|it| it.host.start < host.end && host.start < it.host.end);
    arrivals.into_iter().find(|arrival| {
        let is_ours = match arrival.position {
            Position::Task(_, maker) => maker == thread::current().id(),
            Position::Queued(..) => arrival.done.lock().clone().is_some_and(|it| has_ended(&it)),
        };
        let part = host.start.max(arrival.host.start)..host.end.min(arrival.host.end);
        is_ours && !arrival.before[part.start - arrival.host.start..].starts_with(bytes(part))
    })
}
