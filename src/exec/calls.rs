//! The calls that name one range, or none, in place of a map list. Each is a [`Construct`].

use std::sync::Arc;

use copresent_table::Range;
use copresent_table::section::StridedCopy;
use smallvec::SmallVec;

use super::{Construct, tasks};
use crate::mapping::{
    self, Clause, Flags, MapList, Origin, Place, Removal, Requester, Turn, allocation, handles,
    opened_tables, pinned,
};
use crate::runtime::Runtime;
use crate::sys::error::Result;

#[inline]
fn naming(range: Range) -> MapList {
    MapList::of(Clause::new(range, Flags::empty()))
}

#[inline]
fn on<R>(by: &Requester, range: Range, call: impl FnOnce(&mut Turn) -> Result<R>) -> Result<R> {
    call(&mut Construct::new(by, &naming(range)).begin()?)
}

/// A call that takes something away from the entry at an address.
fn removing<R>(
    by: &Requester,
    address: usize,
    call: impl FnOnce(&mut Turn, Range) -> Result<R>,
) -> Result<R> {
    let byte = Range::byte(address)?;
    let whole = by.env.visible(byte).map_or(byte, |entry| entry.host);
    call(
        &mut Construct::new(by, &naming(whole)).begin_removal()?,
        byte,
    )
}

/// A call on plain memory, which needs no runtime and no global.
#[inline]
fn on_memory<'a>(by: &'a Requester, host: &[Range], device: &[Range]) -> Turn<'a> {
    tasks::wait_before_copy(by, host, device);
    Turn::new(by)
}

/// The device address of a range, if it is present. `exposes` says that the program gets to see it.
#[inline]
pub fn find(by: &Requester, range: Range, exposes: bool) -> Result<Option<usize>> {
    if tasks::any_unfinished() {
        return on(by, range, |turn| turn.find_anywhere(range, exposes));
    }
    by.prepare()?;
    by.find_anywhere(range, exposes)
}

pub fn require(by: &Requester, range: Range) -> Result<()> {
    on(by, range, |turn| turn.require(range).map(drop))
}

pub fn assert_present(by: &Requester, range: Range) -> Result<()> {
    on(by, range, |turn| turn.assert_present(range))
}

pub fn share(by: &Requester, range: Range) -> Result<()> {
    on(by, range, |turn| turn.share(range))
}

pub fn unshare(by: &Requester, address: usize) -> Result<()> {
    removing(by, address, |turn, byte| turn.unshare(byte))
}

pub fn hold(by: &Requester, range: Range) -> Result<usize> {
    Construct::new(by, &naming(range))
        .begin_removal()?
        .hold(range)
}

pub fn unhold(by: &Requester, address: usize) -> Result<()> {
    removing(by, address, |turn, byte| turn.unhold(byte))
}

pub fn associate(by: &Requester, host: Range, device: usize) -> Result<()> {
    on(by, host, |turn| turn.associate(host, device))
}

pub fn disassociate(by: &Requester, address: usize) -> Result<()> {
    removing(by, address, |turn, byte| {
        turn.disassociate(byte, Removal::IfUnused)
    })
}

/// As `acc_map_data` and `omp_target_associate_ptr` do.
pub fn associate_by_hand(by: &Requester, host: Range, device: usize) -> Result<()> {
    on(by, host, |turn| turn.associate_by_hand(host, device))
}

pub fn disassociate_by_hand(by: &Requester, address: usize) -> Result<()> {
    removing(by, address, |turn, byte| turn.disassociate_by_hand(byte))
}

pub fn mark_pending(by: &Requester, range: Range) -> Result<()> {
    Construct::new(by, &naming(range))
        .begin_removal()?
        .mark_pending(range)
}

pub fn handle_of(by: &Requester, address: usize) -> Result<u64> {
    removing(by, address, |turn, byte| turn.handle_of(byte))
}

/// Returns the entry's device address, unless the memory went with it.
pub fn release(origin: Origin, handle: u64) -> Result<Option<usize>> {
    let (env, entry) = handles::entry_of(handle)?;
    let by = Requester::now(env, origin);
    removing(&by, entry.host.start(), |turn, _| {
        turn.release(handle, &entry)
    })
}

/// Copies between plain addresses. The requester's device does the work.
pub fn copy(by: &Requester, block: &StridedCopy, to: Place, from: Place) -> Result<()> {
    let (mut host, mut device) = (SmallVec::<[_; 2]>::new(), SmallVec::<[_; 2]>::new());
    for (place, range) in [
        (to, block.shape.destination_range(block.destination)?),
        (from, block.shape.source_range(block.source)?),
    ] {
        (if place.is_some() {
            &mut device
        } else {
            &mut host
        })
        .push(range);
    }
    on_memory(by, &host, &device).copy(block, to, from)
}

/// Frees device or managed memory. Null is accepted.
pub fn free(origin: Origin, address: usize) -> Result<()> {
    if address == 0 {
        return Ok(());
    }
    let (env, memory) = allocation::starting_at(address)?;
    on_memory(&Requester::now(env, origin), &[], &[memory]).free(memory)
}

/// Frees or unregisters pinned host memory.
pub fn unpin(origin: Origin, address: usize, source: pinned::Source) -> Result<()> {
    let (env, range) = pinned::starting_at(address, source)?;
    on_memory(&Requester::now(env, origin), &[range], &[range]).unpin(range, source)
}

fn after_all_tasks(by: &Requester) -> Result<Turn<'_>> {
    let everything = [Range::new(1, isize::MAX as usize)?];
    Ok(on_memory(by, &everything, &everything))
}

/// Removes every entry but the declared globals, on all devices, unless one is in use.
pub fn shutdown(origin: Origin) -> Result<()> {
    for env in opened_tables() {
        after_all_tasks(&Requester::now(env, origin))?;
    }
    Turn::clear_all(origin)
}

/// Undoes a front end's enters and associations, and takes back what its runtime has borrowed.
pub fn revoke(origin: Origin, runtime: Arc<dyn Runtime>) -> Result<()> {
    for env in opened_tables() {
        after_all_tasks(&Requester::now(env, origin))?.revoke()?;
    }
    mapping::dismiss_everywhere(opened_tables(), &runtime)
}
