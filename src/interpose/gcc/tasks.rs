//! The tasks that we make for GCC's constructs with dependences.

use copresent_setup::is_on_stack;
use copresent_table::{POINTER_BYTES, Range};

use crate::exec::tasks::{self, Source, Team, Touch};
use crate::interpose::gcc::arrays::{MapArrays, OwnedMap};
use crate::interpose::gcc::list::{Decoded, decode};
use crate::interpose::{libgomp, or_exit};
use crate::mapping::{Action, Origin, Requester, Role, current};
use crate::sys::error::Result;

fn touches_of(by: &Requester, decoded: &Decoded) -> Vec<Touch> {
    let list = &decoded.list;
    let clauses = (list.clauses.iter()).map(|clause| match clause.role == Role::Pointer {
        true => Touch::Pointer(clause.range.start()),
        false => Touch::Bytes(clause.range),
    });
    let links = (list.links.iter())
        .flat_map(|link| [Touch::Bytes(link.extent()), Touch::Pointer(link.anchor)]);
    // GCC passes `is_device_ptr` like any other value.
    let values = (decoded.items.iter().filter(|item| item.clause.is_none()))
        .map(|item| item.address)
        .chain(list.device_addresses.iter().copied())
        .filter(|&address| Range::byte(address).is_ok())
        .map(Touch::Pointer);
    let globals = (by.origin.action == Action::Kernel).then_some(Touch::Globals(Team::Gcc));
    clauses.chain(links).chain(values).chain(globals).collect()
}

/// The pointers in the caller's frames that the list only attaches or detaches. GCC names the `p`
/// of every `p[0:n]`; unless it is mapped, it may be gone when the task runs, and must not be read.
fn local_pointers(decoded: &Decoded) -> Vec<usize> {
    let (items, clauses) = (&decoded.items, &decoded.list.clauses);
    let is_only_linked = |&slot: &usize| {
        (items.iter()).all(|item| item.address != slot || item.is_link())
            && !clauses.iter().any(|clause| clause.range.holds(slot))
    };
    let links = items.iter().filter(|item| item.is_link());
    let slots = links.map(|item| item.address);
    (slots.filter(|&slot| is_on_stack(slot)))
        .filter(is_only_linked)
        .collect()
}

/// GCC's dependences, and an `out` one on `token`. The short form has the total and the number of
/// writers; the long one a zero, those two, and two more counts. Writers come first.
///
/// # Safety
/// `depend` must be a dependence array as GCC lays them out.
unsafe fn with_token(depend: *const usize, token: usize) -> Vec<usize> {
    // SAFETY: the caller vouches for the header, which says how much follows.
    let (mut words, total_at, header) = unsafe {
        let (total_at, header) = match (*depend, *depend.add(1)) {
            (0, 0) => return vec![1, 1, token],
            (0, _) => (1, 5),
            _ => (0, 2),
        };
        let words = std::slice::from_raw_parts(depend, header + *depend.add(total_at));
        (words.to_vec(), total_at, header)
    };
    words[total_at] += 1;
    words[total_at + 1] += 1;
    words.insert(header, token);
    words
}

/// Runs a construct once its dependences are met. libgomp would do `nowait` on the spot too, but
/// its wait ignores `detach`; a task of our own waits properly.
///
/// # Safety
/// The list and the dependences must be the program's.
pub unsafe fn after_dependences(
    by: &Requester,
    arrays: MapArrays,
    is_nowait: bool,
    depend: *mut usize,
    construct: impl FnOnce(MapArrays) -> Result<()> + Send + 'static,
) -> Result<()> {
    if depend.is_null() {
        return construct(arrays);
    }
    // SAFETY: the caller vouches for both.
    unsafe {
        let mut kept = OwnedMap::snapshot(arrays.columns())?;
        if !is_nowait || !libgomp()?.in_parallel_region() {
            (libgomp()?.functions.GOMP_taskwait_depend)(depend);
            return construct(kept.arrays());
        }
        let mut decoded = Decoded::default();
        decode(by, kept.columns(), &mut decoded)?;
        let (env, locals) = (by.env, local_pointers(&decoded));
        defer(by.origin, touches_of(by, &decoded), depend, move || {
            let absent = locals.iter().filter(|&&at| env.visible_at(at).is_none());
            absent.for_each(|&slot| kept.omit(slot));
            construct(kept.arrays())
        })
    }
}

/// Runs the work of an asynchronous routine once its `omp_depend_t` objects allow it.
///
/// # Safety
/// `list` must be that many objects of GCC's.
pub unsafe fn after_depend_objects(
    origin: Origin,
    touches: Vec<Touch>,
    (count, list): (usize, usize),
    work: impl FnOnce() -> Result<()> + Send + 'static,
) -> Result<()> {
    const OBJECT_BYTES: usize = 2 * POINTER_BYTES;
    if count == 0 {
        return work();
    }
    let mut depend = vec![0, count, 0, 0, 0];
    depend.extend((0..count).map(|i| list + i * OBJECT_BYTES));
    // SAFETY: this is the long form, in which the objects come last.
    unsafe {
        if libgomp()?.in_parallel_region() {
            return defer(origin, touches, depend.as_ptr(), work);
        }
        (libgomp()?.functions.GOMP_taskwait_depend)(depend.as_mut_ptr());
    }
    work()
}

/// # Safety
/// As for `with_token`.
unsafe fn defer(
    origin: Origin,
    touches: Vec<Touch>,
    depend: *const usize,
    work: impl FnOnce() -> Result<()> + Send + 'static,
) -> Result<()> {
    tasks::wait_before_task(origin, &touches);
    current::stay();
    let ticket = tasks::announce(Team::Gcc, Source::Known(touches));
    // SAFETY: the caller vouches for the dependences.
    unsafe {
        let mut depend = with_token(depend, ticket.token());
        libgomp()?.spawn_task(depend.as_mut_ptr(), false, move |_| {
            ticket.run(|| or_exit(work))
        });
    }
    Ok(())
}

#[test]
fn the_token_is_one_more_writer_in_either_form() {
    // SAFETY: each array is as long as its header says.
    let add = |depend: &[usize]| unsafe { with_token(depend.as_ptr(), 99) };
    assert_eq!(add(&[2, 1, 50, 60]), [3, 2, 99, 50, 60]);
    assert_eq!(add(&[0, 2, 0, 1, 1, 50, 60]), [0, 3, 1, 1, 1, 99, 50, 60]);
    assert_eq!(add(&[0, 0]), [1, 1, 99]);
}
