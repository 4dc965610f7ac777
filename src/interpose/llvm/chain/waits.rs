//! libomp's functions that submit a task or wait for some. They are taken over only once a chain
//! is about to start, so a program that has none calls libomp as it always has.

use std::ffi::CStr;
use std::sync::OnceLock;

use copresent_setup::map_objects;
use smallvec::SmallVec;

use super::lanes::{Access, Set};
use super::task::Task;
use super::with_chain;
use crate::interpose::llvm::tasks;
use crate::interpose::or_exit;
use crate::runtime::{Dependence, libomp};
use crate::sys::error::Result;
use crate::sys::loader::{self, Library, function_table};
use crate::sys::slots;

type List = *const Dependence;

function_table! {
    Originals {
        __kmpc_omp_task: unsafe extern "C" fn(usize, i32, *mut usize) -> i32,
        __kmpc_omp_task_with_deps:
            unsafe extern "C" fn(usize, i32, *mut usize, i32, List, i32, List) -> i32,
        __kmpc_omp_wait_deps: unsafe extern "C" fn(usize, i32, i32, List, i32, List),
        __kmpc_omp_taskwait_deps_51: unsafe extern "C" fn(usize, i32, i32, List, i32, List, i32),
        __kmpc_omp_taskwait: unsafe extern "C" fn(usize, i32) -> i32,
        __kmpc_end_taskgroup: unsafe extern "C" fn(usize, i32),
        __kmpc_barrier: unsafe extern "C" fn(usize, i32),
        __kmpc_cancel_barrier: unsafe extern "C" fn(usize, i32) -> i32,
        __kmpc_copyprivate: unsafe extern "C" fn(usize, i32, usize, usize, usize, i32),
    }
}

static ORIGINALS: OnceLock<Option<Originals>> = OnceLock::new();

fn originals() -> &'static Originals {
    (ORIGINALS.get().and_then(Option::as_ref)).expect("they are found before any is replaced")
}

fn replacement(name: &CStr) -> Option<usize> {
    let function: *const () = match name.to_bytes().strip_prefix(b"__kmpc_")? {
        b"omp_task" => submit as _,
        b"omp_task_with_deps" => submit_with_dependences as _,
        b"omp_wait_deps" => wait_for_dependences as _,
        b"omp_taskwait_deps_51" => taskwait_with_dependences as _,
        b"omp_taskwait" => taskwait as _,
        b"end_taskgroup" => end_taskgroup as _,
        b"barrier" => barrier as _,
        b"cancel_barrier" => cancel_barrier as _,
        b"copyprivate" => copyprivate as _,
        _ => return None,
    };
    Some(function as usize)
}

/// Returns whether every loaded object now calls ours.
pub fn intercept() -> bool {
    const MARKER: &CStr = c"__kmpc_omp_taskwait";
    loader::wait_until_idle();
    let is_one_runtime = map_objects(|it| it.definition(MARKER))
        .iter()
        .flatten()
        .count()
        == 1;
    let find = || {
        let library = Library::defining(MARKER)?;
        Originals::load(|name| library.address(name)).ok()
    };
    // A function's address in a variable may have been read already.
    let only_calls = map_objects(|object| {
        (object.references()).all(|it| it.is_lazy || replacement(it.name).is_none())
    });
    if !is_one_runtime || only_calls.contains(&false) || ORIGINALS.get_or_init(find).is_none() {
        return false;
    }
    let are_bound = map_objects(|object| {
        let mut slots =
            (object.references()).filter_map(|it| Some((it.slot, replacement(it.name)?)));
        // SAFETY: each of ours has the type of the function that the slot is for.
        slots.all(|(slot, function)| unsafe { slots::bind(&object, slot, function) })
    });
    !are_bound.contains(&false)
}

/// `None` for a dependence on all memory.
///
/// # Safety
/// Each list must have as many dependences as its count says.
unsafe fn accesses(lists: [(i32, List); 2]) -> Option<SmallVec<[Access; 8]>> {
    let each = |(count, list): (i32, List)| (0..count as usize).map(move |i| list.wrapping_add(i));
    // SAFETY: the caller vouches for the lists.
    let all = lists.into_iter().flat_map(each).map(|it| unsafe { &*it });
    all.map(|it| {
        Some(Access {
            address: it.address()?,
            writes: it.writes(),
        })
    })
    .collect()
}

fn finish(accesses: Option<&[Access]>) -> Result<()> {
    with_chain(|chain| chain.finish(accesses.map_or(Set::MAX, |it| chain.lanes.before(it))))
}

/// The task that libomp must be given, unless it has been queued.
fn offer(mut task: *mut usize, accesses: Option<&[Access]>) -> Result<Option<*mut usize>> {
    if let Some(mut own) = Task::take(task) {
        if accesses.map_or(Ok(false), |accesses| own.run(accesses))? {
            return Ok(None);
        }
        task = own.move_to_libomp()?;
    }
    with_chain(|chain| {
        let before = accesses.map_or(chain.lanes.busy, |it| chain.lanes.before(it));
        // Only a task of ours can wait on the thread that will run it.
        if before != 0 && !tasks::start_after(task, || chain.events(before))? {
            chain.finish(before)?;
        }
        Ok(Some(task))
    })
}

unsafe extern "C" fn submit(location: usize, thread: i32, task: *mut usize) -> i32 {
    let task = or_exit(|| offer(task, Some(&[])));
    // SAFETY: here and below, the arguments are the program's, or a task that stands for its own.
    task.map_or(0, |task| unsafe {
        (originals().__kmpc_omp_task)(location, thread, task)
    })
}

unsafe extern "C" fn submit_with_dependences(
    location: usize,
    thread: i32,
    task: *mut usize,
    count: i32,
    list: List,
    more: i32,
    others: List,
) -> i32 {
    // SAFETY: as in `submit`.
    unsafe {
        let task = or_exit(|| offer(task, accesses([(count, list), (more, others)]).as_deref()));
        let original = originals().__kmpc_omp_task_with_deps;
        task.map_or(0, |task| {
            original(location, thread, task, count, list, more, others)
        })
    }
}

unsafe extern "C" fn wait_for_dependences(
    location: usize,
    thread: i32,
    count: i32,
    list: List,
    more: i32,
    others: List,
) {
    // SAFETY: as in `submit`.
    unsafe {
        or_exit(|| finish(accesses([(count, list), (more, others)]).as_deref()));
        (originals().__kmpc_omp_wait_deps)(location, thread, count, list, more, others);
    }
}

unsafe extern "C" fn taskwait_with_dependences(
    location: usize,
    thread: i32,
    count: i32,
    list: List,
    more: i32,
    others: List,
    is_nowait: i32,
) {
    // SAFETY: as in `submit`.
    unsafe {
        or_exit(|| finish(accesses([(count, list), (more, others)]).as_deref()));
        let original = originals().__kmpc_omp_taskwait_deps_51;
        original(location, thread, count, list, more, others, is_nowait);
    }
}

/// Tasks and parallel regions have no chain, and their waits are not for their parent's.
fn finish_own_tasks() -> bool {
    or_exit(|| {
        let is_outermost = !libomp()?.in_parallel_region() && !libomp()?.in_explicit_task();
        if is_outermost {
            finish(None)?;
        }
        Ok(is_outermost)
    })
}

unsafe extern "C" fn taskwait(location: usize, thread: i32) -> i32 {
    if finish_own_tasks() {
        _ = super::CHAIN.try_with(|chain| chain.borrow_mut().has_given_tasks_to_libomp = false);
    }
    // SAFETY: as in `submit`.
    unsafe { (originals().__kmpc_omp_taskwait)(location, thread) }
}

unsafe extern "C" fn end_taskgroup(location: usize, thread: i32) {
    finish_own_tasks();
    // SAFETY: as in `submit`.
    unsafe { (originals().__kmpc_end_taskgroup)(location, thread) }
}

unsafe extern "C" fn barrier(location: usize, thread: i32) {
    finish_own_tasks();
    // SAFETY: as in `submit`.
    unsafe { (originals().__kmpc_barrier)(location, thread) }
}

unsafe extern "C" fn cancel_barrier(location: usize, thread: i32) -> i32 {
    finish_own_tasks();
    // SAFETY: as in `submit`.
    unsafe { (originals().__kmpc_cancel_barrier)(location, thread) }
}

unsafe extern "C" fn copyprivate(
    location: usize,
    thread: i32,
    bytes: usize,
    data: usize,
    copy: usize,
    is_source: i32,
) {
    finish_own_tasks();
    // SAFETY: as in `submit`.
    unsafe { (originals().__kmpc_copyprivate)(location, thread, bytes, data, copy, is_source) }
}
