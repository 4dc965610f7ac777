//! The tasks that LLVM makes for `nowait` constructs and asynchronous routines.

use std::cell::Cell;
use std::sync::{Arc, LazyLock};

use copresent_abi::llvm::{Dialect, TaskData};
use copresent_table::{POINTER_BYTES, Range};
use dashmap::DashMap;

use super::chain;
use crate::device::event::Event;
use crate::exec::tasks::{self, Source, Team, Ticket, Touch};
use crate::interpose::gcc::openacc::device::in_region;
use crate::interpose::{libomptarget, or_exit};
use crate::mapping::{Action, FrontEnd, Origin, current};
use crate::runtime::{self, TASK_HEADER_BYTES, TaskRoutine, libomp};
use crate::sys::error::Result;
use crate::sys::{host, loader};

/// The work of an asynchronous routine, which the next task that libomptarget makes is to do first.
pub struct Errand {
    pub touches: Vec<Touch>,
    pub work: Option<Box<dyn FnOnce() + Send + Sync>>,
}

/// The arguments with which a task is allocated.
#[derive(Clone, Copy)]
pub(super) struct Request {
    location: usize,
    pub thread: i32,
    pub flags: i32,
    pub task_bytes: usize,
    pub shared_bytes: usize,
    pub routine: TaskRoutine,
    device: i64,
}

struct Deferred {
    /// The queued tasks that it depends on, of which libomp knows nothing.
    events: Vec<Arc<Event>>,
    ticket: Ticket,
    routine: TaskRoutine,
    work: Option<Box<dyn FnOnce() + Send + Sync>>,
}

/// By the address of libomp's task.
static DEFERRED: LazyLock<DashMap<usize, Deferred>> = LazyLock::new(DashMap::new);

thread_local! {
    /// Points into `with_errand`'s frame.
    static ERRAND: Cell<*mut Option<Errand>> = const { Cell::new(std::ptr::null_mut()) };
}

pub fn with_errand<R>(errand: Errand, make_task: impl FnOnce() -> R) -> R {
    let mut errand = Some(errand);
    ERRAND.set(&raw mut errand);
    let result = make_task();
    ERRAND.set(std::ptr::null_mut());
    result
}

unsafe extern "C" fn run(thread: i32, task: *mut usize) -> i32 {
    let (_, deferred) = (DEFERRED.remove(&(task as usize))).expect("each task runs once");
    deferred.ticket.run(|| {
        or_exit(|| deferred.events.iter().try_for_each(|event| event.wait()));
        deferred.work.into_iter().for_each(|work| work());
        // SAFETY: this is the call that libomp would have made.
        unsafe { (deferred.routine)(thread, task) }
    })
}

fn words_in(range: Option<Range>) -> Vec<usize> {
    let (start, bytes) = range.map_or((0, 0), |range| (range.start(), range.len()));
    let word = |index| {
        // SAFETY: the task lives while it is unfinished. Its maker may still be writing it, in
        // which case it is read again.
        unsafe { (start as *const usize).add(index).read_volatile() }
    };
    (0..bytes / POINTER_BYTES).map(word).collect()
}

/// Nothing tells a kernel's task from that of a data construct.
fn touches_of(routine: usize, [privates, shareds]: [Option<Range>; 2]) -> Vec<Touch> {
    let is_code = |word| loader::segment_at(routine).is_some_and(|code| code.holds(word));
    let (privates, shareds) = (words_in(privates), words_in(shareds));
    let data = TaskData::find(&privates, &shareds, host::is_mapped, is_code);
    let ranges = data.ranges.into_iter().map(Touch::Bytes);
    (ranges.chain(data.pointers.into_iter().map(Touch::Pointer)))
        .chain(data.is_unknown.then_some(Touch::Anything))
        .chain([Touch::Globals(Team::Llvm)])
        .collect()
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_auto___kmpc_omp_target_task_alloc(
    caller: usize,
    location: usize,
    thread: i32,
    flags: i32,
    task_bytes: usize,
    shared_bytes: usize,
    routine: TaskRoutine,
    device: i64,
) -> *mut usize {
    or_exit(|| {
        // SAFETY: the pointer is null, or `with_errand` is further up this thread's stack.
        let errand = unsafe { ERRAND.take().as_mut() }.and_then(Option::take);
        // The task inherits the default device.
        if let Some(llvm) = runtime::libomptarget()? {
            current::steer_llvm(llvm, in_region)?;
        }
        current::stay();
        // What a construct's task will touch is not written yet.
        let touches = errand.as_ref().map(|errand| &errand.touches[..]);
        let origin = Origin::new(FrontEnd::of_libomptarget(), Action::Kernel, caller);
        tasks::wait_before_task(origin, touches.unwrap_or(&[Touch::Anything]));

        let request = Request {
            location,
            thread,
            flags,
            task_bytes,
            shared_bytes,
            routine,
            device,
        };
        let own = errand
            .is_none()
            .then(|| chain::allocate(request))
            .transpose()?;
        own.flatten()
            .map_or_else(|| give_to_libomp(request, errand), Ok)
    })
}

pub(super) fn give_to_libomp(request: Request, errand: Option<Errand>) -> Result<*mut usize> {
    let Request {
        location,
        thread,
        flags,
        task_bytes,
        shared_bytes,
        routine,
        device,
    } = request;
    chain::note_task_of_libomp();
    let allocate = libomp()?.__kmpc_omp_target_task_alloc;
    // SAFETY: the arguments are the program's, and libomp gives a task of the size asked for.
    let (task, data) = unsafe {
        let task = allocate(
            location,
            thread,
            flags,
            task_bytes,
            shared_bytes,
            run,
            device,
        );
        let data = [
            Range::between(
                task as usize + TASK_HEADER_BYTES,
                task as usize + task_bytes,
            ),
            Range::between(*task, *task + shared_bytes),
        ];
        // Padding would otherwise hold addresses from earlier tasks.
        for range in data.iter().flatten() {
            (range.start() as *mut u8).write_bytes(0, range.len());
        }
        (task, data)
    };
    let (source, work) = match errand {
        Some(Errand { touches, work }) => (Source::Known(touches), work),
        None => {
            let read = move || touches_of(routine as usize, data);
            (Source::InTask(Box::new(read)), None)
        }
    };
    let deferred = Deferred {
        events: Vec::new(),
        ticket: tasks::announce(Team::Llvm, source),
        routine,
        work,
    };
    // A task that was here before has been cancelled.
    drop(DEFERRED.insert(task as usize, deferred));
    Ok(task)
}

/// Has a task that is yet to be submitted wait for some events. False unless it is a target task.
pub(super) fn start_after(
    task: *mut usize,
    events: impl FnOnce() -> Result<Vec<Arc<Event>>>,
) -> Result<bool> {
    let Some(mut deferred) = DEFERRED.get_mut(&(task as usize)) else {
        return Ok(false);
    };
    deferred.events = events()?;
    Ok(true)
}

/// ifx makes no task for a `nowait` construct, and hands its dependences to the runtime. LLVM's
/// compilers call from a task whose dependences are met, and flang passes nothing for these.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_auto_await(
    location: usize,
    count: i32,
    list: usize,
    unaliased_count: i32,
    unaliased_list: usize,
) {
    or_exit(|| {
        if libomptarget()?.dialect == Dialect::Intel && (count > 0 || unaliased_count > 0) {
            let lists = [(count, list), (unaliased_count, unaliased_list)];
            // SAFETY: the lists are the program's.
            unsafe { libomp()?.wait_for(location, lists) };
        }
        Ok(())
    });
}
