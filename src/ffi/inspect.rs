//! Looking at the table.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::fmt::Write;

use super::arguments::{operation, text_field, write_text};
use super::guard::guard;
use super::structs::answer_struct;
use super::{COPRESENT_OK, copresent_status};
use crate::mapping::Action;
use crate::mapping::tool;
use crate::mapping::{DeviceTable, Entry, current, describe_entry};
use crate::sys::error::{Result, error, fail};
use copresent_table::Range;
use copresent_table::{Count, Owner};

pub const COPRESENT_OWNER_TABLE: i32 = Owner::Table as i32;
pub const COPRESENT_OWNER_CALLER: i32 = Owner::Caller as i32;
pub const COPRESENT_OWNER_RUNTIME: i32 = Owner::Runtime as i32;
pub const COPRESENT_OWNER_IMAGE: i32 = Owner::Image as i32;

#[repr(C)]
pub struct copresent_entry_info {
    pub struct_size: usize,
    pub host: *mut c_void,
    pub device: *mut c_void,
    pub bytes: usize,
    pub structured_count: u64,
    pub dynamic_count: u64,
    pub share_count: u64,
    pub hold_count: u64,
    pub attach_count: u64,
    pub owner: i32,
    pub device_number: i32,
    pub name: [c_char; 64],
    pub origin: [c_char; 64],
}

#[repr(C)]
pub struct copresent_statistics {
    pub struct_size: usize,
    pub live_mappings: u64,
    pub bytes_to_device: u64,
    pub bytes_to_host: u64,
    pub bytes_in_use: u64,
    pub bytes_pooled: u64,
    pub driver_allocations: u64,
}

fn info_of(env: &DeviceTable, entry: &Entry) -> copresent_entry_info {
    let state = entry.state();
    let count = |count| state.counts.get(count).into();
    copresent_entry_info {
        struct_size: size_of::<copresent_entry_info>(),
        host: entry.host.start() as *mut c_void,
        device: entry.device.start() as *mut c_void,
        bytes: entry.host.len(),
        structured_count: state.counts.scoped().into(),
        dynamic_count: count(Count::Dynamic),
        share_count: count(Count::Share),
        hold_count: count(Count::Hold),
        attach_count: state
            .attachments
            .iter()
            .map(|(_, attachment)| u64::from(attachment.count))
            .sum(),
        owner: entry.owner as i32,
        device_number: env.number() as i32,
        name: text_field(state.payload.name().as_deref().unwrap_or_default()),
        origin: text_field(&entry.origin().construct()),
    }
}

/// The current device's table, and its entries at this moment.
fn snapshot() -> Result<(&'static DeviceTable, Vec<std::sync::Arc<Entry>>)> {
    let by = operation(Action::Lookup, 0)?;
    by.import_globals()?;
    let mut entries = by.env.table.entries();
    entries.retain(|entry| entry.is_visible());
    Ok((by.env, entries))
}

pub(super) fn set_name(host: usize, name: &str) -> Result<()> {
    let entry = operation(Action::Lookup, 0)?.require(Range::byte(host)?)?;
    entry.state().payload.extras_mut().name = (!name.is_empty()).then(|| name.into());
    tool::renamed(&entry);
    Ok(())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_set_name(
    host: *const c_void,
    name: *const c_char,
) -> copresent_status {
    guard(|| {
        if name.is_null() {
            fail!(Invalid, "the name is null");
        }
        // SAFETY: the header asks for a C string.
        set_name(
            host as usize,
            &unsafe { CStr::from_ptr(name) }.to_string_lossy(),
        )
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_describe(
    host: *const c_void,
    info: *mut copresent_entry_info,
) -> copresent_status {
    let describe = || {
        let by = operation(Action::Lookup, 0)?;
        Ok(info_of(by.env, &*by.require(Range::byte(host as usize)?)?))
    };
    // SAFETY: the header asks for a struct with its size set.
    guard(|| unsafe { answer_struct(info, describe) })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_for_each(
    visit: Option<unsafe extern "C" fn(*const copresent_entry_info, *mut c_void) -> c_int>,
    user: *mut c_void,
) -> copresent_status {
    guard(|| {
        let visit = visit.ok_or_else(|| error!(Invalid, "the visitor is null"))?;
        let (env, entries) = snapshot()?;
        let infos: Vec<_> = entries.iter().map(|entry| info_of(env, entry)).collect();
        // SAFETY: the header asks for a function that takes these two.
        _ = infos.iter().any(|info| unsafe { visit(info, user) } != 0);
        Ok(())
    })
}

fn dump() -> Result<String> {
    let (env, entries) = snapshot()?;
    let mut text = format!(
        "device {} ({}): {} entries\n",
        env.number(),
        env.device.description.name,
        entries.len()
    );
    for entry in entries {
        let info = info_of(env, &entry);
        _ = writeln!(
            text,
            "{} -> device {:#x}, owner {}, structured {}, dynamic {}, shares {}, holds {}, attached {}",
            describe_entry(&entry),
            entry.device.start(),
            entry.owner.key(),
            info.structured_count,
            info.dynamic_count,
            info.share_count,
            info.hold_count,
            info.attach_count
        );
    }
    Ok(text)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_dump(buffer: *mut c_char, size: usize) -> usize {
    let mut text = String::new();
    // SAFETY: the header asks for a buffer of that size, or null.
    unsafe {
        match guard(|| dump().map(|table| text = table)) {
            COPRESENT_OK => write_text(text.as_bytes(), buffer, size),
            _ => super::copresent_last_error(buffer, size),
        }
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_get_statistics(
    statistics: *mut copresent_statistics,
) -> copresent_status {
    let gather = || {
        let env = current::current()?;
        let ((bytes_to_device, bytes_to_host), usage) = (env.bytes_moved(), env.device.usage());
        Ok(copresent_statistics {
            struct_size: size_of::<copresent_statistics>(),
            live_mappings: env.table.len().saturating_sub(env.declared_globals()) as u64,
            bytes_to_device,
            bytes_to_host,
            bytes_in_use: usage.bytes_in_use,
            bytes_pooled: usage.bytes_pooled,
            driver_allocations: usage.driver_allocations,
        })
    };
    // SAFETY: the header asks for a struct with its size set.
    guard(|| unsafe { answer_struct(statistics, gather) })
}
