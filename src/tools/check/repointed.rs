//! Attached pointers that the host has since pointed elsewhere. No update copies those.

use std::sync::Arc;

use copresent_formats::Severity;
use copresent_table::{POINTER_BYTES, Range};

use super::watch;
use crate::mapping::{Entry, Requester, describe_entry};
use crate::sys::host;
use crate::tools::findings::{Kind, report_as};

/// Looks at up to `limit` pointers of the entry, and returns how many that were.
pub fn look_for_repointed_members(by: &Requester, entry: &Arc<Entry>, limit: usize) -> usize {
    if !entry.may_hold_pointers() {
        return 0;
    }
    let members: Vec<_> = {
        let state = entry.state();
        // A carrier stands for a compiler's own pointer, whose routine may have returned.
        let limit = if state.counts.only_carries() {
            0
        } else {
            limit
        };
        state.attachments.iter().take(limit).collect()
    };
    let watched = watch::get(entry).filter(|watched| !watched.notes.lock().is_gone);
    let is_there = || host::is_mapped(entry.host.start()) && host::is_mapped(entry.host.last());
    if let Some(watched) = watched.filter(|_| !members.is_empty() && is_there()) {
        let mut attached = members.iter().filter(|(_, member)| member.target.is_some());
        let is_found = attached.any(|&(slot, member)| {
            let value = host::read_pointer(slot);
            value != member.host_value && confirm(by, entry, slot, value).is_some()
        });
        watched.notes.lock().has_repointed_member = is_found;
    }
    members.len()
}

/// Reports the member, unless it is null, or a kernel has made the same change on the device.
fn confirm(by: &Requester, entry: &Entry, slot: usize, value: usize) -> Option<()> {
    let target = by.env.visible(Range::byte(value).ok()?);
    let member = Range::between(slot, slot + POINTER_BYTES)?;
    // Queued work may yet make that change, and data that is not mapped may be the host's alone.
    let severity = match target.as_ref().filter(|_| by.stream.is_none()) {
        None => Severity::Warning,
        Some(target) => {
            let expected = target.device_address(value).to_ne_bytes();
            (*by.env.contents_of(entry, member)? != expected).then_some(Severity::Fault)?
        }
    };
    report_as(severity, Kind::Repointed, by.origin.site, || {
        let (target, mapping) = match target {
            Some(target) => (describe_entry(&target), ""),
            None => (
                "data that is not on the device".into(),
                "map that data, and ",
            ),
        };
        format!(
            "{} uses a struct whose member at offset {} is still attached to its former target\n  \
             the struct is {}\n  on the host the member now points at {target}\n  \
             try: {mapping}detach the member before it changes and attach it afterwards, or in \
             OpenMP map `s.member[:0]` afterwards; an update skips attached members",
            by.origin,
            slot - entry.host.start(),
            describe_entry(entry)
        )
    });
    Some(())
}
