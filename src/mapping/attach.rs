//! Points the device copies of pointers at the device copies of their targets.

use std::num::{NonZeroU64, NonZeroUsize};
use std::sync::Arc;

use copresent_table::{Attachment, Count, Effect, POINTER_BYTES, Range};
use smallvec::SmallVec;

use super::entry_data::Claim;
use super::footprint::on_device;
use super::ordering::POINTERS;
use super::turn::Side;
use super::{Entry, MapList, PointerClause, PointerFlags, Requester, Turn, allocation, tool};
use crate::device::Direction;
use crate::sys::error::{Error, Result, error};
use crate::sys::host;

/// What the device should hold in place of a pointer, or of its whole descriptor.
struct Patch {
    range: Range,
    bytes: SmallVec<[u8; 128]>,
    /// The attachment, but for its count.
    attachment: Attachment,
}

impl Requester {
    /// The entry that holds the link's pointer.
    pub(super) fn holder(&self, link: &PointerClause) -> Result<Option<Arc<Entry>>> {
        match self.env.settled_around(link.slot) {
            // Its pointer stays the host's, which another image's copy must be given anew.
            Some(entry) if entry.is_host_variable() => self.lease_home(&entry).map(|_| None),
            Some(entry) => Ok(Some(entry)),
            _ if link.flags.contains(PointerFlags::NEEDS_POINTER) => {
                Err(self.unattachable("the pointer", link.slot.start()))
            }
            _ => Ok(None),
        }
    }

    fn unattachable(&self, what: &str, address: usize) -> Error {
        error!(
            Absent,
            "{what} at {address:#x} is not present on device {}\n  asked for by {}\n  \
             try: map the struct and the pointer's target before attaching, and detach before \
             unmapping them",
            self.env.number(),
            self.origin
        )
    }

    /// Whether the list's pointers are all in no entry.
    #[inline]
    pub(super) fn attaches_nothing(&self, list: &MapList) -> bool {
        (list.links.iter()).all(|link| self.env.table.is_vacant(link.extent()))
    }

    /// The link's target, and an address in it.
    fn target(&self, link: &PointerClause, holder: &Entry) -> Result<Option<(Arc<Entry>, usize)>> {
        let at = |anchor| Some((self.env.entry_at(anchor)?, anchor));
        let found = at(link.anchor);
        if found.is_some() || !link.flags.contains(PointerFlags::NEEDS_TARGET) {
            return Ok(found);
        }
        // A bare `attach` names the start of an array, of which only a later section may be mapped.
        let attachment = holder.state().attachments.get(link.slot.start());
        let section = attachment.and_then(|attachment| at(attachment.target?.get()));
        (section.map(Some)).ok_or_else(|| self.unattachable("the pointer's target", link.anchor))
    }

    fn patch(
        &self,
        link: &PointerClause,
        holder: &Entry,
        (target, anchor): (&Entry, usize),
        host_value: usize,
    ) -> Patch {
        let descriptor = link
            .descriptor
            .filter(|&descriptor| holder.host.contains(descriptor));
        let range = descriptor.unwrap_or(link.slot);
        let mut bytes = host::with_bytes(range, SmallVec::from_slice);
        bytes[link.slot.start() - range.start()..][..POINTER_BYTES]
            .copy_from_slice(&target.device_address(host_value).to_ne_bytes());
        let attachment = Attachment {
            count: 0,
            restores: link.is_counted() && self.rules().restores_pointers,
            target: NonZeroUsize::new(anchor),
            host_value,
            written: Some(NonZeroU64::MIN | xxhash_rust::xxh3::xxh3_64(&bytes)),
        };
        Patch {
            range,
            bytes,
            attachment,
        }
    }
}

impl Patch {
    /// The attachment after one more attach.
    fn on_top_of(&self, former: Attachment, link: &PointerClause) -> Attachment {
        Attachment {
            count: former.count.saturating_add(link.is_counted().into()),
            restores: former.restores || self.attachment.restores,
            ..self.attachment
        }
    }
}

impl Turn<'_> {
    #[inline]
    pub(super) fn attach_all(&mut self, list: &MapList) -> Result<()> {
        for (done, link) in list.links.iter().enumerate() {
            (self.attach(link)).inspect_err(|_| self.undo_attaches(&list.links[..done]))?;
        }
        Ok(())
    }

    fn attach(&mut self, link: &PointerClause) -> Result<()> {
        // A round that settles nothing has lost the holder or the target to another thread.
        while let Some(holder) = self.holder(link)? {
            let value @ 1.. = host::read_pointer(link.slot.start()) else {
                break;
            };
            let Some((target, anchor)) = self.target(link, &holder)? else {
                // A device address is of use to the kernel as it is.
                let is_null = link.flags.contains(PointerFlags::NULL_IF_ABSENT)
                    && !allocation::is_ours(value)
                    && self.env.table.on_device(Range::byte(value)?).is_none();
                if is_null && !self.attach_null(link, &holder, value)? {
                    continue;
                }
                break;
            };
            let patch = self.patch(link, &holder, (&target, anchor), value);
            if self.attach_again(link, &holder, &target, &patch)?
                || self.attach_anew(link, &holder, &target, &patch)?
            {
                (self.lease_home(&target)).inspect_err(|_| _ = self.lower_attach_count(link))?;
                break;
            }
        }
        Ok(())
    }

    /// A counted pointer is attached meanwhile, so that no copy takes the null to the host. False if
    /// the holder has gone.
    #[cold]
    fn attach_null(
        &mut self,
        link: &PointerClause,
        holder: &Arc<Entry>,
        value: usize,
    ) -> Result<bool> {
        let (slot, awaited) = (link.slot.start(), self.awaited() | POINTERS);
        let Some(claim) = self.claim_for_pointer(holder, link.slot, awaited)? else {
            return Ok(false);
        };
        let mut attachment = claim.state().attachments.get(slot).unwrap_or_default();
        if attachment.target.is_none() {
            self.write_pointer(&claim, link.slot, &[0; POINTER_BYTES], awaited)?;
            attachment = Attachment {
                count: 0,
                restores: true,
                target: NonZeroUsize::new(value),
                host_value: value,
                written: None,
            };
        }
        if link.is_counted() {
            attachment.count = attachment.count.saturating_add(1);
            claim.set_attachment(slot, attachment);
        }
        Ok(true)
    }

    /// Counts a pointer whose device copy is right already. That needs no claim.
    fn attach_again(
        &self,
        link: &PointerClause,
        holder: &Arc<Entry>,
        target: &Entry,
        patch: &Patch,
    ) -> Result<bool> {
        let slot = link.slot.start();
        if !holder.may_hold_pointers() || !target.state().attachments.has_referrer(slot) {
            return Ok(false);
        }
        let Some(mut state) = holder.settled() else {
            return Ok(false);
        };
        let is_right = |former: &Attachment| former.written == patch.attachment.written;
        let Some(former) = state.attachments.get(slot).filter(is_right) else {
            return Ok(false);
        };
        state.attachments.set(slot, patch.on_top_of(former, link));
        drop(state);
        // The write that made it right may still be queued.
        let place = (holder, on_device(holder, link.slot));
        (self.order_pointer(POINTERS, place, Effect::Read))
            .inspect_err(|_| _ = self.lower_attach_count(link))?;
        Ok(true)
    }

    fn attach_anew(
        &mut self,
        link: &PointerClause,
        holder: &Arc<Entry>,
        target: &Entry,
        patch: &Patch,
    ) -> Result<bool> {
        let (env, slot, awaited) = (self.env, link.slot.start(), self.awaited() | POINTERS);
        let Some(claim) = self.claim_for_pointer(holder, patch.range, awaited)? else {
            return Ok(false);
        };
        let mut state = target.state();
        // A removal makes the target invisible, and then tells its referrers.
        if !target.is_visible() {
            return Ok(false);
        }
        let was_referrer = state.attachments.has_referrer(slot);
        state.attachments.add_referrer(slot);
        drop(state);

        let former = claim.state().attachments.get(slot).unwrap_or_default();
        let written = match former.written == patch.attachment.written {
            true => self.order_pointer(
                POINTERS,
                (holder, on_device(holder, link.slot)),
                Effect::Read,
            ),
            false => self.write_pointer(&claim, patch.range, &patch.bytes, awaited),
        };
        if written.is_err() && !was_referrer {
            target.state().attachments.remove_referrer(slot);
        }
        written?;

        if (former.target).is_some_and(|anchor| !target.host.holds(anchor.get())) {
            env.unlink(
                slot,
                former,
                &env.kernels_reaching(holder, on_device(holder, link.slot)),
            );
        }
        // Attaches to an earlier target will have no detach.
        let abandoned = if was_referrer { 0 } else { former.count };
        let count = former.count - abandoned;
        claim.set_attachment(slot, patch.on_top_of(Attachment { count, ..former }, link));
        if abandoned != 0 {
            let counts = &mut claim.state().counts;
            let carried = counts.get(Count::Carrier);
            counts.set(
                Count::Carrier,
                carried.saturating_sub(abandoned).max(carried.min(1)),
            );
        }
        Ok(true)
    }

    /// Claims a pointer's entry. A host wait comes first, so that it holds up nobody else.
    pub(super) fn claim_for_pointer(
        &self,
        holder: &Arc<Entry>,
        pointer: Range,
        queuers: u32,
    ) -> Result<Option<Claim>> {
        if self.stream.is_none() {
            self.order_pointer(queuers, (holder, on_device(holder, pointer)), Effect::Write)?;
        }
        Ok(self.env.table.claim(holder))
    }

    /// Writes the device copy of a pointer, after the work of `queuers`.
    pub(super) fn write_pointer(
        &mut self,
        holder: &Claim,
        pointer: Range,
        bytes: &[u8],
        queuers: u32,
    ) -> Result<()> {
        let place = on_device(holder, pointer);
        self.order_pointer(queuers, (holder, place), Effect::Write)?;
        let lease = self.env.lease_current(holder);
        let address = (lease.as_ref()).map_or(place.start(), |it| it.address(pointer.start()));
        if !self.upload_later(holder, address, bytes)? {
            (self.env.device.backend).write(address, bytes, self.when())?;
        }
        tool::copied(self, holder, pointer, Direction::ToDevice);
        self.note(Side::Device, place, Effect::Write);
        self.note(Side::Pointer, place, Effect::Write);
        self.record()
    }
}
