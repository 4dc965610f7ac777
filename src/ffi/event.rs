//! Events and their hooks.

use std::ffi::{c_int, c_void};
use std::time::Duration;

use super::arguments::answer;
use super::guard::guard;
use super::{COPRESENT_OK, copresent_event, copresent_queue, copresent_status};
use crate::exec::queue::{self, Queue};
use crate::mapping::FrontEnd;
use crate::mapping::tool;
use crate::runtime::callback::refuse_in_host_call;
use crate::sys::error::{error, fail};

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_event_record(
    queue: copresent_queue,
    event: *mut copresent_event,
) -> copresent_status {
    // SAFETY: the header asks for a place for the result.
    guard(|| unsafe { answer(event, || queue::record_event(Some(Queue::get(queue)?))) })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_event_record_queue(
    acc_queue: c_int,
    event: *mut copresent_event,
) -> copresent_status {
    // SAFETY: the header asks for a place for the result.
    guard(|| unsafe { answer(event, || queue::record_event(Queue::of_openacc(acc_queue)?)) })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_event_create(event: *mut copresent_event) -> copresent_status {
    // SAFETY: the header asks for a place for the result.
    guard(|| unsafe { answer(event, || Ok(queue::create_event())) })
}

#[unsafe(no_mangle)]
pub extern "C" fn copresent_event_signal(
    event: copresent_event,
    status: copresent_status,
) -> copresent_status {
    guard(|| queue::signal_event(event, status))
}

#[unsafe(no_mangle)]
pub extern "C" fn copresent_event_query(event: copresent_event) -> copresent_status {
    guard(|| {
        queue::event(event)?
            .outcome()
            .unwrap_or_else(|| fail!(Pending, "the event is still pending"))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn copresent_event_wait(
    event: copresent_event,
    timeout_ns: i64,
) -> copresent_status {
    guard(|| {
        let event = queue::event(event)?;
        refuse_in_host_call()?;
        let _span = tool::host_wait(FrontEnd::Api);
        let limit = u64::try_from(timeout_ns).map_or(Duration::MAX, Duration::from_nanos);
        event
            .wait_at_most(limit)
            .unwrap_or_else(|| fail!(Pending, "the event is still pending after {limit:?}"))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_event_on_complete(
    event: copresent_event,
    hook: Option<unsafe extern "C" fn(copresent_status, *mut c_void)>,
    user: *mut c_void,
) -> copresent_status {
    guard(|| {
        let (event, user) = (queue::event(event)?, user as usize);
        let hook = hook.ok_or_else(|| error!(Invalid, "the hook is null"))?;
        event.on_complete(move |outcome| {
            let _span = tool::hook("callback");
            let status = outcome.as_ref().map_or_else(
                |failure| failure.status as copresent_status,
                |()| COPRESENT_OK,
            );
            // SAFETY: the header asks for a function that takes `user`, on any thread.
            unsafe { hook(status, user as *mut c_void) };
        })
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_event_fulfill(
    event: copresent_event,
    fulfill: Option<unsafe extern "C" fn(usize)>,
    omp_event: usize,
) -> copresent_status {
    guard(|| {
        let event = queue::event(event)?;
        queue::fulfill_on(
            &event,
            fulfill.ok_or_else(|| error!(Invalid, "the fulfill routine is null"))?,
            omp_event,
        )
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn copresent_event_destroy(event: copresent_event) -> copresent_status {
    guard(|| queue::destroy_event(event))
}
