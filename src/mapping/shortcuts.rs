//! Which copies may take the GPU's fast paths: packed, put off, queued without waiting, or pinned.

use std::sync::Arc;

use copresent_table::{Owner, Range};
use smallvec::SmallVec;

use super::entry_data::Extras;
use super::{Action, DeviceTable, Entry, MapList, Mapped, Requester, tool};
use crate::device::{self, Direction, Gpu, Piece};
use crate::runtime;
use crate::sys::error::Result;
use crate::sys::host;

/// What the driver spends on any copy of ordinary memory, and on any pin, as bytes to copy.
const COST_OF_COPY: usize = 256 << 10;
const COST_OF_PIN: usize = 2 << 20;

impl Requester {
    /// Only for memory that is all ours, and while no tool compares the two sides.
    #[inline]
    fn gpu_for(&self, entry: &Entry) -> Option<&'static Gpu> {
        let gpu = self.env.device.fast_paths()?;
        (entry.owner == Owner::Table && self.rules().takes_shortcuts && !tool::follows_contents())
            .then_some(gpu)
    }

    /// False if the caller must write the bytes to the device.
    #[inline]
    pub(super) fn upload_later(&self, entry: &Entry, device: usize, bytes: &[u8]) -> Result<bool> {
        use Action::{Attach, Detach, Enter, Exit};
        match self.gpu_for(entry) {
            Some(gpu)
                if self.stream.is_none()
                    && matches!(self.origin.action, Enter | Exit | Attach | Detach)
                    && !runtime::any_registered()
                    && entry.state().payload.lent == 0 =>
            {
                gpu.upload_later(device, bytes, self.when())
            }
            _ => Ok(false),
        }
    }

    /// False if the caller must make the copy.
    #[inline]
    pub(super) fn copy_quickly(&self, entry: &Entry, host: Range, way: Direction) -> Result<bool> {
        let Some(gpu) = self.gpu_for(entry) else {
            return Ok(false);
        };
        if self.origin.action == Action::Update && has_earned_pin(entry, host.len()) {
            gpu.try_to_pin(entry.host);
        }
        let device = entry.device_address(host.start());
        match (self.stream, way) {
            (Some(stream), _) => gpu
                .queue_copy(Piece { host, device }, way, stream)
                .map(|()| true),
            (None, Direction::ToDevice) => {
                host::with_bytes(host, |bytes| self.upload_later(entry, device, bytes))
            }
            (None, _) => Ok(false),
        }
    }

    /// Makes the copies of a synchronous update as one, or returns false. The caller has their
    /// guards, and has ordered them.
    #[inline]
    pub(super) fn update_together(&self, found: &[(Arc<Entry>, Range, Direction)]) -> Result<bool> {
        let ([(first, _, direction), _, ..], None) = (found, self.stream) else {
            return Ok(false);
        };
        let Some(gpu) = self.gpu_for(first) else {
            return Ok(false);
        };
        let piece = |(entry, host, way): &(Arc<Entry>, Range, Direction)| {
            let (host, device) = (*host, entry.device_address(host.start()));
            (way == direction && entry.owner == Owner::Table && !entry.may_hold_pointers())
                .then_some(Piece { host, device })
        };
        let pieces: Option<SmallVec<[_; 16]>> = found.iter().map(piece).collect();
        let Some(pieces) = pieces.filter(|pieces| gpu.can_pack(pieces)) else {
            return Ok(false);
        };
        for (entry, range, _) in found {
            self.check_host_memory(*range, Some(entry))?;
        }
        // The one transfer's time goes to its first array.
        let mut spans = (found.iter())
            .map(|(entry, range, way)| self.account(Some((entry, *range)), *way, range.len()));
        let span = spans.next();
        gpu.copy_together(&pieces, *direction, self.when())?;
        drop(span);
        spans.for_each(drop);
        Ok(true)
    }

    /// Before a launch: what has been put off must be on the device, and the scalars on the host.
    #[inline]
    pub fn catch_up_for(&self, list: &MapList, mapped: &Mapped) -> Result<()> {
        let Some(gpu) = self.env.device.fast_paths() else {
            return Ok(());
        };
        let absent = (list.clauses.iter().zip(&mapped.counted)).filter(|(_, it)| it.is_none());
        absent.for_each(|(clause, _)| device::before_host_access(clause.range));
        gpu.send_uploads()
    }
}

/// Counts a copy. Pinning costs about as much as copying the whole array twice.
fn has_earned_pin(entry: &Entry, bytes: usize) -> bool {
    let mut state = entry.state();
    let moved = &mut state.payload.extras_mut().moved;
    let has_earned = *moved >= 2 * entry.host.len().max(COST_OF_PIN);
    *moved = bytes.max(COST_OF_COPY) + if has_earned { 0 } else { *moved };
    has_earned
}

impl DeviceTable {
    /// When an entry has left the table.
    #[inline]
    pub(super) fn end_pin(&self, host: Range, extras: &Extras) {
        if extras.moved != 0 && device::has_pin(host) {
            self.drain(host);
            device::before_host_memory_goes(host);
        }
    }
}
