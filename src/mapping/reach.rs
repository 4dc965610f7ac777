//! What a kernel can reach through attached pointers. The walks are bounded, so that no construct
//! takes time in proportion to a large structure; past the bound, everything counts as reachable.

use std::collections::HashSet;
use std::sync::Arc;

use copresent_table::{Effect, Marks, POINTER_BYTES, Range};

use super::{DeviceTable, Entry};
use crate::device::Work;

/// How many pointers a kernel's data may hold.
const MAX_STEPS_DOWN: usize = 1024;
/// How many may lead to some entries, besides two for each of them.
const MAX_STEPS_UP: usize = 32;

#[derive(Clone, Copy)]
enum Way {
    /// From pointers to their targets.
    Down,
    Up,
}

impl DeviceTable {
    /// `entries`, and all that their pointers lead to or from. `arrive` is given each step's entry,
    /// and the host address in it. `None` if there are more steps than allowed.
    fn walk(
        &self,
        mut entries: Vec<Arc<Entry>>,
        way: Way,
        mut steps: usize,
        mut arrive: impl FnMut(&Entry, usize),
    ) -> Option<Vec<Arc<Entry>>> {
        let mut seen: Option<HashSet<_>> = None;
        let mut addresses = Vec::new();
        let mut next = 0;
        while let Some(entry) = entries.get(next) {
            next += 1;
            if matches!(way, Way::Down) && !entry.may_hold_pointers() {
                continue;
            }
            let state = entry.state();
            let (attachments, enough) = (&state.attachments, steps.saturating_add(1));
            match way {
                Way::Down => addresses.extend(
                    (attachments.iter().take(enough))
                        .map(|(_, attachment)| attachment.target.map_or(0, usize::from)),
                ),
                Way::Up => addresses.extend(attachments.referrers().take(enough)),
            }
            drop(state);
            steps = steps.checked_sub(addresses.len())?;
            for address in addresses.drain(..) {
                let Some(neighbour) = self.visible_at(address) else {
                    continue;
                };
                arrive(&neighbour, address);
                let seen = seen.get_or_insert_with(|| entries.iter().map(Arc::as_ptr).collect());
                if seen.insert(Arc::as_ptr(&neighbour)) {
                    entries.push(neighbour);
                }
            }
        }
        Some(entries)
    }

    fn walk_up(
        &self,
        entries: Vec<Arc<Entry>>,
        arrive: impl FnMut(&Entry, usize),
    ) -> Option<Vec<Arc<Entry>>> {
        let steps = MAX_STEPS_UP + 2 * entries.len();
        self.walk(entries, Way::Up, steps, arrive)
    }

    /// These entries, and all that a kernel can reach from them, however many.
    pub fn with_targets(&self, entries: Vec<Arc<Entry>>) -> Vec<Arc<Entry>> {
        self.walk(entries, Way::Down, usize::MAX, |_, _| ())
            .expect("there are not that many pointers")
    }

    /// These entries, their targets, and all from which a kernel can reach either. `None` if there
    /// are too many.
    pub fn reachable(&self, entries: Vec<Arc<Entry>>) -> Option<Vec<Arc<Entry>>> {
        let below = self.walk(entries, Way::Down, MAX_STEPS_DOWN, |_, _| ())?;
        self.walk_up(below, |_, _| ())
    }

    /// Adds the queuers' kernels that can reach the entries through pointers.
    pub(super) fn find_work_through_pointers(
        &self,
        queuers: u32,
        entries: Vec<Arc<Entry>>,
        found: &mut Marks<Work>,
    ) {
        let mut slots = Vec::new();
        let note_slot = |holder: &Entry, slot| {
            let on_device = Range::new(holder.device_address(slot), POINTER_BYTES);
            slots.extend(on_device.map(|slot| (slot, Effect::WriteThrough)));
        };
        match self.walk_up(entries, note_slot) {
            Some(_) if slots.is_empty() => {}
            Some(_) => self.work.find(queuers, slots, found),
            None => self
                .work
                .find_anywhere(queuers, Effect::WriteThrough, found),
        }
    }

    /// Adds the queuers' work on whatever a kernel can reach from the entries, and their kernels that
    /// can reach any of it.
    pub(super) fn find_work_in_reach(
        &self,
        queuers: u32,
        entries: Vec<Arc<Entry>>,
        found: &mut Marks<Work>,
    ) {
        let mut targets = Vec::new();
        let note_target = |target: &Entry, _| targets.push((target.device, Effect::Read));
        match self.walk(entries, Way::Down, MAX_STEPS_DOWN, note_target) {
            Some(entries) => {
                self.work.find(queuers, targets, found);
                self.find_work_through_pointers(queuers, entries, found);
            }
            None => self.work.find_anywhere(queuers, Effect::Read, found),
        }
    }
}
