//! Entries remember queued work, and whoever else touches them waits for that work alone.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering};

use parking_lot::Mutex;

use super::{DeviceTable, Entry, Requester, allocation};
use crate::device::{Pending, Work};
use crate::mapping::tool;
use crate::mapping::{Action, FrontEnd};
use crate::sys::error::Result;
use copresent_table::Owner;
use copresent_table::Range;

#[derive(Default)]
pub struct Timeline {
    /// A bit for each model that has ever queued work, so that programs in one model pay nothing.
    queuers: AtomicU8,
    /// Work of removed entries, which may yet write their host memory.
    departed: Mutex<Vec<(Range, Pending)>>,
}

fn bit(front_end: Option<FrontEnd>) -> u8 {
    front_end.map_or(1, |front_end| 2 << front_end as u8)
}

/// `start`, and every entry that `neighbours` leads to.
fn closure(
    start: Vec<Arc<Entry>>,
    neighbours: impl Fn(&Entry) -> Vec<Arc<Entry>>,
) -> Vec<Arc<Entry>> {
    let mut entries = start;
    let mut seen: Option<HashSet<_>> = None;
    let mut next = 0;
    while let Some(entry) = entries.get(next) {
        next += 1;
        for neighbour in neighbours(entry) {
            let seen = seen.get_or_insert_with(|| entries.iter().map(Arc::as_ptr).collect());
            if seen.insert(Arc::as_ptr(&neighbour)) {
                entries.push(neighbour);
            }
        }
    }
    entries
}

fn pending_on(entry: &Entry) -> Pending {
    entry
        .state()
        .payload
        .extras()
        .map(|extras| extras.pending.clone())
        .unwrap_or_default()
}

impl DeviceTable {
    fn entries_at(&self, addresses: Vec<usize>) -> Vec<Arc<Entry>> {
        addresses
            .into_iter()
            .filter_map(|address| self.visible(Range::byte(address).ok()?))
            .collect()
    }

    /// These entries, and those that a kernel can reach from them through attached pointers.
    pub fn with_targets(&self, entries: Vec<Arc<Entry>>) -> Vec<Arc<Entry>> {
        closure(entries, |entry| {
            let targets = entry
                .state()
                .attachments
                .iter()
                .filter_map(|(_, attachment)| attachment.target)
                .collect();
            self.entries_at(targets)
        })
    }

    /// These entries, and those from which a kernel can reach them.
    pub fn with_referrers(&self, entries: Vec<Arc<Entry>>) -> Vec<Arc<Entry>> {
        closure(entries, |entry| {
            let slots = entry
                .state()
                .payload
                .extras()
                .into_iter()
                .flat_map(|extras| extras.referrers.iter().copied())
                .collect();
            self.entries_at(slots)
        })
    }

    /// All queued work that may use the entry.
    pub fn work_reaching(&self, entry: &Arc<Entry>) -> Pending {
        let mut pending = Pending::default();
        if self.timeline.queuers.load(Ordering::Acquire) != 0 {
            self.with_referrers(vec![entry.clone()])
                .iter()
                .for_each(|entry| pending.merge(pending_on(entry)));
        }
        pending
    }

    /// The work of removed entries that overlapped a host range.
    pub(super) fn departed_work(&self, range: Range) -> Pending {
        let departed = self.timeline.departed.lock();
        let overlapping = departed.iter().filter(|(host, _)| host.overlaps(range));
        overlapping
            .flat_map(|(_, pending)| pending.iter().cloned())
            .collect()
    }

    pub(super) fn inherit_work(&self, heir: &Arc<Entry>, from: &Arc<Entry>) {
        let mut pending = self.work_reaching(from);
        pending.merge(pending_on(heir));
        pending.drop_completed();
        heir.state().payload.extras_mut().pending = pending;
    }

    pub fn add_work<'a>(&self, work: &Work, entries: impl IntoIterator<Item = &'a Arc<Entry>>) {
        if self.timeline.queuers.load(Ordering::Relaxed) & bit(work.front_end) == 0 {
            self.timeline
                .queuers
                .fetch_or(bit(work.front_end), Ordering::Release);
        }
        for entry in entries {
            entry.state().payload.extras_mut().pending.add(work.clone());
        }
    }

    /// The same for memory that is known by its device address.
    pub fn add_work_on_device(&self, work: &Work, device: usize) {
        let entry = Range::byte(device)
            .ok()
            .and_then(|byte| self.table.on_device(byte));
        self.add_work(work, &entry);
        allocation::note_work(device, work);
    }
}

impl Requester {
    /// Inside one model we add no waits, except that our own synchronous calls follow our queues.
    fn must_follow(&self, front_end: Option<FrontEnd>) -> bool {
        front_end != Some(self.origin.front_end)
            || (self.origin.front_end == FrontEnd::Api && self.stream.is_none())
    }

    /// Whether there may be any work to wait for.
    #[inline]
    pub fn may_have_to_wait(&self) -> bool {
        let own = Some(self.origin.front_end);
        let exempt = if self.must_follow(own) { 0 } else { bit(own) };
        self.env.timeline.queuers.load(Ordering::Acquire) & !exempt != 0
    }

    #[inline]
    pub fn wait_for_entries<'a>(
        &self,
        entries: impl IntoIterator<Item = &'a Arc<Entry>>,
    ) -> Result<()> {
        if !self.may_have_to_wait() {
            return Ok(());
        }
        let mut entries: Vec<_> = entries.into_iter().cloned().collect();
        if self.origin.action == Action::Kernel {
            entries = self.env.with_targets(entries);
        }
        for entry in self.env.with_referrers(entries) {
            for work in pending_on(&entry).iter() {
                let outcome = self.follow(work);
                if !work.event.is_known_pending() {
                    entry
                        .state()
                        .payload
                        .extras_mut()
                        .pending
                        .forget(&work.event);
                }
                outcome?;
            }
        }
        Ok(())
    }

    /// The same for memory that is known by its device address.
    pub fn wait_for_device_address(&self, device: usize) -> Result<()> {
        if !self.may_have_to_wait() {
            return Ok(());
        }
        let Ok(byte) = Range::byte(device) else {
            return Ok(());
        };
        self.wait_for_entries(&self.env.table.on_device(byte))?;
        allocation::work_at(device)
            .iter()
            .try_for_each(|work| self.follow(work))
    }

    fn follow(&self, work: &Work) -> Result<()> {
        if !self.must_follow(work.front_end)
            || self.stream == Some(work.stream)
            || !work.event.is_pending()
        {
            return Ok(());
        }
        let _span = tool::wait(self);
        match self.stream {
            Some(stream) => self.env.device.backend.wait(stream, &work.event),
            None => work.event.wait(),
        }
    }

    /// What this operation has queued so far, if it is asynchronous.
    pub fn record_work(&self) -> Result<Option<Work>> {
        let record = |stream| {
            let event = self.env.device.record(stream)?;
            Ok(Work {
                event,
                stream,
                front_end: Some(self.origin.front_end),
            })
        };
        self.stream.map(record).transpose()
    }

    #[inline]
    pub fn mark_pending<'a>(
        &self,
        entries: impl IntoIterator<Item = &'a Arc<Entry>>,
    ) -> Result<()> {
        let mut entries = entries.into_iter().peekable();
        if self.stream.is_some()
            && entries.peek().is_some()
            && let Some(work) = self.record_work()?
        {
            self.env.add_work(&work, entries);
        }
        Ok(())
    }

    pub(super) fn note_departure(&self, entry: &Entry) {
        if entry.owner != Owner::Table || self.env.timeline.queuers.load(Ordering::Acquire) == 0 {
            return;
        }
        let pending = pending_on(entry);
        if pending.is_empty() {
            return;
        }
        let mut departed = self.env.timeline.departed.lock();
        departed.push((entry.host, pending));
        if departed.len() >= 16 && departed.len().is_power_of_two() {
            let events: Vec<_> = departed
                .iter()
                .flat_map(|(_, pending)| pending.iter().cloned())
                .collect();
            // The driver is asked with no lock held; the events remember its answers.
            parking_lot::MutexGuard::unlocked(&mut departed, || {
                events.iter().for_each(|work| drop(work.event.outcome()))
            });
            departed
                .retain(|(_, pending)| pending.iter().any(|work| work.event.is_known_pending()));
        }
    }

    /// A range that is mapped anew must not be read before its last copy-out has arrived.
    pub(super) fn wait_for_departed(&self, range: Range) -> Result<()> {
        if !self.may_have_to_wait() {
            return Ok(());
        }
        self.env
            .departed_work(range)
            .iter()
            .try_for_each(|work| self.follow(work))
    }
}
