//! The device addresses that a front end puts in a kernel's arguments.

use std::sync::Arc;

use copresent_table::Range;

use super::privates::{Privates, Upload};
use crate::mapping::globals::{Leases, Places};
use crate::mapping::{Entry, Mapped, Requester};
use crate::sys::error::Result;

pub struct Translation<'a> {
    by: &'a Requester,
    mapped: &'a Mapped,
    leases: &'a Leases,
    pub privates: Privates,
    upload: Option<Upload>,
    looked_further: bool,
}

/// What a translation has depended on, besides the kernel's own entries.
pub(super) struct Reads {
    pub copied: Vec<Range>,
    pub upload: Option<Upload>,
    pub places: Places,
    /// Whether it has looked at other parts of the table, which may change unnoticed.
    pub looked_further: bool,
}

impl<'a> Translation<'a> {
    pub(super) fn new(
        by: &'a Requester,
        mapped: &'a Mapped,
        leases: &'a Leases,
        earlier_upload: Option<Upload>,
    ) -> Self {
        Self {
            by,
            mapped,
            leases,
            privates: Privates::default(),
            upload: earlier_upload,
            looked_further: false,
        }
    }

    /// The device address of `address`, by the clause's entry if it has one.
    #[inline]
    pub fn by_clause(&self, clause: usize, address: usize) -> Option<usize> {
        Some(self.leases.address(self.mapped.entry(clause)?, address))
    }

    /// The same by the entry that holds `anchor`, for a pointer whose value may lie outside it.
    pub fn by_anchor(&mut self, anchor: usize, address: usize) -> Option<usize> {
        self.resolve(anchor, address, |by| by.env.visible_at(anchor))
    }

    /// The same, or else by a section of the array that starts at `anchor`.
    pub fn by_array(&mut self, anchor: usize, address: usize) -> Option<usize> {
        self.resolve(anchor, address, |by| by.env.entry_for_pointer(anchor))
    }

    fn resolve(
        &mut self,
        anchor: usize,
        address: usize,
        find: impl FnOnce(&Requester) -> Option<Arc<Entry>>,
    ) -> Option<usize> {
        if let Some(entry) = self.mapped.entries().find(|entry| entry.host.holds(anchor)) {
            return Some(self.leases.address(entry, address));
        }
        self.looked_further |= anchor != 0;
        Some(self.leases.address(&*find(self.by)?, address))
    }

    /// The device copy of a pointer or descriptor, if it has one that can be attached.
    pub fn of_slot(&mut self, slot: usize) -> Option<usize> {
        let entry = self.by.env.visible_at(slot)?;
        self.looked_further = true;
        (!entry.is_host_variable()).then(|| self.leases.address(&entry, slot))
    }

    /// Puts the private copies in device memory, and returns their address.
    pub fn upload(&mut self) -> Result<usize> {
        self.upload = self.privates.upload(self.by, self.upload.take())?;
        Ok(self
            .upload
            .as_ref()
            .map_or(0, |upload| upload.memory().start()))
    }

    pub(super) fn finish(self) -> Reads {
        Reads {
            copied: self.privates.copied(),
            upload: self.upload,
            places: self.leases.places(),
            looked_further: self.looked_further || self.privates.are_written,
        }
    }
}
