//! Turns failures and panics into statuses, and keeps the thread's last one.

use std::cell::RefCell;
use std::ffi::c_char;

use super::arguments::write_text;
use super::{COPRESENT_OK, copresent_status};
use crate::mapping::tool;
use crate::runtime::callback::refuse_in_callback;
use crate::sys::error::{Error, Message, Result, Status};
use crate::sys::guard::catching_panics;
use copresent_table::Range;

const TEXT_CAPACITY: usize = 8192;

/// Has no destructor, so that it still works in exit handlers.
struct LastError {
    not_present: Option<Range>,
    text_len: usize,
    text: [u8; TEXT_CAPACITY],
}

thread_local! {
    static LAST_ERROR: RefCell<LastError> = const {
        RefCell::new(LastError { not_present: None, text_len: 0, text: [0; TEXT_CAPACITY] })
    };
}

/// For a call that asks a question, where no answer is a fault of the program.
#[inline(always)]
pub(super) fn guard_query(body: impl FnOnce() -> Result<()>) -> copresent_status {
    catching_panics(body).map_or_else(keep, |()| COPRESENT_OK)
}

pub(super) fn guard(body: impl FnOnce() -> Result<()>) -> copresent_status {
    guard_query(|| body().inspect_err(tool::refused))
}

/// For a call that may wait for an entry, and does not begin with `operation`.
pub(super) fn guard_outside_callbacks(body: impl FnOnce() -> Result<()>) -> copresent_status {
    guard(|| refuse_in_callback().and_then(|()| body()))
}

#[inline(never)]
fn keep(error: Error) -> copresent_status {
    LAST_ERROR.with_borrow_mut(|last| match error.message {
        Message::NotPresent(range) => last.not_present = Some(range),
        Message::Text(text) => {
            last.not_present = None;
            last.text_len = text.len().min(TEXT_CAPACITY);
            last.text[..last.text_len].copy_from_slice(&text.as_bytes()[..last.text_len]);
        }
    });
    error.status as copresent_status
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_last_error(buffer: *mut c_char, size: usize) -> usize {
    LAST_ERROR.with_borrow(|last| {
        let miss = last
            .not_present
            .map(|range| Error::not_present(range).to_string());
        let text = miss
            .as_ref()
            .map_or(&last.text[..last.text_len], String::as_bytes);
        // SAFETY: the header asks for a buffer of that size, or null.
        unsafe { write_text(text, buffer, size) }
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn copresent_status_name(status: copresent_status) -> *const c_char {
    Status::from_number(status)
        .map_or("unknown\0", Status::c_name)
        .as_ptr()
        .cast()
}

#[test]
fn a_panic_becomes_a_status_and_a_message() {
    assert_eq!(
        guard(|| panic!("out of {}", "luck")),
        super::COPRESENT_INTERNAL
    );
    let kept = LAST_ERROR.with_borrow(|last| last.text[..last.text_len].to_vec());
    assert_eq!(kept, b"copresent has a bug: out of luck");
}
