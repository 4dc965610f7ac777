//! A task that libomp does not know of, from its allocation until it is submitted.

use std::cell::RefCell;
use std::sync::LazyLock;

use copresent_setup::{Check, DeviceKind};

use super::lanes::Access;
use super::{CHAIN, MAX_WAITS, attempt, waits};
use crate::device;
use crate::interpose::llvm::tasks::{Request, give_to_libomp};
use crate::runtime::{self, TASK_HEADER_BYTES, libomp};
use crate::sys::error::Result;
use crate::sys::loader::Fact;
use crate::sys::settings::settings;

const HAS_DESTRUCTORS: i32 = 1 << 3;

/// As aligned as libomp's tasks are.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Line([u8; 64]);

pub struct Task {
    request: Request,
    memory: Vec<Line>,
}

thread_local! {
    static UNSUBMITTED: RefCell<Vec<Task>> = const { RefCell::new(Vec::new()) };
}

/// The checks and the recordings follow each task through libomp.
static IS_ALLOWED: LazyLock<bool> = LazyLock::new(|| {
    let is_plain = settings().is_ok_and(|it| {
        let has_tool = it.check != Check::Off || it.record.is_some() || it.compare.is_some();
        !(it.no_fast_paths || has_tool || it.no_auto || it.bridge_llvm)
    });
    is_plain && device::chosen_kind().is_ok_and(|kind| kind == DeviceKind::Cuda)
});

static SUITS_CHAINS: Fact = Fact::new();

/// It depends on the loaded objects.
fn suits_chains() -> bool {
    !runtime::has_detached_tasks() && !runtime::watches_libomptarget() && waits::intercept()
}

/// `None` if the task is libomp's from the start.
pub fn allocate(request: Request) -> Result<Option<*mut usize>> {
    let is_wanted = |chain: &super::Chain| {
        let habits = chain.routines.get(&(request.routine as usize));
        !chain.has_given_tasks_to_libomp && habits.is_none_or(|it| it.waits < MAX_WAITS)
    };
    if !*IS_ALLOWED
        || !SUITS_CHAINS.get(suits_chains)
        || request.flags & HAS_DESTRUCTORS != 0
        || CHAIN.try_with(|chain| is_wanted(&chain.borrow())) != Ok(true)
        || libomp()?.in_parallel_region()
        || libomp()?.in_explicit_task()
    {
        return Ok(None);
    }
    let lines = |bytes: usize| bytes.div_ceil(size_of::<Line>());
    let own_lines = lines(request.task_bytes.max(TASK_HEADER_BYTES));
    let mut memory = vec![Line([0; 64]); own_lines + lines(request.shared_bytes)];
    let start = memory.as_mut_ptr();
    // SAFETY: the header's first word leads to the shareds, which follow the task's own lines.
    unsafe { start.cast::<*mut Line>().write(start.add(own_lines)) };
    let keep = |all: &RefCell<Vec<Task>>| all.borrow_mut().push(Task { request, memory });
    Ok(UNSUBMITTED.try_with(keep).ok().map(|()| start.cast()))
}

impl Task {
    /// `None` for a task of libomp's.
    pub fn take(task: *mut usize) -> Option<Self> {
        let take = |all: &RefCell<Vec<Self>>| {
            (all.borrow_mut()).pop_if(|own| own.memory.as_ptr().addr() == task.addr())
        };
        UNSUBMITTED.try_with(take).ok()?
    }

    /// Returns false if it has done nothing.
    pub fn run(&mut self, accesses: &[Access]) -> Result<bool> {
        let Request {
            routine, thread, ..
        } = self.request;
        let task = self.memory.as_mut_ptr().cast();
        attempt(routine as usize, accesses, || {
            // SAFETY: this is the call that libomp would have made.
            _ = unsafe { routine(thread, task) }
        })
    }

    /// The same task as one of libomp's, which has yet to be submitted.
    pub fn move_to_libomp(self) -> Result<*mut usize> {
        let Request {
            task_bytes,
            shared_bytes,
            ..
        } = self.request;
        let (from, to) = (
            self.memory.as_ptr().cast::<usize>(),
            give_to_libomp(self.request, None)?,
        );
        let private_bytes = task_bytes.saturating_sub(TASK_HEADER_BYTES);
        // SAFETY: both tasks have these sizes. Data with no destructor is taken to be movable.
        unsafe {
            let privates = from.cast::<u8>().add(TASK_HEADER_BYTES);
            privates.copy_to(to.cast::<u8>().add(TASK_HEADER_BYTES), private_bytes);
            if shared_bytes != 0 {
                (*from as *const u8).copy_to(*to as *mut u8, shared_bytes);
            }
        }
        Ok(to)
    }
}
