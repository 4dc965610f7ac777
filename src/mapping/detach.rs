//! Gives the device copies of pointers the host's values back.
//!
//! A construct lowers its attach counts while it still has its references to the targets. Otherwise
//! it could lower the count of another thread's attach to the next entry at that address.

use copresent_table::{Attachment, Effect, Marks, POINTER_BYTES, Range};
use smallvec::SmallVec;

use super::entry_data::Claim;
use super::footprint::on_device;
use super::ordering::{ANYBODY, POINTERS};
use super::removal::Orphans;
use super::turn::Side;
use super::{DeviceTable, MapList, PointerClause, PointerFlags, Requester, Turn};
use crate::device::Work;
use crate::sys::error::{Result, fail};
use crate::sys::host;

/// A pointer whose attach count was lowered.
#[derive(Clone, Copy)]
pub(super) struct Detached {
    slot: usize,
    by: u32,
    was_last: bool,
}

impl DeviceTable {
    /// Tells a pointer's former target, which `kernels` may still be using.
    pub(super) fn unlink(&self, slot: usize, attachment: Attachment, kernels: &Marks<Work>) {
        // A target that is claimed for its removal is still visible.
        if let Some(target) = attachment
            .target
            .and_then(|anchor| self.visible_at(anchor.get()))
        {
            self.hand_down(kernels, target.device);
            target.state().attachments.remove_referrer(slot);
        }
    }

    /// Applies `change` to the pointer's attachment, if it has one.
    fn with_attachment<R>(&self, slot: usize, change: impl Fn(&mut Attachment) -> R) -> Option<R> {
        loop {
            let holder = self.table.containing(Range::byte(slot).ok()?)?;
            if let Some(mut state) = holder.settled() {
                let mut attachment = state.attachments.get(slot)?;
                let result = change(&mut attachment);
                state.attachments.set(slot, attachment);
                return Some(result);
            }
        }
    }

    /// Whether the attachment's target has gone, and no attach has given it another since.
    fn is_orphan(&self, slot: usize, attachment: Attachment, removed: Range) -> bool {
        attachment.target.is_some_and(|anchor| {
            let successor = self.visible_at(anchor.get());
            removed.holds(anchor.get())
                && !successor.is_some_and(|target| target.state().attachments.has_referrer(slot))
        })
    }
}

impl Requester {
    pub(super) fn check_detachable(&self, list: &MapList) -> Result<()> {
        let may_fail = |link: &&PointerClause| {
            self.rules().strict || link.flags.contains(PointerFlags::NEEDS_POINTER)
        };
        for link in list.links.iter().filter(may_fail) {
            let (slot, holder) = (link.slot.start(), self.holder(link)?);
            if self.rules().strict
                && holder.is_none_or(|holder| holder.state().attachments.get(slot).is_none())
                && host::read_pointer(slot) != 0
            {
                fail!(Absent, "the pointer at {slot:#x} is not attached");
            }
        }
        Ok(())
    }

    pub(super) fn lower_attach_count(&self, link: &PointerClause) -> Option<Detached> {
        let slot = link.slot.start();
        let lower = |attachment: &mut Attachment| {
            let by = match link.flags.contains(PointerFlags::FINALIZE) {
                true => attachment.count,
                false => attachment.count.min(1),
            };
            attachment.count -= by;
            let was_last = self.is_due(*attachment);
            Detached { slot, by, was_last }
        };
        link.is_counted()
            .then(|| self.env.with_attachment(slot, lower))?
    }

    /// Whether a detach must restore the pointer.
    fn is_due(&self, attachment: Attachment) -> bool {
        attachment.count == 0 && (attachment.restores || self.rules().restores_pointers)
    }

    #[cold]
    pub(super) fn raise_attach_counts(&self, detached: &[Detached]) {
        for &Detached { slot, by, .. } in detached {
            self.env
                .with_attachment(slot, |attachment| attachment.count += by);
        }
    }
}

impl Turn<'_> {
    /// Records the turn's work first, since from here on other threads may undo what it relies on.
    #[inline]
    pub(super) fn lower_attach_counts(
        &mut self,
        links: &[PointerClause],
    ) -> Result<SmallVec<[Detached; 2]>> {
        let counted = || links.iter().filter(|link| link.is_counted());
        let is_queued = self.stream.is_some();
        for link in counted().filter(|_| is_queued) {
            if let Some(holder) = self.env.visible(link.slot) {
                self.note(Side::Pointer, on_device(&holder, link.slot), Effect::Read);
            }
        }
        self.record()?;
        Ok(counted()
            .filter_map(|link| self.lower_attach_count(link))
            .collect())
    }

    #[cold]
    pub(super) fn undo_attaches(&mut self, links: &[PointerClause]) {
        let detached: Vec<_> = (links
            .iter()
            .filter_map(|link| self.lower_attach_count(link)))
        .collect();
        // The first failure is the one to report.
        drop(self.restore_detached(&detached));
    }

    #[inline]
    pub(super) fn restore_detached(&mut self, detached: &[Detached]) -> Result<()> {
        let by = self.requester();
        for (done, &Detached { slot, was_last, .. }) in detached.iter().enumerate() {
            let value = |attachment| by.is_due(attachment).then(|| host::read_pointer(slot));
            let restored = was_last.then(|| self.restore(slot, by.awaited() | POINTERS, value));
            let holder = (restored.transpose())
                .inspect_err(|_| by.raise_attach_counts(&detached[done..]))?;
            if let Some(holder) = holder.flatten() {
                holder.state().attachments.remove(slot);
            }
        }
        Ok(())
    }

    /// Not every compiler says so when it unmaps a pointer's target. The pointer must not keep the
    /// address of freed memory, and a carrier with nothing left to carry goes.
    #[inline]
    pub(super) fn forget_targets(&mut self, mut orphans: Orphans) -> Result<()> {
        while let Some((slot, removed)) = orphans.pop() {
            orphans.extend(self.forget_target(slot, removed)?);
        }
        Ok(())
    }

    fn forget_target(&mut self, slot: usize, removed: Range) -> Result<Orphans> {
        let env = self.env;
        let abandoned = loop {
            let Some(holder) = env.table.containing(Range::byte(slot)?) else {
                return Ok(Orphans::new());
            };
            let Some(claim) = env.table.claim(&holder) else {
                continue;
            };
            let attachment = claim.state().attachments.get(slot);
            let Some(orphan) = attachment.filter(|&found| env.is_orphan(slot, found, removed))
            else {
                return Ok(Orphans::new());
            };
            claim
                .state()
                .attachments
                .set(slot, Attachment { count: 0, ..orphan });
            break orphan.count;
        };
        let orphans = self.lower_carrier(slot, abandoned)?;

        // The host's struct may have been freed, so it is not read. The program has not asked for
        // this write, so it follows the program's own queues too.
        let value = |orphan: Attachment| {
            env.is_orphan(slot, orphan, removed)
                .then_some(orphan.host_value)
        };
        if let Some(holder) = self.restore(slot, ANYBODY, value)? {
            // The record stays for the detach that the program may yet ask for.
            holder.state().attachments.set(slot, Attachment::default());
        }
        Ok(orphans)
    }

    /// If `value` gives one, writes it to the pointer's device copy after the work of `queuers`, and
    /// returns the claim under which the attachment must be cleared.
    fn restore(
        &mut self,
        slot: usize,
        queuers: u32,
        value: impl Fn(Attachment) -> Option<usize>,
    ) -> Result<Option<Claim>> {
        let (env, pointer) = (self.env, Range::new(slot, POINTER_BYTES)?);
        while let Some(holder) = env.table.containing(pointer) {
            let Some(claim) = self.claim_for_pointer(&holder, pointer, queuers)? else {
                continue;
            };
            let attachment = claim.state().attachments.get(slot);
            let Some((attachment, value)) =
                attachment.and_then(|found| Some((found, value(found)?)))
            else {
                break;
            };
            self.write_pointer(&claim, pointer, &value.to_ne_bytes(), queuers)?;
            let kernels = env.kernels_reaching(&holder, on_device(&holder, pointer));
            env.unlink(slot, attachment, &kernels);
            return Ok(Some(claim));
        }
        Ok(None)
    }
}
