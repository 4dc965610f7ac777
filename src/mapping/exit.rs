//! Lowers counts, copies out what loses its last reference, and removes what nothing keeps.

use std::sync::Arc;

use copresent_table::{Count, Counts, Effect, Found, Guards, Owner, Use};
use smallvec::SmallVec;

use super::detach::Detached;
use super::enter::Counted;
use super::entry_data::Claim;
use super::removal::Orphans;
use super::transfer::Purpose;
use super::{Absent, Clause, Entry, Flags, MapList, Mapped, Requester, Role, Turn, describe_entry};
use crate::device::Direction;
use crate::sys::error::{Result, fail};
use crate::sys::loader;

/// An entry's counts before and after they were lowered.
type Lowered<'a> = SmallVec<[(&'a Arc<Entry>, Counts, Counts); 4]>;

impl Requester {
    fn find_departing(&self, clause: &Clause) -> Result<Option<Arc<Entry>>> {
        if clause.role == Role::Span {
            return Ok(None);
        }
        let entry = match self.env.find_settled(clause.range) {
            Found::Inside(entry) => entry,
            Found::Partial(mut hits)
                if clause.has(Flags::IMPLICIT) || self.releases_part(clause, &hits) =>
            {
                hits.swap_remove(0)
            }
            missed => return self.accept_absence(clause, missed.hits()).map(|()| None),
        };
        if self.rules().strict {
            self.check_strictly(clause, &entry)?;
        }
        Ok(Some(entry))
    }

    fn releases_part(&self, clause: &Clause, hits: &[Arc<Entry>]) -> bool {
        self.rules().releases_parts
            && !clause.has(Flags::TO_HOST)
            && matches!(hits, [part] if clause.range.contains(part.host))
            && !self.overlooks(hits)
    }

    fn check_strictly(&self, clause: &Clause, entry: &Entry) -> Result<()> {
        let counts = entry.state().counts;
        let mut after = counts;
        (self.rules()).lower(&mut after, Count::Dynamic, clause.has(Flags::FINALIZE));
        if after == counts && clause.if_absent == Absent::Fail {
            fail!(
                Absent,
                "{}, has no enter left to exit",
                describe_entry(entry)
            );
        }
        let would_go = entry.owner.is_counted() && after != counts && !after.is_referenced();
        let busy = Self::busy(entry, counts, &[Count::Hold]);
        busy.filter(|_| would_go).map_or(Ok(()), Err)
    }
}

impl Turn<'_> {
    /// Ends what an enter with a structured or region count began. After a failure it is still open.
    #[inline]
    pub fn end_structured(&mut self, list: &MapList, mapped: &Mapped) -> Result<()> {
        let links = if mapped.is_repeatable {
            &[]
        } else {
            &list.links[..]
        };
        let detached = self.lower_attach_counts(links)?;
        let is_done = |(clause, counted): &(&Clause, &Option<Counted>)| {
            counted.as_ref().is_none_or(|counted| {
                counted.is_structured() && !clause.has(Flags::ALWAYS) && counted.entry.try_release()
            })
        };
        let clauses = list.clauses.iter().zip(&mapped.counted);
        let done = clauses.take_while(is_done).count();
        if done == list.clauses.len() && detached.is_empty() {
            return Ok(());
        }
        self.lower_all(list, mapped, done..list.clauses.len(), &detached)
    }

    /// An exit may have removed an entry under an OpenMP region. The region's end then acts on
    /// whichever entry has the data now.
    pub fn end_region(&mut self, list: &MapList, mapped: &Mapped) -> Result<()> {
        if mapped.entries().all(|entry| entry.is_visible()) {
            return self.end_structured(list, mapped);
        }
        let current = |(clause, counted): (&Clause, &Option<Counted>)| {
            let Counted { entry, count } = counted.as_ref()?;
            let may_be_replaced = !entry.is_visible() && *count != Some(Count::Structured);
            let entry = match may_be_replaced.then(|| self.env.find_settled(clause.range)) {
                Some(Found::Inside(successor)) => successor,
                _ => entry.clone(),
            };
            let count = *count;
            Some(Counted { entry, count })
        };
        let mapped = Mapped {
            counted: (list.clauses.iter().zip(&mapped.counted).map(current)).collect(),
            is_repeatable: mapped.is_repeatable,
        };
        self.end_structured(list, &mapped)
    }

    /// Lowers the dynamic count of whatever is present.
    #[inline]
    pub fn exit(&mut self, list: &MapList) -> Result<()> {
        match self.lone_clause(list).filter(|_| list.links.is_empty()) {
            Some(clause) if self.exit_lone(clause)? => Ok(()),
            _ if list.clauses.is_empty() => {
                self.check_detachable(list)?;
                let detached = self.lower_attach_counts(&list.links)?;
                self.restore_detached(&detached)
            }
            _ => self.exit_each(list),
        }
    }

    fn exit_each(&mut self, list: &MapList) -> Result<()> {
        let mut order: SmallVec<[usize; 16]> = (0..list.clauses.len()).collect();
        order.sort_unstable_by_key(|&i| list.clauses[i].order());
        let mut mapped = Mapped::default();
        mapped.counted.resize_with(order.len(), || None);
        let mut last_counted = None;
        for i in order {
            let clause = &list.clauses[i];
            let Some(entry) = self.find_departing(clause)? else {
                continue;
            };
            let is_struct = clause.has(Flags::MAY_BE_STRUCT)
                && entry.host == clause.range
                && entry.state().counts.get(Count::Carrier) == 0;
            let count = if clause.role == Role::Carrier && !is_struct {
                Some(Count::Carrier)
            } else {
                let is_repeat =
                    last_counted.replace(Arc::as_ptr(&entry)) == Some(Arc::as_ptr(&entry));
                (!(is_repeat && self.rules().counts_once) || clause.has(Flags::FINALIZE))
                    .then_some(clause.count(Count::Dynamic))
            };
            mapped.counted[i] = Some(Counted { entry, count });
        }
        self.check_detachable(list)?;
        self.note_named(list, &mapped, Effect::Read);
        let detached = self.lower_attach_counts(&list.links)?;
        self.lower_all(list, &mapped, 0..list.clauses.len(), &detached)
    }

    /// Lowers the counts of these clauses. All counts fall before anything is copied, and all is
    /// copied before anything is removed, so that the order of a struct's clauses does not matter.
    pub(super) fn lower_all(
        &mut self,
        list: &MapList,
        mapped: &Mapped,
        clauses: std::ops::Range<usize>,
        detached: &[Detached],
    ) -> Result<()> {
        let (mut lowered, mut claims) = (Lowered::new(), Guards::default());
        let prepared = self.copy_out_always(list, mapped).and_then(|()| {
            self.lower_references(list, mapped, clauses, &mut lowered, &mut claims);
            self.copy_out_last(list, mapped, &claims)
        });
        if let Err(failure) = prepared {
            self.reinstate(&lowered, claims);
            self.raise_attach_counts(detached);
            return Err(failure);
        }
        let mut orphans = Orphans::new();
        for claim in claims.drain() {
            orphans.extend(self.end_claim(claim)?);
        }
        self.release_carriers(list, mapped, &mut orphans)?;
        self.restore_detached(detached)?;
        self.forget_targets(orphans)
    }

    fn copy_out_always(&mut self, list: &MapList, mapped: &Mapped) -> Result<()> {
        for (clause, entry) in mapped.pairs(list) {
            if clause.flags.contains(Flags::TO_HOST | Flags::ALWAYS)
                && let Some(guard) = Use::of(entry.clone())
            {
                self.transfer(&guard, clause.range, Direction::ToHost, Purpose::Data)?;
                self.record()?;
            }
        }
        Ok(())
    }

    /// Claims, in address order, each entry that loses its last reference.
    fn lower_references<'m>(
        &self,
        list: &MapList,
        mapped: &'m Mapped,
        clauses: std::ops::Range<usize>,
        lowered: &mut Lowered<'m>,
        claims: &mut Guards<Claim>,
    ) {
        let reference = |i: usize| {
            let Counted { entry, count } = mapped.counted[i].as_ref()?;
            let count = count.filter(|&count| count != Count::Carrier)?;
            let finalize = count == Count::Dynamic && list.clauses[i].has(Flags::FINALIZE);
            Some((entry, count, finalize))
        };
        let mut references: SmallVec<[_; 8]> = clauses.filter_map(reference).collect();
        references.sort_unstable_by_key(|(entry, ..)| (entry.host.start(), Arc::as_ptr(entry)));
        for on_entry in references.chunk_by(|a, b| Arc::ptr_eq(a.0, b.0)) {
            let entry = on_entry[0].0;
            let Some(mut state) = entry.settled() else {
                continue;
            };
            let before = state.counts;
            for &(_, count, finalize) in on_entry {
                self.rules().lower(&mut state.counts, count, finalize);
            }
            lowered.push((entry, before, state.counts));
            let is_last = match before.is_referenced() {
                true => !state.counts.is_referenced(),
                false => state.counts.is_zero(),
            };
            if entry.owner.is_counted() && is_last {
                claims.add(self.env.table.claim_settled(entry, state));
            }
        }
    }

    /// The last steps that can be undone.
    fn copy_out_last(
        &mut self,
        list: &MapList,
        mapped: &Mapped,
        claims: &Guards<Claim>,
    ) -> Result<()> {
        let may_be_constant = self.rules().downloads_constants;
        let is_constant = |clause: &Clause| {
            may_be_constant
                && clause.has(Flags::IMPLICIT)
                && loader::is_constant(clause.range.start())
        };
        for (clause, entry) in mapped.pairs(list) {
            if clause.flags & (Flags::TO_HOST | Flags::ALWAYS) == Flags::TO_HOST
                && let Some(claim) = claims.on(entry).filter(|_| entry.owner == Owner::Table)
                && !is_constant(clause)
            {
                self.transfer(claim, clause.range, Direction::ToHost, Purpose::Data)?;
            }
        }
        self.record()?;
        let mut going = claims.iter().filter(|claim| claim.state().counts.is_zero());
        going.try_for_each(|claim| self.env.withdraw(claim))
    }

    #[cold]
    fn reinstate(&mut self, lowered: &Lowered, claims: Guards<Claim>) {
        drop(self.record());
        for (entry, before, after) in lowered {
            entry.state().counts.restore(*before, *after);
        }
        claims.iter().for_each(|claim| drop(self.env.lend(claim)));
    }

    /// By address, since a struct may have absorbed the carrier meanwhile.
    #[inline]
    fn release_carriers(
        &mut self,
        list: &MapList,
        mapped: &Mapped,
        orphans: &mut Orphans,
    ) -> Result<()> {
        for (clause, counted) in list.clauses.iter().zip(&mapped.counted) {
            if (counted.as_ref()).is_some_and(|counted| counted.count == Some(Count::Carrier)) {
                let by = if clause.has(Flags::FINALIZE) {
                    u32::MAX
                } else {
                    1
                };
                orphans.extend(self.lower_carrier(clause.range.start(), by)?);
            }
        }
        Ok(())
    }
}
