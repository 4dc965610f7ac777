//! Registration of other vendors' runtimes.

use super::arguments::answer;
use super::guard::guard_outside_callbacks;
use super::structs::read_struct;
use super::{copresent_runtime, copresent_runtime_info, copresent_status};
use crate::mapping;
use crate::runtime::Registered;

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_register_runtime(
    info: *const copresent_runtime_info,
    runtime: *mut copresent_runtime,
) -> copresent_status {
    // SAFETY: the header says what the struct must hold, and asks for a place for the result.
    guard_outside_callbacks(|| unsafe {
        answer(runtime, || {
            mapping::register_runtime(Registered::new(&read_struct(info)?)?)
        })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn copresent_unregister_runtime(runtime: copresent_runtime) -> copresent_status {
    guard_outside_callbacks(|| mapping::unregister_runtime(runtime))
}
