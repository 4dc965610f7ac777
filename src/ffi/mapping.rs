//! Enter, exit, update, regions and attachment.

use std::ffi::c_void;

use super::arguments::{answer, operation, optional_queue, queued_operation};
use super::guard::guard;
use super::{COPRESENT_SYNC, copresent_queue, copresent_region, copresent_status};
use crate::exec::region::{self, Region};
use crate::exec::{Construct, calls};
use crate::mapping::{Absent, Clause, Flags, MapList, PointerClause, PointerFlags};
use crate::mapping::{Action, FrontEnd};
use crate::sys::error::{Result, error, fail};
use crate::sys::handle::Kind;
use crate::sys::host;
use crate::sys::site::Site;
use copresent_table::section::Shape;
use copresent_table::{POINTER_BYTES, Range};

pub const COPRESENT_TO_DEVICE: u32 = Flags::TO_DEVICE.bits();
pub const COPRESENT_TO_HOST: u32 = Flags::TO_HOST.bits();
pub const COPRESENT_ALWAYS: u32 = Flags::ALWAYS.bits();
pub const COPRESENT_PRESENT: u32 = 8;
pub const COPRESENT_FINALIZE: u32 = Flags::FINALIZE.bits();
pub const COPRESENT_IF_PRESENT: u32 = 32;

const ENTER_FLAGS: u32 = COPRESENT_TO_DEVICE | COPRESENT_ALWAYS | COPRESENT_PRESENT;
const EXIT_FLAGS: u32 =
    COPRESENT_TO_HOST | COPRESENT_ALWAYS | COPRESENT_FINALIZE | COPRESENT_IF_PRESENT;
const UPDATE_FLAGS: u32 = COPRESENT_TO_DEVICE | COPRESENT_TO_HOST | COPRESENT_IF_PRESENT;

fn flags_among(flags: u32, allowed: u32) -> Result<u32> {
    if flags & !allowed != 0 {
        fail!(
            Invalid,
            "flags {flags:#x} has bits that this call does not take; it takes {allowed:#x}"
        );
    }
    Ok(flags)
}

/// `by_default` is what the call does with absent data unless a flag says otherwise.
#[inline]
fn clause(range: Range, flags: u32, by_default: Absent) -> Clause {
    let if_absent = match flags & (COPRESENT_PRESENT | COPRESENT_IF_PRESENT) {
        0 => by_default,
        COPRESENT_PRESENT => Absent::Fail,
        _ => Absent::Skip,
    };
    Clause::new(range, Flags::from_bits_truncate(flags)).when_absent(if_absent)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_at_enter_async(
    caller: usize,
    host: *const c_void,
    bytes: usize,
    flags: u32,
    queue: copresent_queue,
) -> copresent_status {
    guard(|| {
        let (flags, queue) = (flags_among(flags, ENTER_FLAGS)?, optional_queue(queue)?);
        let Some(range) = Range::unless_empty(host as usize, bytes)? else {
            return Ok(());
        };
        let list = MapList::of(clause(range, flags, Absent::Create));
        Construct::new(&queued_operation(Action::Enter, caller, queue)?, &list).perform()
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_at_exit_async(
    caller: usize,
    host: *mut c_void,
    bytes: usize,
    flags: u32,
    queue: copresent_queue,
) -> copresent_status {
    guard(|| {
        let (flags, queue) = (flags_among(flags, EXIT_FLAGS)?, optional_queue(queue)?);
        let Some(range) = Range::unless_empty(host as usize, bytes)? else {
            return Ok(());
        };
        let list = MapList::of(clause(range, flags, Absent::Fail));
        Construct::new(&queued_operation(Action::Exit, caller, queue)?, &list).perform()
    })
}

/// Updates a block, given by its first address and its shape, unless it is empty.
pub(super) fn update(
    caller: usize,
    block: Option<(usize, Shape)>,
    flags: u32,
    queue: copresent_queue,
) -> Result<()> {
    let flags = flags_among(flags, UPDATE_FLAGS)?;
    if (flags & COPRESENT_TO_DEVICE == 0) == (flags & COPRESENT_TO_HOST == 0) {
        fail!(
            Invalid,
            "an update's flags need one direction: COPRESENT_TO_DEVICE or COPRESENT_TO_HOST"
        );
    }
    let queue = optional_queue(queue)?;
    block.map_or(Ok(()), |(start, shape)| {
        let by = queued_operation(Action::Update, caller, queue)?;
        let clause = clause(shape.source_range(start)?, flags, Absent::Fail);
        Construct::update_block(&by, clause, &shape)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_at_update_async(
    caller: usize,
    host: *mut c_void,
    bytes: usize,
    flags: u32,
    queue: copresent_queue,
) -> copresent_status {
    guard(|| {
        update(
            caller,
            (bytes != 0).then(|| (host as usize, Shape::contiguous(bytes))),
            flags,
            queue,
        )
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_at_enter(
    caller: usize,
    host: *const c_void,
    bytes: usize,
    flags: u32,
) -> copresent_status {
    // SAFETY: the contract is the same.
    unsafe { copresent_at_enter_async(caller, host, bytes, flags, COPRESENT_SYNC) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_at_exit(
    caller: usize,
    host: *mut c_void,
    bytes: usize,
    flags: u32,
) -> copresent_status {
    // SAFETY: the contract is the same.
    unsafe { copresent_at_exit_async(caller, host, bytes, flags, COPRESENT_SYNC) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_at_update(
    caller: usize,
    host: *mut c_void,
    bytes: usize,
    flags: u32,
) -> copresent_status {
    // SAFETY: the contract is the same.
    unsafe { copresent_at_update_async(caller, host, bytes, flags, COPRESENT_SYNC) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_region_begin(region: *mut copresent_region) -> copresent_status {
    let begin = || {
        let handle = Kind::Region.issue();
        region::push(FrontEnd::Api, Region::with_handle(handle));
        Ok(handle)
    };
    // SAFETY: the header asks for a place for the result.
    guard(|| unsafe { answer(region, begin) })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_at_region_map(
    caller: usize,
    host: *mut c_void,
    bytes: usize,
    flags: u32,
) -> copresent_status {
    guard(|| {
        let flags = flags_among(flags, ENTER_FLAGS | COPRESENT_TO_HOST)?;
        let range = Range::unless_empty(host as usize, bytes)?;
        let mut innermost = region::pop(FrontEnd::Api)
            .ok_or_else(|| error!(Invalid, "this thread has no open region"))?;
        let map = |range| {
            innermost
                .map(
                    operation(Action::Region, caller)?,
                    MapList::of(clause(range, flags, Absent::Create)),
                )
                .map(drop)
        };
        let outcome = range.map_or(Ok(()), map);
        region::push(FrontEnd::Api, innermost);
        outcome
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_at_region_end(
    caller: usize,
    region: copresent_region,
) -> copresent_status {
    guard(|| {
        if !region::is_open(FrontEnd::Api, |handle| handle == region) {
            return Err(Kind::Region.refuse(region));
        }
        let mut innermost = region::pop(FrontEnd::Api).expect("one is open");
        let ended = match innermost.handle == region {
            true => innermost.release(Some(Site::at(caller))),
            false => Err(error!(
                Invalid,
                "region {region:#x} is not the innermost; end the regions inside it first"
            )),
        };
        ended.inspect_err(|_| region::push(FrontEnd::Api, innermost))
    })
}

/// A list that only attaches or detaches.
fn link_list(pointer: *const c_void, flags: PointerFlags) -> Result<MapList> {
    let slot = Range::new(pointer as usize, POINTER_BYTES)?;
    // Only a pointer that is mapped is known to be readable.
    calls::require(&operation(Action::Attach, 0)?, slot)?;
    let flags = flags | PointerFlags::NEEDS_POINTER | PointerFlags::COUNTED;
    let mut list = MapList::default();
    list.links.push(PointerClause {
        slot,
        anchor: host::read_pointer(slot.start()),
        descriptor: None,
        flags,
    });
    Ok(list)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_at_attach(
    caller: usize,
    pointer: *const c_void,
) -> copresent_status {
    guard(|| {
        let list = link_list(pointer, PointerFlags::NEEDS_TARGET)?;
        Construct::new(&operation(Action::Attach, caller)?, &list).perform()
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_at_detach(
    caller: usize,
    pointer: *const c_void,
    flags: u32,
) -> copresent_status {
    guard(|| {
        let mut link_flags = PointerFlags::empty();
        link_flags.set(
            PointerFlags::FINALIZE,
            flags_among(flags, COPRESENT_FINALIZE)? != 0,
        );
        let list = link_list(pointer, link_flags)?;
        Construct::new(&operation(Action::Detach, caller)?, &list).perform()
    })
}
