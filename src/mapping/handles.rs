//! The handles by which a program can keep, and later release, an entry.

use std::sync::Arc;

use copresent_table::{Owner, Range};

use super::{DeviceTable, Entry, Removal, Turn, describe_entry};
use crate::sys::error::{Result, fail};
use crate::sys::handle::{Handles, Kind};

static MAPPINGS: Handles<(&'static DeviceTable, Arc<Entry>)> = Handles::new(Kind::Mapping);

pub(super) fn forget(handle: u64) {
    drop(MAPPINGS.remove(handle));
}

pub fn entry_of(handle: u64) -> Result<(&'static DeviceTable, Arc<Entry>)> {
    MAPPINGS.get(handle)
}

impl Turn<'_> {
    pub fn handle_of(&self, byte: Range) -> Result<u64> {
        loop {
            let entry = self.require(byte)?;
            if let Some(mut state) = entry.settled() {
                let handle = &mut state.payload.extras_mut().handle;
                return Ok(
                    *handle.get_or_insert_with(|| MAPPINGS.insert((self.env, entry.clone())))
                );
            }
        }
    }

    /// Returns the entry's device address, unless the memory went with it.
    pub fn release(&mut self, handle: u64, entry: &Arc<Entry>) -> Result<Option<usize>> {
        if entry.owner == Owner::Image {
            fail!(
                Invalid,
                "{}, is a declared global, which stays while its image does",
                describe_entry(entry)
            );
        }
        if !self.remove_on_request(entry, Removal::Final)? {
            return Err(Kind::Mapping.refuse(handle));
        }
        Ok((entry.owner != Owner::Table).then(|| entry.device.start()))
    }
}
