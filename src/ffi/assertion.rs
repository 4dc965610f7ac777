//! Calls with which a program checks itself.

use std::ffi::c_void;

use super::arguments::operation;
use super::copresent_status;
use super::guard::{guard, guard_outside_callbacks};
use crate::exec::calls;
use crate::mapping::{Action, tool};
use crate::sys::site::Site;
use crate::tools::check;
use crate::tools::no_transfers;
use copresent_table::Range;

#[unsafe(no_mangle)]
pub extern "C" fn copresent_at_assert_present(
    caller: usize,
    host: *const c_void,
    bytes: usize,
) -> copresent_status {
    guard(|| {
        let Some(range) = Range::unless_empty(host as usize, bytes)? else {
            return Ok(());
        };
        calls::assert_present(&operation(Action::Assert, caller)?, range)
            .inspect_err(tool::assertion_failed)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn copresent_assert_no_transfers_begin() -> copresent_status {
    guard(|| {
        no_transfers::begin();
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn copresent_at_assert_no_transfers_end(caller: usize) -> copresent_status {
    guard(|| no_transfers::end(Site::at(caller)).inspect_err(tool::assertion_failed))
}

#[unsafe(no_mangle)]
pub extern "C" fn copresent_verify() -> copresent_status {
    guard_outside_callbacks(check::verify)
}
