//! Asynchronous queues: one thread each, which runs its work in order.

use std::cell::Cell;
use std::collections::{BTreeMap, VecDeque};
use std::ffi::c_void;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::JoinHandle;
use std::time::Instant;

use copresent_setup::PerProcess;
use parking_lot::{Condvar, Mutex, RwLock};

use crate::exit::{self, Abandoned};
use crate::memory::Lease;
use crate::observer::OBSERVER;
use crate::{SETTINGS, stack};

/// What C code holds in place of a CUDA stream. It is a number that is never reused, so a stale
/// one is harmless: work given to it runs at once.
#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stream(usize);

/// Far from the small numbers that name CUDA's default streams.
const FIRST_NUMBER: usize = 0x10000;
static NEXT_NUMBER: AtomicUsize = AtomicUsize::new(FIRST_NUMBER);

static QUEUES: PerProcess<Queues> = PerProcess::new();

struct Queues {
    /// Every queue whose thread still runs.
    running: RwLock<BTreeMap<Stream, Arc<Queue>>>,
    /// The streams from before a `fork`. Their threads are gone, so their work runs at once.
    inherited: Range<Stream>,
}

impl Default for Queues {
    fn default() -> Self {
        Self {
            running: RwLock::default(),
            inherited: Stream(FIRST_NUMBER)..Stream(NEXT_NUMBER.load(Ordering::Relaxed)),
        }
    }
}

/// Who waits for a queue.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Caller {
    /// It may hold a lock that its exit handler needs.
    Libgomp,
    Other,
}

thread_local! {
    /// The queue that this thread serves.
    static SERVED: Cell<Stream> = const { Cell::new(Stream::NULL) };
    static EXIT_WATCH: ExitWatch = const { ExitWatch };
}

type Work = Box<dyn FnOnce() + Send>;

#[derive(Default)]
struct Queue {
    state: Mutex<State>,
    work_added: Condvar,
    work_done: Condvar,
}

#[derive(Default)]
struct State {
    waiting: VecDeque<(Work, Lease)>,
    submitted: u64,
    completed: u64,
    /// Until then its thread may wait for the dynamic loader, whose lock a caller can hold.
    has_started: bool,
    destroyed: bool,
    thread: Option<JoinHandle<()>>,
}

impl Stream {
    pub const NULL: Self = Self(0);

    /// [`Self::NULL`] if no thread can be started.
    pub fn create() -> Self {
        let queues = QUEUES.get();
        let stream = Self(NEXT_NUMBER.fetch_add(size_of::<*const c_void>(), Ordering::Relaxed));
        let queue = Arc::new(Queue::default());
        let served = Arc::clone(&queue);
        let thread = std::thread::Builder::new()
            .name("copresent queue".into())
            .stack_size(stack::size_for_kernels())
            .spawn(move || served.serve(stream));
        let Ok(thread) = thread else {
            return Self::NULL;
        };
        queue.state.lock().thread = Some(thread);
        queues.running.write().insert(stream, queue);
        stream
    }

    /// Does not wait for queued work, which still runs.
    pub fn destroy(self) {
        let Some(queue) = self.queue() else {
            return;
        };
        let mut state = queue.state.lock();
        state.destroyed = true;
        let is_idle = state.has_started && state.completed == state.submitted;
        let thread = state.thread.take();
        drop(state);
        queue.work_added.notify_one();
        if is_idle && let Some(thread) = thread {
            // It ends at once, and leaves nothing for a leak checker to find.
            let _ = thread.join();
        }
    }

    pub fn exists(self) -> bool {
        match self.queue() {
            Some(queue) => !queue.state.lock().destroyed,
            None => QUEUES.get().inherited.contains(&self),
        }
    }

    /// Queues a kernel, a copy or a call of the program's, after the configured delay.
    pub fn submit(self, work: impl FnOnce() + Send + 'static) {
        self.submit_bookkeeping(|| {
            std::thread::sleep(SETTINGS.delay);
            work();
        });
    }

    pub fn submit_bookkeeping(self, work: impl FnOnce() + Send + 'static) {
        if let Some(queue) = self.queue() {
            let mut state = queue.state.lock();
            if !state.has_ended() {
                state.waiting.push_back((Box::new(work), Lease::begin()));
                state.submitted += 1;
                queue.work_added.notify_one();
                return;
            }
        }
        work();
    }

    /// Makes later work on this queue wait for the work now on `other`.
    pub fn follow(self, other: Self) {
        other.is_awaited_by(self);
        if let Some(milestone) = other.pending() {
            self.submit_bookkeeping(move || {
                milestone
                    .wait(Caller::Other)
                    .unwrap_or_else(Abandoned::stop_thread);
            });
        }
    }

    pub fn is_awaited_by(self, waiter: Self) {
        OBSERVER
            .get()
            .inspect(|observer| (observer.wait)(waiter, self));
    }

    /// The end of the work now on the queue, unless it is idle.
    pub fn pending(self) -> Option<Milestone> {
        Milestone::end_of(&self.queue()?)
    }

    /// Returns at once when called by the queue's own work, which it would otherwise wait for.
    pub fn synchronize(self, caller: Caller) -> Result<(), Abandoned> {
        match self.pending() {
            Some(milestone) if SERVED.get() != self => milestone.wait(caller),
            _ => Ok(()),
        }
    }

    fn queue(self) -> Option<Arc<Queue>> {
        QUEUES.get().running.read().get(&self).cloned()
    }
}

impl State {
    fn has_ended(&self) -> bool {
        self.destroyed && self.completed == self.submitted
    }
}

impl Queue {
    fn serve(&self, stream: Stream) {
        SERVED.set(stream);
        EXIT_WATCH.with(|_| ());
        let mut state = self.state.lock();
        state.has_started = true;
        while !state.has_ended() {
            let Some((work, lease)) = state.waiting.pop_front() else {
                self.work_added.wait(&mut state);
                continue;
            };
            parking_lot::MutexGuard::unlocked(&mut state, || {
                work();
                drop(lease);
            });
            state.completed += 1;
            self.work_done.notify_all();
        }
        drop(state);
        QUEUES.get().running.write().remove(&stream);
        SERVED.set(Stream::NULL);
    }
}

/// Has every thread that waits for a queue look whether the process is ending.
pub fn wake_waiters() {
    for queue in QUEUES.get().running.read().values() {
        let _state = queue.state.lock();
        queue.work_done.notify_all();
    }
}

/// Notices queued work calling `exit`, which runs the thread's destructors before any handler.
struct ExitWatch;

impl Drop for ExitWatch {
    fn drop(&mut self) {
        if SERVED.get() != Stream::NULL {
            exit::note_exit_from_queue();
        }
    }
}

/// A point in a queue's work.
pub struct Milestone {
    queue: Arc<Queue>,
    count: u64,
}

impl Milestone {
    fn end_of(queue: &Arc<Queue>) -> Option<Self> {
        let state = queue.state.lock();
        (state.completed < state.submitted).then(|| Self {
            queue: Arc::clone(queue),
            count: state.submitted,
        })
    }

    fn wait(&self, caller: Caller) -> Result<(), Abandoned> {
        let mut state = self.queue.state.lock();
        let mut deadline = None;
        while state.completed < self.count {
            if exit::began_on_a_queue() {
                return Err(Abandoned);
            } else if caller == Caller::Libgomp && exit::began_on_another_thread() {
                let deadline = *deadline.get_or_insert_with(|| Instant::now() + exit::GRACE);
                if (self.queue.work_done.wait_until(&mut state, deadline)).timed_out() {
                    return Err(Abandoned);
                }
            } else {
                self.queue.work_done.wait(&mut state);
            }
        }
        Ok(())
    }
}
