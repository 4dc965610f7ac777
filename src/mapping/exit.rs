//! Lowers counts, copies out what loses its last reference, and removes what nothing keeps.

use std::sync::Arc;

use smallvec::SmallVec;

use super::enter::Counted;
use super::{
    Clause, Entry, Flags, MapList, Mapped, PointerClause, Requester, allocation, associate,
};
use crate::device::{ALIGNMENT, Direction, Pending, Work};
use crate::mapping::FrontEnd;
use crate::mapping::tool;
use crate::sys::error::{Result, fail};
use copresent_table::Range;
use copresent_table::{Count, Found, Owner};

/// A count that was lowered, and by how much.
struct Lowered<'a> {
    entry: &'a Arc<Entry>,
    count: Count,
    by: u32,
}

/// Pointers whose target has gone.
pub(super) type Orphans = Vec<(usize, Range)>;

impl Requester {
    /// Ends what a structured `enter` began. After a failure it is still open.
    #[inline]
    pub fn leave(&self, list: &MapList, mapped: &Mapped) -> Result<()> {
        // Queued work must be noted on an entry before another thread can remove it.
        self.mark_pending(mapped.entries())?;
        let is_done = |(clause, held): &(&Clause, &Option<Counted>)| {
            held.as_ref().is_none_or(|held| {
                held.is_structured() && !clause.has(Flags::ALWAYS) && held.entry.try_release()
            })
        };
        let done = list
            .clauses
            .iter()
            .zip(&mapped.held)
            .take_while(is_done)
            .count();
        if done == list.clauses.len() && !list.links.iter().any(PointerClause::is_counted) {
            return Ok(());
        }
        self.depart(list, mapped, done..list.clauses.len())
    }

    /// Lowers the dynamic count of whatever is present.
    pub fn exit(&self, list: &MapList) -> Result<()> {
        self.import_globals()?;
        let mut order: SmallVec<[usize; 16]> = (0..list.clauses.len()).collect();
        order.sort_unstable_by_key(|&i| list.clauses[i].order());
        let mut mapped = Mapped::default();
        mapped.held.resize_with(order.len(), || None);
        let mut last_counted = None;
        for &i in &order {
            let clause = &list.clauses[i];
            let Some(entry) = self.find_departing(clause)? else {
                continue;
            };
            let count = if clause.has(Flags::CARRIER) {
                Some(Count::Carrier)
            } else {
                let repeated =
                    last_counted.replace(Arc::as_ptr(&entry)) == Some(Arc::as_ptr(&entry));
                (!(repeated && list.once_per_entry) || clause.has(Flags::FINALIZE))
                    .then_some(clause.count(Count::Dynamic))
            };
            mapped.held[i] = Some(Counted { entry, count });
        }
        self.check_detachable(list)?;
        // Whatever the queue has been given so far may use what is about to go.
        self.mark_pending(mapped.entries())?;
        self.depart(list, &mapped, order.into_iter())
    }

    fn find_departing(&self, clause: &Clause) -> Result<Option<Arc<Entry>>> {
        if clause.has(Flags::SPAN) {
            return Ok(None);
        }
        let entry = match self.env.find_settled(clause.range) {
            Found::Inside(entry) => entry,
            Found::Partial(mut hits)
                if clause.has(Flags::IMPLICIT) || self.releases_part(clause, &hits) =>
            {
                hits.swap_remove(0)
            }
            Found::Partial(hits) if !hits.iter().all(|hit| hit.state().counts.only_carries()) => {
                return Err(self.partial(clause.range, clause.name, &hits));
            }
            _ if clause.has(Flags::PRESENT) => return Err(self.absent(clause)),
            _ => return Ok(None),
        };
        if clause.has(Flags::STRICT) {
            let counts = entry.state().counts;
            let mut after = counts;
            after.lower(Count::Dynamic, clause.has(Flags::FINALIZE));
            if after == counts && clause.has(Flags::PRESENT) {
                fail!(
                    Absent,
                    "{}, has no enter left to exit",
                    super::describe_entry(&entry)
                );
            }
            let would_go = entry.owner.is_counted() && after != counts && !after.is_referenced();
            if let Some(busy) = Self::busy(&entry, counts, &[Count::Hold]).filter(|_| would_go) {
                return Err(busy);
            }
        }
        Ok(Some(entry))
    }

    /// OpenMP may release a whole struct or array of which only one part was mapped.
    fn releases_part(&self, clause: &Clause, hits: &[Arc<Entry>]) -> bool {
        matches!(
            self.origin.front_end,
            FrontEnd::GccOpenMp | FrontEnd::LlvmOpenMp
        ) && !clause.has(Flags::TO_HOST)
            && matches!(hits, [part] if clause.range.contains(part.host))
    }

    /// All counts fall before anything is copied, and all is copied before anything is removed, so
    /// that the order of a struct's clauses does not matter.
    pub(super) fn depart(
        &self,
        list: &MapList,
        mapped: &Mapped,
        order: impl Iterator<Item = usize>,
    ) -> Result<()> {
        let clauses = || {
            (list.clauses.iter().zip(&mapped.held))
                .filter_map(|(clause, held)| Some((clause, held.as_ref()?)))
        };
        let copy_out = |(clause, held): (&Clause, &Counted)| match clause
            .range
            .intersection(held.entry.host)
        {
            Some(range) => {
                self.transfer(&held.entry, range, Direction::ToHost, false)?;
                self.mark_pending([&held.entry])
            }
            None => Ok(()),
        };
        clauses()
            .filter(|(clause, _)| clause.flags.contains(Flags::TO_HOST | Flags::ALWAYS))
            .try_for_each(copy_out)?;

        let mut lowered: SmallVec<[Lowered; 8]> = SmallVec::new();
        let mut unreferenced: SmallVec<[&Arc<Entry>; 4]> = SmallVec::new();
        for i in order {
            let Some(Counted {
                entry,
                count: Some(count @ (Count::Structured | Count::Dynamic)),
            }) = &mapped.held[i]
            else {
                continue;
            };
            let ours = unreferenced
                .last()
                .is_some_and(|last| Arc::ptr_eq(last, entry));
            let Some(mut state) = (!ours).then(|| entry.settled()).flatten() else {
                continue;
            };
            let before = state.counts;
            state.counts.lower(
                *count,
                *count == Count::Dynamic && list.clauses[i].has(Flags::FINALIZE),
            );
            lowered.push(Lowered {
                entry,
                count: *count,
                by: before.get(*count) - state.counts.get(*count),
            });
            if entry.owner.is_counted() && before.is_referenced() && !state.counts.is_referenced() {
                state.claim();
                unreferenced.push(entry);
            }
        }

        let mut orphans = Orphans::new();
        if !unreferenced.is_empty() {
            unreferenced.sort_unstable_by_key(|entry| entry.host.start());
            let is_last = |(clause, held): &(&Clause, &Counted)| {
                clause.flags & (Flags::TO_HOST | Flags::ALWAYS) == Flags::TO_HOST
                    && held.entry.owner == Owner::Table
                    && unreferenced
                        .binary_search_by_key(&held.entry.host.start(), |entry| entry.host.start())
                        .is_ok()
            };
            let going = || {
                unreferenced
                    .iter()
                    .filter(|entry| entry.state().counts.is_zero())
            };
            let prepared = (clauses().filter(is_last).try_for_each(copy_out))
                .and_then(|()| going().try_for_each(|entry| self.env.withdraw(entry)));
            if let Err(failure) = prepared {
                self.reinstate(&lowered, &unreferenced);
                return Err(failure);
            }
            for entry in unreferenced {
                orphans.extend(self.end_claim(entry)?);
            }
        }
        self.detach_all(list)?;
        self.release_carriers(list, mapped)?;
        self.forget_targets(orphans)
    }

    #[cold]
    fn reinstate(&self, lowered: &[Lowered], claimed: &[&Arc<Entry>]) {
        for Lowered { entry, count, by } in lowered {
            let counts = &mut entry.state().counts;
            counts.set(*count, counts.get(*count) + by);
        }
        for entry in claimed {
            drop(self.env.lend(entry));
            entry.publish();
        }
    }

    /// By address, since a struct may have absorbed the carrier meanwhile.
    #[inline]
    fn release_carriers(&self, list: &MapList, mapped: &Mapped) -> Result<()> {
        for (clause, held) in list.clauses.iter().zip(&mapped.held) {
            if held
                .as_ref()
                .is_some_and(|held| held.count == Some(Count::Carrier))
                && let Some(entry) = self.env.entry_at(clause.range.start())
            {
                self.lower(&entry, Count::Carrier, clause.has(Flags::FINALIZE))?;
            }
        }
        Ok(())
    }

    /// Lowers one count without copying, and removes the entry if nothing else keeps it.
    pub(super) fn lower(&self, entry: &Arc<Entry>, count: Count, finalize: bool) -> Result<()> {
        let Some(mut state) = entry.settled() else {
            return Ok(());
        };
        let before = state.counts;
        state.counts.lower(count, finalize);
        if !(entry.owner.is_counted() && state.counts.is_zero()) {
            return Ok(());
        }
        state.claim();
        drop(state);
        self.mark_pending([entry])
            .and_then(|()| self.env.withdraw(entry))
            .inspect_err(|_| {
                entry.state().counts = before;
                entry.publish();
            })?;
        self.forget_targets(self.remove(entry))
    }

    /// Removes a claimed entry if nothing keeps it, and otherwise publishes it.
    pub(super) fn end_claim(&self, entry: &Arc<Entry>) -> Result<Orphans> {
        if !entry.state().counts.is_zero() {
            entry.publish();
            return Ok(Orphans::new());
        }
        self.env.withdraw(entry).inspect_err(|_| entry.publish())?;
        Ok(self.remove(entry))
    }

    /// Removes an entry that is claimed and withdrawn.
    pub(super) fn remove(&self, entry: &Arc<Entry>) -> Orphans {
        self.note_departure(entry);
        self.env.table.remove(entry);
        self.dispose(entry, None)
    }

    /// Gives back what a removed entry had. Its memory is not reused before its work has ended.
    pub(super) fn dispose(&self, entry: &Arc<Entry>, last_work: Option<&Work>) -> Orphans {
        tool::removed(self, entry);
        let mut pending: Pending = last_work.cloned().into_iter().collect();
        pending.merge(self.env.work_reaching(entry));
        let mut state = entry.state();
        let (extras, shared_allocation) = (
            state.payload.take_extras(),
            state.payload.shared_allocation.take(),
        );
        let attachments = std::mem::take(&mut state.attachments);
        drop(state);

        let device = self.env.device;
        if entry.address_is_exposed() && entry.owner == Owner::Table {
            pending.merge(device.unseen_work().into_iter().collect());
        }
        match (entry.owner, shared_allocation) {
            (_, Some(block)) => block.pending.lock().merge(pending),
            (Owner::Table, None) => {
                let padding = entry.device.start() % ALIGNMENT;
                let memory = Range::between(entry.device.start() - padding, entry.device.end());
                device.release(memory.expect("it was allocated"), pending);
            }
            _ => pending
                .iter()
                .for_each(|work| allocation::note_work(entry.device.start(), work)),
        }
        for (slot, attachment) in attachments.iter() {
            self.unlink(slot, attachment.target);
        }
        let Some(extras) = extras else {
            return Orphans::new();
        };
        extras
            .handle
            .inspect(|&handle| associate::forget_handle(handle));
        extras
            .referrers
            .into_iter()
            .map(|slot| (slot, entry.host))
            .collect()
    }
}
