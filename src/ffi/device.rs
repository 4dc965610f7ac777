//! The library's life, and the choice of device.

use std::ffi::{c_char, c_int};

use copresent_setup::DeviceKind;

use super::arguments::{answer, operation, origin, text_field};
use super::copresent_status;
use super::guard::{guard, guard_outside_callbacks};
use super::structs::answer_struct;
use crate::exec::calls;
use crate::mapping::Action;
use crate::mapping::{self, current, device_table, device_tables};

pub const COPRESENT_DEVICE_CPU: i32 = 1;
pub const COPRESENT_DEVICE_CUDA: i32 = 2;
pub const COPRESENT_HOST: c_int = -1;

#[repr(C)]
pub struct copresent_device_info {
    pub struct_size: usize,
    pub number: i32,
    pub kind: i32,
    pub memory_bytes: usize,
    pub name: [c_char; 128],
}

#[unsafe(no_mangle)]
pub extern "C" fn copresent_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

#[unsafe(no_mangle)]
pub extern "C" fn copresent_init() -> copresent_status {
    guard(|| {
        let by = operation(Action::Lookup, 0)?;
        by.env.device.backend.with_context(&mut || ())?;
        by.prepare()?;
        let mut in_use = mapping::opened_tables()
            .iter()
            .filter(|env| !env.table.is_empty());
        in_use.try_for_each(|env| mapping::Requester { env, ..by }.prepare())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn copresent_shutdown() -> copresent_status {
    guard_outside_callbacks(|| calls::shutdown(origin(Action::Exit)))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_device_count(count: *mut c_int) -> copresent_status {
    // SAFETY: the header asks for a place for the result.
    guard(|| unsafe { answer(count, || Ok(device_tables()?.len() as c_int)) })
}

#[unsafe(no_mangle)]
pub extern "C" fn copresent_set_device(device: c_int) -> copresent_status {
    guard(|| current::choose(device_table(device)?))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_get_device(device: *mut c_int) -> copresent_status {
    // SAFETY: the header asks for a place for the result.
    guard(|| unsafe { answer(device, || Ok(current::current()?.number() as c_int)) })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_describe_device(
    device: c_int,
    info: *mut copresent_device_info,
) -> copresent_status {
    let describe = || {
        let found = device_table(device)?.device;
        Ok(copresent_device_info {
            struct_size: size_of::<copresent_device_info>(),
            number: device,
            kind: match found.kind {
                DeviceKind::Cpu => COPRESENT_DEVICE_CPU,
                DeviceKind::Cuda => COPRESENT_DEVICE_CUDA,
            },
            memory_bytes: found.description.memory_bytes,
            name: text_field(&found.description.name),
        })
    };
    // SAFETY: the header asks for a struct with its size set.
    guard(|| unsafe { answer_struct(info, describe) })
}
