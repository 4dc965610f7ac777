//! Takes entries out of the table, and gives back what they had.

use std::sync::Arc;

use copresent_table::{Count, Counts, Effect, Owner, Range, State};
use smallvec::SmallVec;

use super::entry_data::{Claim, EntryData};
use super::turn::Side;
use super::{Entry, Origin, Requester, Turn, handles, opened_tables, tool};
use crate::sys::error::Result;

/// Pointers whose target has gone, each with the host range that it had.
pub(super) type Orphans = SmallVec<[(usize, Range); 1]>;

/// Which counts stand in the way of a removal.
#[derive(Clone, Copy)]
pub enum Removal {
    /// Any. LLVM's `target data` is a dynamic count, and losing its entry loses data silently.
    IfUnused,
    /// Only holds and open regions, as both specifications have it.
    Final,
}

impl Removal {
    fn check(self, claim: &Claim) -> Result<()> {
        use Count::{Dynamic, Hold, Region, Share, Structured};
        let obstacles: &[Count] = match self {
            Self::IfUnused => &[Hold, Structured, Region, Dynamic, Share],
            Self::Final => &[Hold, Structured, Region],
        };
        let counts = claim.state().counts;
        Requester::busy(claim, counts, obstacles).map_or(Ok(()), Err)
    }
}

impl Turn<'_> {
    /// Lowers one count without copying, and removes the entry if nothing else keeps it.
    pub(super) fn lower(&mut self, entry: &Arc<Entry>, count: Count) -> Result<()> {
        let rules = self.rules();
        let orphans = self.lower_with(entry, |counts| rules.lower(counts, count, false))?;
        self.forget_targets(orphans.unwrap_or_default())
    }

    /// Lowers the carrier count of whichever entry has the pointer at this address.
    pub(super) fn lower_carrier(&mut self, slot: usize, by: u32) -> Result<Orphans> {
        let lower = |counts: &mut Counts| {
            counts.set(
                Count::Carrier,
                counts.get(Count::Carrier).saturating_sub(by),
            );
        };
        while let Some(carrier) = self.env.entry_at(slot) {
            if let Some(orphans) = self.lower_with(&carrier, lower)? {
                return Ok(orphans);
            }
        }
        Ok(Orphans::new())
    }

    /// `None` if the entry had gone.
    fn lower_with(
        &mut self,
        entry: &Arc<Entry>,
        lower: impl Fn(&mut Counts),
    ) -> Result<Option<Orphans>> {
        let Some(mut state) = entry.settled() else {
            return Ok(None);
        };
        let before = state.counts;
        lower(&mut state.counts);
        if !(entry.owner.is_counted() && state.counts.is_zero()) {
            return Ok(Some(Orphans::new()));
        }
        let claim = self.env.table.claim_settled(entry, state);
        self.note(Side::Device, entry.device, Effect::Read);
        (self.record().and_then(|()| self.env.withdraw(&claim)))
            .inspect_err(|_| entry.state().counts = before)?;
        Ok(Some(self.remove(claim)))
    }

    /// Removes a claimed entry if nothing keeps it, and otherwise publishes it.
    #[inline]
    pub(super) fn end_claim(&self, claim: Claim) -> Result<Orphans> {
        let goes = claim.owner.is_counted() && claim.state().counts.is_zero();
        match goes.then(|| self.env.withdraw(&claim)) {
            Some(Ok(())) => Ok(self.remove(claim)),
            refusal => {
                claim.publish();
                refusal.unwrap_or(Ok(())).map(|()| Orphans::new())
            }
        }
    }

    /// Removes an entry that no runtime has any more. Its memory is not reused before its work has
    /// ended.
    pub(super) fn remove(&self, claim: Claim) -> Orphans {
        let env = self.env;
        // No pointer will lead those kernels' followers to this memory, or on from it.
        let kernels = env.kernels_reaching(&claim, claim.device);
        env.hand_down(&kernels, claim.device);
        if claim.may_hold_pointers() {
            let pointers: SmallVec<[_; 4]> = claim.state().attachments.iter().collect();
            // Under the claim, since the next entry at this address may attach the same pointers.
            for (slot, attachment) in pointers {
                env.unlink(slot, attachment, &kernels);
            }
        }

        let device = claim.device;
        let take = |state: &mut State<EntryData>| {
            let (data, attachments) = (&state.payload, std::mem::take(&mut state.attachments));
            (
                attachments,
                data.own_allocation(device),
                data.extras().is_some(),
            )
        };
        let (entry, (attachments, memory, has_extras)) = claim.remove(take);
        tool::removed(self, &entry);
        let extras = has_extras
            .then(|| entry.state().payload.take_extras())
            .flatten();
        if let Some(extras) = &extras {
            env.end_pin(entry.host, extras);
        }
        if let Some(handle) = extras.as_ref().and_then(|extras| extras.handle) {
            handles::forget(handle);
        }
        match memory {
            _ if entry.owner != Owner::Table => {}
            Some(memory) => env.release_memory(memory, entry.address_is_exposed()),
            None if entry.address_is_exposed() => env.mark_unseen_work(entry.device),
            None => {}
        }
        let mut orphans = Orphans::new();
        (attachments.referrers()).for_each(|slot| orphans.push((slot, entry.host)));
        orphans
    }

    /// Removes an entry whatever else counts it, copying nothing. False if it had gone already.
    pub(super) fn remove_on_request(
        &mut self,
        entry: &Arc<Entry>,
        removal: Removal,
    ) -> Result<bool> {
        let Some(claim) = self.env.table.claim(entry) else {
            return Ok(false);
        };
        removal.check(&claim)?;
        self.env.withdraw(&claim)?;
        let orphans = self.remove(claim);
        self.forget_targets(orphans).map(|()| true)
    }

    /// Undoes the front end's enters and associations, copying nothing. What others use stays.
    pub fn revoke(&mut self) -> Result<()> {
        let revoke = |counts: &mut Counts| {
            let others = counts.get(Count::Dynamic) - counts.get(Count::Revocable);
            counts.set(Count::Dynamic, others);
            counts.set(Count::Revocable, 0);
        };
        let mut orphans = Orphans::new();
        for entry in self.env.table.entries() {
            orphans.extend(self.lower_with(&entry, revoke)?.unwrap_or_default());
            let is_own_association =
                (entry.owner, entry.origin().front_end) == (Owner::Caller, self.origin.front_end);
            if is_own_association && entry.state().counts.is_zero() {
                self.remove_on_request(&entry, Removal::Final)?;
            }
        }
        self.forget_targets(orphans)?;
        self.env.device.trim_pool(0);
        Ok(())
    }

    /// Removes every entry but the declared globals, on all devices, unless one is in use.
    pub fn clear_all(origin: Origin) -> Result<()> {
        let mut claims = Vec::new();
        for env in opened_tables() {
            let entries = env.table.entries();
            let removable = entries.iter().filter(|entry| entry.owner != Owner::Image);
            for claim in removable.filter_map(|entry| env.table.claim(entry)) {
                Removal::Final.check(&claim)?;
                claims.push((Requester::now(env, origin), claim));
            }
        }
        if let Err(refusal) = claims
            .iter()
            .try_for_each(|(by, claim)| by.env.withdraw(claim))
        {
            claims
                .iter()
                .for_each(|(by, claim)| drop(by.env.lend(claim)));
            return Err(refusal);
        }
        let remove = |(by, claim)| (by, Turn::new(&by).remove(claim));
        let mut orphaned: Vec<_> = claims.into_iter().map(remove).collect();
        // Declared globals stay, and may have pointed to what has gone.
        (orphaned.drain(..))
            .try_for_each(|(by, orphans)| Turn::new(&by).forget_targets(orphans))?;
        opened_tables()
            .iter()
            .for_each(|env| env.device.trim_pool(0));
        Ok(())
    }
}
