//! The one panic guard.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::error::{Result, error};

#[inline(always)]
pub fn catching_panics<T>(body: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|panic| {
        let text = panic
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(panic.downcast_ref::<&str>().copied());
        Err(error!(
            Internal,
            "copresent has a bug: {}",
            text.unwrap_or("it panicked")
        ))
    })
}
