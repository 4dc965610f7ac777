//! Copies between plain addresses, strided copies, and prefetching.

use std::ffi::{c_int, c_void};

use super::arguments::{operation, optional_queue};
use super::guard::guard;
use super::{COPRESENT_HOST, copresent_queue, copresent_status};
use crate::device::When;
use crate::exec::calls;
use crate::mapping::Action;
use crate::mapping::{self, DeviceTable, Requester, allocation, device_table};
use crate::sys::error::Result;
use crate::sys::rect::read_rect;
use copresent_table::Range;
use copresent_table::section::StridedCopy;

fn side(device: c_int) -> Result<Option<&'static DeviceTable>> {
    (device != COPRESENT_HOST)
        .then(|| device_table(device))
        .transpose()
}

fn copy(
    caller: usize,
    block: Option<StridedCopy>,
    devices: (c_int, c_int),
    queue: copresent_queue,
) -> Result<()> {
    let (to, from, queue) = (side(devices.0)?, side(devices.1)?, optional_queue(queue)?);
    let Some(block) = block else {
        return Ok(());
    };
    let by = operation(Action::Copy, caller)?;
    let env = queue
        .map(|queue| queue.env)
        .or(to)
        .or(from)
        .unwrap_or(by.env);
    calls::copy(
        &Requester {
            env,
            stream: queue.map(|queue| queue.stream),
            ..by
        },
        &block,
        to,
        from,
    )
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_at_copy(
    caller: usize,
    destination: *mut c_void,
    source: *const c_void,
    bytes: usize,
    destination_device: c_int,
    source_device: c_int,
    queue: copresent_queue,
) -> copresent_status {
    let block =
        (bytes != 0).then(|| StridedCopy::contiguous(destination as usize, source as usize, bytes));
    guard(|| copy(caller, block, (destination_device, source_device), queue))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_at_copy_rect(
    caller: usize,
    destination: *mut c_void,
    source: *const c_void,
    element_bytes: usize,
    rank: c_int,
    volume: *const usize,
    destination_offsets: *const usize,
    source_offsets: *const usize,
    destination_dimensions: *const usize,
    source_dimensions: *const usize,
    destination_device: c_int,
    source_device: c_int,
    queue: copresent_queue,
) -> copresent_status {
    let to = (
        destination as usize,
        destination_offsets,
        destination_dimensions,
    );
    let from = (source as usize, source_offsets, source_dimensions);
    guard(|| {
        // SAFETY: the header asks for lists of `rank` numbers.
        let block = unsafe { read_rect(element_bytes, rank, volume, to, from) }?;
        copy(caller, block, (destination_device, source_device), queue)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_at_update_rect(
    caller: usize,
    host: *mut c_void,
    element_bytes: usize,
    rank: c_int,
    volume: *const usize,
    offsets: *const usize,
    dimensions: *const usize,
    flags: u32,
    queue: copresent_queue,
) -> copresent_status {
    let side = (host as usize, offsets, dimensions);
    guard(|| {
        // SAFETY: the header asks for lists of `rank` numbers.
        let block = unsafe { read_rect(element_bytes, rank, volume, side, side) }?;
        super::mapping::update(
            caller,
            block.map(|block| (block.source, block.shape)),
            flags,
            queue,
        )
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn copresent_prefetch(
    pointer: *const c_void,
    bytes: usize,
    device: c_int,
    queue: copresent_queue,
) -> copresent_status {
    guard(|| {
        let (target, queue) = (side(device)?, optional_queue(queue)?);
        let Some(range) = Range::unless_empty(pointer as usize, bytes)? else {
            return Ok(());
        };
        allocation::check_bounds(range)?;
        let env = target
            .or(queue.map(|queue| queue.env))
            .map_or_else(mapping::current::current, Ok)?;
        env.device.backend.prefetch(
            range,
            target.is_none(),
            queue.map_or(When::Now, |queue| When::Queued(queue.stream)),
        )
    })
}
