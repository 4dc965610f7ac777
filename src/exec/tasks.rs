//! `target nowait` tasks, which a later construct of another model must not overtake.
//!
//! Such a task may not have started, so no entry knows of it yet. What it will touch is found by
//! looking for host addresses in its private data, where the compiler has put its map list.

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::{self, ThreadId};
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

use crate::mapping::FrontEnd;
use crate::mapping::tool;
use crate::mapping::{Clause, Flags, MapList, Requester};
use crate::runtime::{TaskRoutine, libgomp, libomp};
use crate::sys::host;
use copresent_table::{POINTER_BYTES, Range};

/// How long to wait while no target task runs. The one awaited may depend on the waiter.
const PATIENCE: Duration = Duration::from_secs(2);

enum Kind {
    Llvm {
        routine: TaskRoutine,
        /// Where the task's privates and shareds lie.
        data: [Option<Range>; 2],
        /// Identifies the task that made it.
        parent: usize,
    },
    Gcc {
        addresses: Vec<usize>,
    },
}

struct Task {
    id: usize,
    kind: Kind,
    maker: ThreadId,
    is_running: bool,
}

static TASKS: Mutex<Vec<Task>> = Mutex::new(Vec::new());
static CHANGED: Condvar = Condvar::new();
/// Spares constructs the lock.
static UNFINISHED: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static IN_TARGET_TASK: Cell<bool> = const { Cell::new(false) };
}

/// Stands for a task until it has run.
pub struct Ticket(usize);

fn announce(id: usize, kind: Kind) -> Ticket {
    TASKS.lock().push(Task {
        id,
        kind,
        maker: thread::current().id(),
        is_running: false,
    });
    UNFINISHED.fetch_add(1, Ordering::Release);
    Ticket(id)
}

pub fn announce_gcc(addresses: Vec<usize>) -> Ticket {
    static NEXT_ID: AtomicUsize = AtomicUsize::new(1);
    announce(
        NEXT_ID.fetch_add(1, Ordering::Relaxed),
        Kind::Gcc { addresses },
    )
}

impl Ticket {
    fn with_task<R>(&self, work: impl FnOnce(&mut Vec<Task>, usize) -> R) -> R {
        let mut tasks = TASKS.lock();
        let position = tasks
            .iter()
            .position(|task| task.id == self.0)
            .expect("the task was announced");
        work(&mut tasks, position)
    }

    pub fn run<R>(self, body: impl FnOnce() -> R) -> R {
        self.with_task(|tasks, position| tasks[position].is_running = true);
        let was_in_task = IN_TARGET_TASK.replace(true);
        let result = body();
        IN_TARGET_TASK.set(was_in_task);
        self.with_task(|tasks, position| drop(tasks.remove(position)));
        UNFINISHED.fetch_sub(1, Ordering::Release);
        CHANGED.notify_all();
        result
    }
}

/// An address that only libomp's current task has.
fn current_llvm_task() -> usize {
    // SAFETY: both take any thread, and the second only computes an address.
    libomp().map_or(0, |libomp| unsafe {
        (libomp.__kmpc_omp_get_target_async_handle_ptr)((libomp.__kmpc_global_thread_num)(0))
    })
}

pub unsafe extern "C" fn run_llvm_task(thread: i32, task: *mut usize) -> i32 {
    let ticket = Ticket(task as usize);
    let routine = ticket.with_task(|tasks, position| match tasks[position].kind {
        Kind::Llvm { routine, .. } => routine,
        Kind::Gcc { .. } => unreachable!("GCC's tasks have small numbers, not addresses"),
    });
    // SAFETY: this is the call that libomp would have made.
    ticket.run(|| unsafe { routine(thread, task) })
}

pub fn announce_llvm(task: usize, routine: TaskRoutine, data: [Option<Range>; 2]) {
    let parent = current_llvm_task();
    announce(
        task,
        Kind::Llvm {
            routine,
            data,
            parent,
        },
    );
}

impl Task {
    fn names_any(&self, ranges: &[Range]) -> bool {
        let is_inside = |address: usize| ranges.iter().any(|range| range.holds(address));
        match &self.kind {
            Kind::Gcc { addresses } => addresses.iter().copied().any(is_inside),
            Kind::Llvm { data, .. } => (data.iter().flatten())
                .flat_map(|range| {
                    (range.start()..range.end().saturating_sub(POINTER_BYTES - 1))
                        .step_by(POINTER_BYTES)
                })
                .any(|word| is_inside(host::read_pointer(word))),
        }
    }
}

/// Waits for the target tasks that come before a construct in program order, belong to another
/// model, and name its data.
#[inline]
pub fn wait_for_earlier(by: &Requester, list: &MapList) {
    if UNFINISHED.load(Ordering::Acquire) != 0 && !IN_TARGET_TASK.get() {
        wait(by, list);
    }
}

/// The same for a plain copy, which touches these host bytes and these bytes of any device.
#[inline]
#[allow(dead_code)]
pub fn wait_before_copy(by: &Requester, host: &[Range], device: &[Range]) {
    if UNFINISHED.load(Ordering::Acquire) != 0 && !IN_TARGET_TASK.get() {
        let mut list = MapList::default();
        for &range in host.iter().chain(device) {
            list.push(Clause::new(range, Flags::empty()));
        }
        wait(by, &list);
    }
}

#[cold]
fn wait(by: &Requester, list: &MapList) {
    let mut ranges: Vec<_> = list
        .clauses
        .iter()
        .map(|clause| clause.range)
        .chain(list.links.iter().map(|link| link.slot))
        .collect();
    let entries = ranges
        .iter()
        .flat_map(|&range| by.env.table.overlapping(range))
        .collect();
    match by.env.reachable(entries) {
        Some(entries) => ranges.extend(entries.iter().map(|entry| entry.host)),
        None => ranges.extend(Range::between(1, usize::MAX)),
    }

    let this_thread = thread::current().id();
    let has_llvm_tasks = TASKS
        .lock()
        .iter()
        .any(|task| task.maker == this_thread && matches!(task.kind, Kind::Llvm { .. }));
    let this_task = has_llvm_tasks.then(current_llvm_task);
    let is_awaited = |task: &Task, front_end: FrontEnd| {
        let is_ours = match task.kind {
            Kind::Llvm { parent, .. } => {
                front_end == FrontEnd::LlvmOpenMp && Some(parent) == this_task
            }
            Kind::Gcc { .. } => front_end == FrontEnd::GccOpenMp,
        };
        is_ours
            && front_end != by.origin.front_end
            && task.maker == this_thread
            && task.names_any(&ranges)
    };

    if TASKS
        .lock()
        .iter()
        .any(|task| is_awaited(task, FrontEnd::GccOpenMp))
    {
        let _span = tool::host_wait(by.origin.front_end);
        // The team may have no other thread to run them, so this one must be able to.
        // SAFETY: no preconditions.
        _ = libgomp()
            .map(|libgomp| libgomp.map(|libgomp| unsafe { (libgomp.functions.GOMP_taskwait)() }));
    }
    let mut tasks = TASKS.lock();
    let mut span = None;
    while tasks
        .iter()
        .any(|task| is_awaited(task, FrontEnd::LlvmOpenMp))
    {
        span.get_or_insert_with(|| tool::host_wait(by.origin.front_end));
        if CHANGED.wait_for(&mut tasks, PATIENCE).timed_out()
            && !tasks.iter().any(|task| task.is_running)
        {
            drop(tasks);
            copresent_setup::say(format_args!(
                "warning: {} is going ahead of an earlier `target nowait` on the same data, \
                 which is still waiting for its dependences\n  try: put a taskwait between them",
                by.origin
            ));
            return;
        }
    }
}
