//! Checks and conversions that many calls share.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::NonNull;

use super::{COPRESENT_SYNC, copresent_queue};
use crate::exec::queue::Queue;
use crate::mapping::{Action, FrontEnd, Origin};
use crate::mapping::{DeviceTable, Requester, current};
use crate::sys::error::{Result, error, fail};

/// A place for a result, checked before any work is done.
pub struct Output<T>(NonNull<T>);

impl<T> Output<T> {
    /// # Safety
    /// `place` must be null or valid for a write until `set`.
    #[inline]
    pub unsafe fn new(place: *mut T) -> Result<Self> {
        NonNull::new(place)
            .map(Self)
            .ok_or_else(|| error!(Invalid, "the pointer for the result is null"))
    }

    #[inline]
    pub fn set(self, value: T) -> Result<()> {
        // SAFETY: see `new`.
        unsafe { self.0.write(value) };
        Ok(())
    }
}

/// Stores what `produce` gives.
///
/// # Safety
/// `place` must be null or valid for a write.
#[inline]
pub unsafe fn answer<T>(place: *mut T, produce: impl FnOnce() -> Result<T>) -> Result<()> {
    // SAFETY: the caller vouches for the place.
    unsafe { Output::new(place) }?.set(produce()?)
}

/// The same for an address.
///
/// # Safety
/// As for `answer`.
#[inline]
pub unsafe fn answer_address(
    place: *mut *mut c_void,
    produce: impl FnOnce() -> Result<usize>,
) -> Result<()> {
    // SAFETY: a pointer has the layout of a `usize`.
    unsafe { answer(place.cast::<usize>(), produce) }
}

/// # Safety
/// `string` must be null or a C string.
#[inline]
pub unsafe fn text<'a>(string: *const c_char, what: &str) -> Result<&'a CStr> {
    if string.is_null() {
        fail!(Invalid, "{what} is null");
    }
    // SAFETY: the caller vouches for it.
    Ok(unsafe { CStr::from_ptr(string) })
}

/// Like `snprintf`.
///
/// # Safety
/// `buffer` must be null or have `size` bytes.
pub unsafe fn write_text(text: &[u8], buffer: *mut c_char, size: usize) -> usize {
    if !buffer.is_null() && size > 0 {
        let written = text.len().min(size - 1);
        // SAFETY: `written` is below `size`.
        unsafe {
            buffer.copy_from(text.as_ptr().cast(), written);
            buffer.add(written).write(0);
        }
    }
    text.len()
}

/// A struct's text field, cut to fit.
pub fn text_field<const N: usize>(text: &str) -> [c_char; N] {
    let mut field = [0; N];
    // SAFETY: the field has `N` bytes.
    unsafe { write_text(text.as_bytes(), field.as_mut_ptr(), N) };
    field
}

/// For a call that is not told its caller, and finds its device by its arguments.
pub fn origin(action: Action) -> Origin {
    Origin::new(FrontEnd::Api, action, 0)
}

/// A synchronous operation on the thread's device.
pub fn operation(action: Action, caller: usize) -> Result<Requester> {
    queued_operation(action, caller, None)
}

#[inline]
pub fn optional_queue(queue: copresent_queue) -> Result<Option<Queue>> {
    (queue != COPRESENT_SYNC)
        .then(|| Queue::get(queue))
        .transpose()
}

/// The same on a queue, which must be that device's.
pub fn queued_operation(action: Action, caller: usize, queue: Option<Queue>) -> Result<Requester> {
    operation_on(
        ("the current device is", current::current),
        action,
        caller,
        queue,
    )
}

/// The same on any device, which these words name.
#[inline]
pub fn operation_on(
    (whose, device): (&str, impl FnOnce() -> Result<&'static DeviceTable>),
    action: Action,
    caller: usize,
    queue: Option<Queue>,
) -> Result<Requester> {
    crate::runtime::callback::refuse_in_callback()?;
    crate::device::expect_independent_streams();
    let env = device()?;
    if let Some(queue) = queue.filter(|queue| !std::ptr::eq(queue.env, env)) {
        let numbers = [queue.env, env].map(DeviceTable::number);
        fail!(
            Invalid,
            "the queue is device {}'s, but {whose} {}",
            numbers[0],
            numbers[1]
        );
    }
    Ok(Requester {
        env,
        origin: Origin::new(FrontEnd::Api, action, caller),
        stream: queue.map(|queue| queue.stream),
    })
}
