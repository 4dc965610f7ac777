//! A synchronous enter or exit of one plain range that no runtime borrows. Programs make millions of
//! these, one for each row or node, so they go without the sorting and the undo lists that several
//! clauses need. The steps and their order are those of `entering` and `exit`.

use std::sync::Arc;

use copresent_table::{Count, Counts, Effect, Found, Owner};

use super::entry_data::EntryData;
use super::transfer::Purpose;
use super::{Absent, Clause, Entry, Flags, MapList, Role, Turn, tool};
use crate::device::Direction;
use crate::sys::error::Result;

impl Turn<'_> {
    #[inline]
    pub(super) fn lone_clause<'l>(&self, list: &'l MapList) -> Option<&'l Clause> {
        match &list.clauses[..] {
            [clause] if self.is_lone(clause) => Some(clause),
            _ => None,
        }
    }

    #[inline]
    fn is_lone(&self, clause: &Clause) -> bool {
        let is_plain = clause.role == Role::Data && !clause.has(Flags::ALWAYS | Flags::ESCAPES);
        is_plain && self.stream.is_none() && self.rules().lends_to.is_nobody()
    }

    /// A whole enter with no list. `None` if nothing has been done, and it takes a list.
    #[inline]
    pub fn enter_unlisted(&mut self, clause: &Clause) -> Result<Option<Arc<Entry>>> {
        if !self.is_lone(clause) || tool::wants_lists() || !self.env.is_idle() {
            return Ok(None);
        }
        let entry = self.enter_lone(clause, Count::Dynamic)?;
        // Another thread may just have made it, with its upload still queued.
        if let Some(entry) = entry.as_ref().filter(|_| !self.env.is_idle()) {
            (self.order_copy(self.env, (Some(entry), entry.device), Effect::Write))
                .inspect_err(|_| drop(self.lower(entry, Count::Dynamic)))?;
        }
        Ok(entry)
    }

    /// `None` if nothing has been done, and it takes more than this.
    #[inline]
    pub(super) fn enter_lone(
        &mut self,
        clause: &Clause,
        count: Count,
    ) -> Result<Option<Arc<Entry>>> {
        match self.env.table.find(clause.range) {
            Found::Inside(entry) => self.count_again(entry, count),
            Found::Absent if clause.if_absent == Absent::Create => self.create(clause, count),
            _ => Ok(None),
        }
    }

    #[inline]
    fn count_again(&self, entry: Arc<Entry>, count: Count) -> Result<Option<Arc<Entry>>> {
        let state = entry.settled().filter(|state| !entry.is_only_kept(state));
        let raised = state.map(|mut state| self.rules().raise(&mut state.counts, count));
        Ok(raised.transpose()?.map(|()| entry))
    }

    #[inline]
    fn create(&mut self, clause: &Clause, count: Count) -> Result<Option<Arc<Entry>>> {
        let (env, rules, host) = (self.env, self.rules(), clause.range);
        let mut data = EntryData::lent_to(rules.lends_to);
        data.describe(clause, host);
        let device =
            (env.device.allocate_for(host, None)).map_err(|refusal| self.blame(refusal))?;
        let entry = Entry::new(host, device, Owner::Table, self.origin, data);
        let Ok(claim) = env.table.insert(entry, &mut [], true) else {
            env.release_memory(device, false);
            return Ok(None);
        };
        tool::created(self, &claim);
        let copied = match clause.has(Flags::TO_DEVICE) {
            true => self.transfer(&claim, host, Direction::ToDevice, Purpose::Data),
            false => {
                tool::blank(self, &claim);
                Ok(())
            }
        };
        // A runtime may have joined meanwhile.
        let lend = |()| match rules.lends_to.is_nobody() {
            true => Ok(()),
            false => env.lend(&claim),
        };
        if let Err(failure) = (copied.and_then(|()| self.fill_link_pointer(&claim))).and_then(lend)
        {
            self.remove(claim);
            return Err(failure);
        }
        let (entry, raised) = claim.publish_with(|state| rules.raise(&mut state.counts, count));
        raised.map(|()| Some(entry))
    }

    /// False if nothing has been done, and it takes more than this.
    #[inline]
    pub fn exit_lone(&mut self, clause: &Clause) -> Result<bool> {
        let entry = self
            .is_lone(clause)
            .then(|| self.env.table.containing(clause.range));
        let Some(entry) = entry.flatten() else {
            return Ok(false);
        };
        let (rules, count) = (self.rules(), clause.count(Count::Dynamic));
        let finalize = count == Count::Dynamic && clause.has(Flags::FINALIZE);
        let (mut before, mut is_done) = (Counts::default(), false);
        let claim = self.env.table.claim_if(entry, |entry, state| {
            before = state.counts;
            rules.lower(&mut state.counts, count, finalize);
            is_done = state.counts.is_referenced();
            let just_goes = entry.owner == Owner::Table
                && state.payload.lent == 0
                && before.is_referenced()
                && state.counts.is_zero();
            if !is_done && !just_goes {
                state.counts = before;
            }
            just_goes
        });
        let Some(claim) = claim else {
            return Ok(is_done);
        };
        if clause.has(Flags::TO_HOST) {
            self.transfer(&claim, clause.range, Direction::ToHost, Purpose::Data)
                .inspect_err(|_| claim.state().counts = before)?;
        }
        let orphans = self.remove(claim);
        if !orphans.is_empty() {
            self.forget_targets(orphans)?;
        }
        Ok(true)
    }
}
