//! Host writes that a kernel does not get, and results that the host does not.

use std::sync::Arc;

use copresent_table::{Owner, Range};

use super::digests::{Known, device_digest, host_digest, within_budget};
use super::watch::{self, Notes, Watched};
use crate::device::Direction;
use crate::mapping::{
    Action, DeviceTable, Entry, Flags, MapList, Mapped, Origin, Requester, Role, describe_entry,
};
use crate::sys::host;
use crate::tools::findings::{Kind, Severity, report, report_as};

/// A block that the host had changed when a kernel ran. A program that fills its next buffer early
/// does that too, so it is a fault only if the block is never uploaded.
pub struct Unsent {
    kernel: Origin,
    block: Range,
    known: Known,
}

impl Unsent {
    /// `on_device` is the block's digest there. A result that the host has edited, and that kernels
    /// have since replaced, was not meant for them.
    fn is_lost(&self, on_device: impl FnOnce() -> Option<u64>) -> bool {
        self.known.was_uploaded || on_device() == Some(self.known.digest)
    }

    fn report(&self, entry: &Entry) {
        report(Kind::Stale, self.kernel.site, || {
            format!(
                "the host's change to {}, was never uploaded\n  \
                 the {} ran on the older copy\n  \
                 try: update the device after the host writes the array",
                describe_entry(entry),
                self.kernel
            )
        });
    }
}

pub fn copied(by: &Requester, entry: &Arc<Entry>, range: Range, direction: Direction) {
    let Some(watched) = watch::get(entry) else {
        return;
    };
    let is_upload = direction == Direction::ToDevice;
    // Queued downloads have yet to write the host, and a plain copy need not involve it at all.
    let is_settled = by.origin.action != Action::Copy
        && (by.stream.is_none() || is_upload)
        && !by.env.has_work_on(entry);
    // The host side of an association is the program's to vouch for, and only where it is copied.
    let readable = if entry.owner == Owner::Table {
        entry.host
    } else {
        range
    };
    let mut notes = watched.notes.lock();
    notes.was_downloaded |= !is_upload;
    notes.has_new_contents |= is_upload && by.origin.action != Action::Copy;
    let is_readable = is_settled && !notes.is_gone;
    let digest = |block| (is_readable && readable.contains(block)).then(|| host_digest(block));
    let unsent = (notes.unsent).take_if(|it| it.block.intersection(range).is_some());
    let is_sent = is_upload || by.origin.action == Action::Copy;
    notes.uploads_late |= unsent.is_some() && is_sent;
    let lost = unsent.filter(|it| !is_sent && it.is_lost(|| digest(it.block)));
    let part = (entry.host, range);
    if within_budget(|| notes.digests.set(part, is_upload, digest)).is_none() {
        notes.digests.set(part, is_upload, |_| None);
    }
    drop(notes);
    lost.inspect(|unsent| unsent.report(entry));
}

/// When an entry goes, or the program ends.
pub fn look_for_lost_writes(env: &DeviceTable, Watched { entry, notes }: &Watched) {
    let unsent = notes.lock().unsent.take();
    let on_device = |block| (!env.has_work_on(entry)).then(|| device_digest(env, entry, block))?;
    if let Some(unsent) = unsent.filter(|it| it.is_lost(|| on_device(it.block))) {
        unsent.report(entry);
    }
}

pub fn look_for_stale_copies(by: &Requester, list: &MapList, mapped: &Mapped) {
    let clauses = list.clauses.iter().enumerate();
    for (i, clause) in clauses.filter(|(_, clause)| clause.is_reference()) {
        let Some((entry, watched)) = mapped
            .entry(i)
            .and_then(|entry| Some((entry, watch::get(entry)?)))
        else {
            continue;
        };
        let range = if clause.role == Role::Pointer {
            Some(entry.host)
        } else {
            clause.range.intersection(entry.host)
        };
        let is_new = entry.origin() == by.origin;
        let is_output = clause.has(Flags::TO_HOST) && !clause.has(Flags::TO_DEVICE);
        let is_struct = entry.may_hold_pointers() && !entry.state().attachments.is_empty();
        let mut notes = watched.notes.lock();
        notes.has_held_pointers |= is_struct;
        let changed = range
            .filter(|_| !notes.has_repointed_member)
            .filter(|_| !notes.is_gone && !is_new && !is_output && !notes.digests.is_empty())
            .and_then(|range| within_budget(|| first_change(&notes, entry, range))?);
        let Some((block, known)) = changed else {
            continue;
        };
        // A struct often has members that only the host uses.
        let variable = entry.state().payload.variable();
        let has_members = (variable.as_ref())
            .is_some_and(|it| it.dimensions.is_empty() && it.element.fields.len() > 1);
        if !is_struct && !has_members && !notes.uploads_late {
            notes.unsent.get_or_insert(Unsent {
                kernel: by.origin,
                block,
                known,
            });
        }
        drop(notes);
        report_as(Severity::Warning, Kind::Stale, by.origin.site, || {
            let offset = block.start() - entry.host.start();
            format!(
                "{} runs on a device copy that is older than the host's\n  \
                 the host has changed {}, near byte {offset}, since it was last copied\n  \
                 try: update the device after the host writes the array",
                by.origin,
                describe_entry(entry),
            )
        });
    }
}

fn first_change(notes: &Notes, entry: &Entry, range: Range) -> Option<(Range, Known)> {
    // Without the preloaded library, nothing tells us of memory that has gone.
    let is_there = host::is_mapped(range.start()) && host::is_mapped(range.last());
    let mut blocks = notes.digests.inside(entry.host, range).filter(|_| is_there);
    blocks.find(|&(block, known)| host_digest(block) != known.digest)
}

/// Whether the data was uploaded, changed by a kernel and never read back. Data that was never
/// uploaded is likely scratch space.
pub fn has_dropped_results(env: &DeviceTable, Watched { entry, notes }: &Watched) -> bool {
    let is_plain = entry.owner == Owner::Table
        && !entry.address_is_exposed()
        && entry.state().attachments.is_empty();
    let digests = {
        let mut notes = notes.lock();
        let is_suspect = notes.kernels > 0
            && !notes.was_downloaded
            && !notes.has_held_pointers
            && !notes.digests.is_empty();
        is_suspect.then(|| std::mem::take(&mut notes.digests))
    };
    digests.is_some_and(|digests| {
        is_plain && !env.has_work_on(entry) && digests.differ_from_device(env, entry)
    })
}

pub fn look_for_dropped_results(by: &Requester, watched: &Watched) {
    if has_dropped_results(by.env, watched) {
        report_as(Severity::Warning, Kind::Dropped, by.origin.site, || {
            format!(
                "{}, was changed on the device and never copied back\n  it is removed by {}\n  \
                 try: `copy`, `copyout` or `from`, if the host needs the results; \
                 `create` or `alloc` for a work array",
                describe_entry(&watched.entry),
                by.origin
            )
        });
    }
}
