//! Queues.

use std::ffi::{c_int, c_void};

use super::arguments::{answer, answer_address, queued_operation};
use super::guard::guard;
use super::{copresent_event, copresent_queue, copresent_status};
use crate::device::Stream;
use crate::exec::calls;
use crate::exec::queue::{self, Queue};
use crate::mapping::current;
use crate::mapping::tool;
use crate::mapping::{Action, FrontEnd};
use crate::runtime::ACC_ASYNC_SYNC;
use crate::runtime::callback::refuse_in_host_call;
use crate::sys::error::{error, fail};
use copresent_table::Range;

pub const COPRESENT_SYNC: copresent_queue = 0;

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_queue_create(queue: *mut copresent_queue) -> copresent_status {
    // SAFETY: the header asks for a place for the result.
    guard(|| unsafe {
        answer(queue, || {
            Ok(Queue::create(current::current()?)?.into_handle())
        })
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_queue_from_acc(
    acc_queue: c_int,
    queue: *mut copresent_queue,
) -> copresent_status {
    let find = || match Queue::of_openacc(acc_queue)? {
        Some(queue) => Ok(queue.into_handle()),
        None if acc_queue == ACC_ASYNC_SYNC => fail!(Invalid, "acc_async_sync is not a queue"),
        None => fail!(
            NoDevice,
            "OpenACC has no queues here: libgomp is not loaded, or is on the host"
        ),
    };
    // SAFETY: the header asks for a place for the result.
    guard(|| unsafe { answer(queue, find) })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_queue_from_interop(
    interop: *mut c_void,
    queue: *mut copresent_queue,
) -> copresent_status {
    // SAFETY: the header asks for a place for the result.
    guard(|| unsafe {
        answer(queue, || {
            Ok(Queue::of_interop(interop as usize)?.into_handle())
        })
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_queue_from_stream(
    stream: *mut c_void,
    queue: *mut copresent_queue,
) -> copresent_status {
    let borrow = || Ok(Queue::borrow(current::current()?, Stream(stream as usize))?.into_handle());
    // SAFETY: the header asks for a place for the result.
    guard(|| unsafe { answer(queue, borrow) })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_queue_stream(
    queue: copresent_queue,
    stream: *mut *mut c_void,
) -> copresent_status {
    // SAFETY: the header asks for a place for the result.
    guard(|| unsafe { answer_address(stream, || Ok(Queue::get(queue)?.stream.native())) })
}

#[unsafe(no_mangle)]
pub extern "C" fn copresent_queue_wait_event(
    queue: copresent_queue,
    event: copresent_event,
) -> copresent_status {
    guard(|| Queue::get(queue)?.wait_for(&queue::event(event)?))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_queue_call(
    queue: copresent_queue,
    work: Option<unsafe extern "C" fn(*mut c_void) -> c_int>,
    user: *mut c_void,
) -> copresent_status {
    guard(|| {
        let (queue, user) = (Queue::get(queue)?, user as usize);
        let work = work.ok_or_else(|| error!(Invalid, "the function to call is null"))?;
        queue.env.device.call(queue.stream, move || {
            // SAFETY: the header asks for a function that takes `user`, on any thread.
            match unsafe { work(user as *mut c_void) } {
                0 => Ok(()),
                code => fail!(DeviceError, "queued host work failed: it returned {code}"),
            }
        })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn copresent_queue_synchronize(queue: copresent_queue) -> copresent_status {
    guard(|| {
        let queue = Queue::get(queue)?;
        refuse_in_host_call()?;
        let _span = tool::host_wait(FrontEnd::Api);
        queue.env.device.synchronize(queue.stream)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn copresent_queue_destroy(queue: copresent_queue) -> copresent_status {
    guard(|| Queue::destroy(queue))
}

#[unsafe(no_mangle)]
pub extern "C" fn copresent_mark_pending(
    host: *const c_void,
    bytes: usize,
    queue: copresent_queue,
) -> copresent_status {
    guard(|| {
        let queue = Queue::get(queue)?;
        let Some(range) = Range::unless_empty(host as usize, bytes)? else {
            return Ok(());
        };
        calls::mark_pending(&queued_operation(Action::Lookup, 0, Some(queue))?, range)
    })
}
