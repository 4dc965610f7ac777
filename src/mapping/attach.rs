//! Points the device copies of pointers at the device copies of their targets.

use std::sync::Arc;

use smallvec::SmallVec;

use super::exit::Orphans;
use super::{Entry, MapList, PointerClause, PointerFlags, Requester};
use crate::device::Direction;
use crate::mapping::tool;
use crate::sys::error::{Error, Result, error, fail};
use crate::sys::host;
use copresent_table::{Count, Found};
use copresent_table::{POINTER_BYTES, Range};

/// What the device should hold in place of the pointer, or of its whole descriptor.
fn patched(link: &PointerClause, device_value: usize) -> (Range, SmallVec<[u8; 128]>) {
    let range = link.extent();
    let mut bytes = host::with_bytes(range, SmallVec::from_slice);
    let offset = link.slot.start() - range.start();
    bytes[offset..][..POINTER_BYTES].copy_from_slice(&device_value.to_ne_bytes());
    (range, bytes)
}

impl Requester {
    /// The entry that holds the link's pointer.
    fn holder(&self, link: &PointerClause) -> Result<Option<Arc<Entry>>> {
        match self.env.find_settled(link.slot) {
            Found::Inside(entry) => Ok(Some(entry).filter(|entry| !entry.is_host_variable())),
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
             try: map the struct and the pointer's target before attaching, and detach before unmapping them",
            self.env.number(),
            self.origin
        )
    }

    /// Whether the list's pointers are all in no entry, and would not be counted if they were.
    #[inline]
    pub(super) fn attaches_nothing(&self, list: &MapList) -> bool {
        list.links
            .iter()
            .all(|link| !link.is_counted() && self.env.table.is_vacant(link.extent()))
    }

    /// Finds every pointer and target before it changes any.
    #[inline]
    pub(super) fn attach_all(&self, list: &MapList) -> Result<()> {
        if list.links.is_empty() {
            return Ok(());
        }
        let mut found: SmallVec<[_; 4]> = SmallVec::new();
        for link in &list.links {
            let Some(holder) = self.holder(link)? else {
                continue;
            };
            let value = host::read_pointer(link.slot.start());
            let link = self.with_known_anchor(link, &holder);
            match self.env.entry_at(link.anchor).filter(|_| value != 0) {
                Some(target) => found.push((link, holder, target, value)),
                None if value != 0 && link.flags.contains(PointerFlags::NEEDS_TARGET) => {
                    return Err(self.unattachable("the pointer's target", link.anchor));
                }
                None => {}
            }
        }
        found
            .into_iter()
            .try_for_each(|(link, holder, target, value)| {
                self.attach(&link, &holder, &target, value)
            })
    }

    /// A bare `attach` names the start of an array, of which only a later section may be mapped.
    /// If the pointer is attached already, that section is its target.
    fn with_known_anchor(&self, link: &PointerClause, holder: &Entry) -> PointerClause {
        let is_bare = link.flags.contains(PointerFlags::NEEDS_TARGET);
        if !is_bare || self.env.entry_at(link.anchor).is_some() {
            return *link;
        }
        let mut state = holder.state();
        let attachment = state.attachments.get_mut(link.slot.start());
        let known = attachment.and_then(|attachment| attachment.target);
        PointerClause {
            anchor: known.unwrap_or(link.anchor),
            ..*link
        }
    }

    fn attach(
        &self,
        link: &PointerClause,
        holder: &Arc<Entry>,
        target: &Arc<Entry>,
        value: usize,
    ) -> Result<()> {
        let slot = link.slot.start();
        let descriptor = link
            .descriptor
            .filter(|&descriptor| holder.host.contains(descriptor));
        let (range, bytes) = patched(
            &PointerClause {
                descriptor,
                ..*link
            },
            target.device_address(value),
        );
        let digest = Some(xxhash_rust::xxh3::xxh3_64(&bytes));

        let mut state = holder.state();
        let attachment = state.attachments.get_or_insert(slot);
        let previous = attachment
            .target
            .replace(link.anchor)
            .filter(|&old| !target.host.holds(old));
        if previous.is_some() {
            attachment.count = 0;
        }
        attachment.count = attachment.count.saturating_add(link.is_counted().into());
        attachment.host_value = value;
        attachment.restores |= link.flags.contains(PointerFlags::RESTORES);
        let is_current = attachment.written == digest;
        drop(state);

        self.unlink(slot, previous);
        target.state().payload.extras_mut().referrers.insert(slot);
        if !is_current {
            self.write_pointer(holder, range.start(), &bytes)?;
            holder.state().attachments.get_or_insert(slot).written = digest;
        }
        Ok(())
    }

    fn write_pointer(&self, holder: &Arc<Entry>, host: usize, bytes: &[u8]) -> Result<()> {
        self.wait_for_entries([holder])?;
        self.env
            .device
            .backend
            .write(holder.device_address(host), bytes, self.when())?;
        tool::copied(
            self,
            holder,
            Range::new(host, bytes.len())?,
            Direction::ToDevice,
        );
        self.mark_pending([holder])
    }

    pub(super) fn check_detachable(&self, list: &MapList) -> Result<()> {
        for link in &list.links {
            let slot = link.slot.start();
            let count = |holder: Arc<Entry>| {
                holder
                    .state()
                    .attachments
                    .get_mut(slot)
                    .map(|attachment| attachment.count)
            };
            let is_attached = self.holder(link)?.and_then(count).is_some();
            if link.flags.contains(PointerFlags::STRICT)
                && !is_attached
                && host::read_pointer(slot) != 0
            {
                fail!(Absent, "the pointer at {slot:#x} is not attached");
            }
        }
        Ok(())
    }

    #[inline]
    pub(super) fn detach_all(&self, list: &MapList) -> Result<()> {
        list.links
            .iter()
            .filter(|link| link.is_counted())
            .try_for_each(|link| self.detach(link))
    }

    fn detach(&self, link: &PointerClause) -> Result<()> {
        let slot = link.slot.start();
        let Some(holder) = self.env.entry_at(slot) else {
            return Ok(());
        };
        let mut state = holder.state();
        let Some(attachment) = state.attachments.get_mut(slot) else {
            return Ok(());
        };
        let finalize = link.flags.contains(PointerFlags::FINALIZE);
        attachment.count = if finalize {
            0
        } else {
            attachment.count.saturating_sub(1)
        };
        if attachment.count > 0
            || !(attachment.restores || link.flags.contains(PointerFlags::RESTORES))
        {
            return Ok(());
        }
        let target = attachment.target;
        state.attachments.remove(slot);
        drop(state);
        // Work on the struct may still be using the target, which no pointer will lead to now.
        if let Some(target) = self.unlink(slot, target) {
            self.env.inherit_work(&target, &holder);
        }
        self.write_pointer(&holder, slot, &host::read_pointer(slot).to_ne_bytes())
    }

    /// Tells a pointer's former target, and returns it.
    pub(super) fn unlink(&self, slot: usize, target: Option<usize>) -> Option<Arc<Entry>> {
        let target = self.env.visible(Range::byte(target?).ok()?)?;
        target.state().payload.extras_mut().referrers.remove(&slot);
        Some(target)
    }

    /// Not every compiler says so when it unmaps a pointer's target. The pointer keeps its device
    /// address, so copies go on avoiding it, but a carrier with nothing left to carry goes.
    #[inline]
    pub(super) fn forget_targets(&self, orphans: Orphans) -> Result<()> {
        for (slot, removed) in orphans {
            let Some(holder) = self.env.entry_at(slot) else {
                continue;
            };
            let mut state = holder.state();
            if let Some(attachment) = state.attachments.get_mut(slot)
                && attachment
                    .target
                    .take_if(|target| removed.holds(*target))
                    .is_some()
            {
                attachment.count = 0;
            }
            let is_idle = state.counts.get(Count::Carrier) != 0
                && state
                    .attachments
                    .iter()
                    .all(|(_, attachment)| attachment.target.is_none());
            drop(state);
            if is_idle {
                self.lower(&holder, Count::Carrier, true)?;
            }
        }
        Ok(())
    }
}
