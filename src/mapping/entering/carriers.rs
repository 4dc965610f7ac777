//! A struct that is mapped after its members' targets takes over the entries of their pointers.

use std::sync::Arc;

use copresent_table::section::StridedCopy;
use copresent_table::{Attachment, Count, Effect, Range, State};

use super::Entering;
use crate::device::Direction;
use crate::mapping::entry_data::{Claim, EntryData};
use crate::mapping::removal::Orphans;
use crate::mapping::turn::Side;
use crate::mapping::{Clause, Entry};
use crate::sys::error::Result;

impl Entering<'_, '_> {
    /// Replaces entries that only carry attached pointers by one for the struct around them. `None`
    /// if another thread has changed any of it first.
    pub(super) fn absorb(
        &mut self,
        clause: &Clause,
        carriers: &[Arc<Entry>],
    ) -> Result<Option<Arc<Entry>>> {
        let env = self.by.env;
        let claim = |carrier: &Arc<Entry>| {
            let state = carrier
                .settled()
                .filter(|state| state.counts.only_carries())?;
            Some(env.table.claim_settled(carrier, state))
        };
        let claims: Option<Vec<Claim>> = carriers.iter().map(claim).collect();
        let Some(mut claims) = claims else {
            return Ok(None);
        };
        let replaced = self.replace(clause, &mut claims);
        let Ok(Some(heir)) = replaced else {
            claims.iter().for_each(|carrier| drop(env.lend(carrier)));
            return replaced.map(|_| None);
        };
        for carrier in &claims {
            let state = carrier.state();
            let (count, pointers) = (state.counts.get(Count::Carrier), pointers_of(&state));
            drop(state);
            let mut state = heir.state();
            let total = state.counts.get(Count::Carrier).saturating_add(count);
            state.counts.set(Count::Carrier, total);
            drop(state);
            for (slot, attachment) in pointers {
                heir.set_attachment(slot, attachment);
            }
        }
        self.absorbed.push((Arc::clone(&heir), claims));
        Ok(Some(self.keep_new(clause, heir)))
    }

    /// Once nothing can fail any more. Returns the pointers that led to the carriers.
    #[inline]
    pub(super) fn remove_absorbed(&mut self) -> Orphans {
        let (env, mut orphans) = (self.by.env, Orphans::new());
        for carrier in self.absorbed.drain(..).flat_map(|(_, carriers)| carriers) {
            let kernels = env.kernels_reaching(&carrier, carrier.device);
            let anchors = forget_pointers(&carrier)
                .into_iter()
                .filter_map(|(_, attachment)| attachment.target);
            for target in anchors.filter_map(|anchor| env.visible_at(anchor.get())) {
                env.hand_down(&kernels, target.device);
            }
            orphans.extend(self.turn.remove(carrier));
        }
        orphans
    }

    /// Gives back what a new entry has taken over, if anything, so that nothing keeps it.
    #[cold]
    pub(super) fn put_back(&mut self, heir: &mut Claim) {
        let env = self.by.env;
        if let Some((_, mut carriers)) = self.absorbed.pop_if(|(entry, _)| Arc::ptr_eq(entry, heir))
        {
            drop(env.withdraw(heir));
            forget_pointers(heir);
            heir.state().counts.set(Count::Carrier, 0);
            env.table.put_back(heir, &mut carriers);
            carriers.iter().for_each(|carrier| drop(env.lend(carrier)));
        }
    }

    /// All that can fail comes before the table changes.
    fn replace(&mut self, clause: &Clause, carriers: &mut [Claim]) -> Result<Option<Claim>> {
        let env = self.by.env;
        let host = (carriers.iter()).fold(clause.range, |host, carrier| host.hull(carrier.host));
        carriers
            .iter()
            .try_for_each(|carrier| env.withdraw(carrier))?;
        let (device, data) = self.allocate(clause, host)?;
        let copied = carriers.iter().try_for_each(|carrier| {
            let start = device.start() + (carrier.host.start() - host.start());
            self.copy_contents(carrier, Range::new(start, carrier.host.len())?)
        });
        if let Err(failure) = copied.and(self.turn.record()) {
            (data.own_allocation(device)).inspect(|&memory| env.release_memory(memory, false));
            return Err(failure);
        }
        Ok(self.insert(host, device, data, carriers))
    }

    fn copy_contents(&mut self, carrier: &Claim, destination: Range) -> Result<()> {
        let (by, source) = (self.by, carrier.device);
        by.order_copy(by.env, (Some(carrier), source), Effect::Read)?;
        by.order_copy(by.env, (None, destination), Effect::Write)?;
        let contents = StridedCopy::contiguous(destination.start(), source.start(), source.len());
        (by.env.device.backend).copy(&contents, Direction::BetweenDevices, by.when())?;
        self.turn.note(Side::Device, source, Effect::Read);
        self.turn.note(Side::Device, destination, Effect::Write);
        self.turn.note(Side::Pointer, destination, Effect::Write);
        Ok(())
    }
}

fn pointers_of(state: &State<EntryData>) -> Vec<(usize, Attachment)> {
    state.attachments.iter().collect()
}

/// Their targets are not told, since another entry has the same pointers.
fn forget_pointers(holder: &Claim) -> Vec<(usize, Attachment)> {
    let mut state = holder.state();
    let pointers = pointers_of(&state);
    (pointers.iter()).for_each(|&(slot, _)| state.attachments.remove(slot));
    pointers
}
