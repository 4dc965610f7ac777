//! Present-or-copy: makes a list of ranges present, and counts them.

use std::sync::Arc;

use copresent_table::{Count, Effect, State};
use smallvec::SmallVec;

use super::entering::Entering;
use super::entry_data::EntryData;
use super::{Absent, Clause, Entry, Flags, MapList, Requester, Role, Turn, tool};
use crate::runtime;
use crate::sys::error::Result;

/// The entry behind a clause, and the count that the clause has on it.
pub(super) struct Counted {
    pub entry: Arc<Entry>,
    pub count: Option<Count>,
}

impl Counted {
    #[inline]
    pub fn is_structured(&self) -> bool {
        self.count == Some(Count::Structured)
    }
}

/// What a list was mapped to, clause by clause.
#[derive(Default)]
pub struct Mapped {
    pub(super) counted: SmallVec<[Option<Counted>; 8]>,
    /// Whether all was present and nothing was attached, so that `reenter` may be tried.
    pub is_repeatable: bool,
}

impl Mapped {
    /// `None` if the clause allowed its data to be absent, and it is.
    #[inline]
    pub fn entry(&self, clause: usize) -> Option<&Arc<Entry>> {
        self.counted[clause].as_ref().map(|counted| &counted.entry)
    }

    pub fn entries(&self) -> impl Iterator<Item = &Arc<Entry>> + Clone {
        self.counted.iter().flatten().map(|counted| &counted.entry)
    }

    /// Each clause that has an entry.
    #[inline]
    pub(super) fn pairs<'a>(
        &'a self,
        list: &'a MapList,
    ) -> impl Iterator<Item = (&'a Clause, &'a Arc<Entry>)> {
        (list.clauses.iter().zip(&self.counted))
            .filter_map(|(clause, counted)| Some((clause, &counted.as_ref()?.entry)))
    }
}

impl Requester {
    /// Raises the count that the clause calls for, if any. `may_carry` lets a carrier count on an
    /// entry that is none so far.
    #[inline]
    pub(super) fn take_count(
        &self,
        clause: &Clause,
        state: &mut State<EntryData>,
        count: Count,
        may_carry: bool,
    ) -> Result<Option<Count>> {
        let count = match clause.role {
            Role::Data | Role::Pointer => clause.count(count),
            Role::Carrier if may_carry || state.counts.get(Count::Carrier) != 0 => Count::Carrier,
            Role::Carrier | Role::Span => return Ok(None),
        };
        self.rules().raise(&mut state.counts, count)?;
        Ok(Some(count))
    }

    /// The path of a kernel whose data is present: the thread's cache, and no lock. Returns whether
    /// that has settled every clause.
    #[inline]
    fn count_present(&self, list: &MapList, mapped: &mut Mapped) -> bool {
        let mut is_complete = true;
        self.env.with_cache(|cache| {
            for clause in &list.clauses {
                if self.is_absent_scalar(clause) {
                    mapped.counted.push(None);
                    continue;
                }
                let entry = cache.find(&self.env.table, clause.range, Arc::clone);
                let counted = entry.and_then(|entry| self.count_without_copy(clause, entry));
                is_complete &= counted.is_some();
                mapped.counted.push(counted);
            }
        });
        is_complete
    }

    /// `None` if the clause may have something to copy in.
    #[inline]
    fn count_without_copy(&self, clause: &Clause, entry: Arc<Entry>) -> Option<Counted> {
        if clause.is_reference() && !clause.has(Flags::ALWAYS) {
            let count = Some(Count::Structured);
            return entry.try_reference().then_some(Counted { entry, count });
        }
        let mut state = entry
            .settled()
            .filter(|state| !clause.has(Flags::ALWAYS) && !entry.is_only_kept(state))?;
        let count = self.take_count(clause, &mut state, Count::Structured, false);
        drop(state);
        count.ok().map(|count| Counted { entry, count })
    }

    /// Most scalars are absent, which no cache can tell.
    #[inline]
    fn is_absent_scalar(&self, clause: &Clause) -> bool {
        (clause.role, clause.if_absent) == (Role::Data, Absent::Skip)
            && !runtime::any_registered()
            && self.env.table.is_vacant(clause.range)
    }
}

impl Turn<'_> {
    /// Unless `count` is the dynamic one, the result goes to `end_structured`.
    #[inline]
    pub fn enter(&mut self, list: &MapList, count: Count) -> Result<Mapped> {
        let mut mapped = Mapped::default();
        self.enter_into(list, count, &mut mapped).map(|()| mapped)
    }

    /// Fills an empty `mapped`, which is too large to be passed up cheaply.
    pub fn enter_into(&mut self, list: &MapList, count: Count, mapped: &mut Mapped) -> Result<()> {
        let is_complete = count == Count::Structured && self.count_present(list, mapped);
        if !is_complete {
            if let Some(clause) = self.lone_clause(list)
                && let Some(entry) = self.enter_lone(clause, clause.count(count))?
            {
                let count = Some(clause.count(count));
                mapped.counted.clear();
                mapped.counted.push(Some(Counted { entry, count }));
            } else if !list.clauses.is_empty() {
                mapped.counted.resize_with(list.clauses.len(), || None);
                Entering::run(self, list, count, mapped)?;
            }
        }
        mapped.is_repeatable = is_complete
            && mapped.counted.iter().flatten().all(Counted::is_structured)
            && self.attaches_nothing(list);
        let attached = self
            .order_named(list, mapped)
            .and_then(|()| {
                (mapped.pairs(list))
                    .filter(|(clause, _)| clause.has(Flags::ESCAPES))
                    .try_for_each(|(_, entry)| self.expose(entry))
            })
            .and_then(|()| match mapped.is_repeatable {
                true => Ok(()),
                false => self.attach_all(list),
            });
        if let Err(failure) = attached {
            self.uncount(mapped.counted.iter().flatten());
            return Err(failure);
        }
        tool::used(self, list, mapped);
        Ok(())
    }

    /// Takes the counts of a failed enter back, copying nothing.
    #[cold]
    pub(super) fn uncount<'m>(&mut self, counted: impl Iterator<Item = &'m Counted>) {
        for Counted { entry, count } in counted {
            // The first failure is the one to report.
            count.inspect(|&count| drop(self.lower(entry, count)));
        }
    }

    /// Enters a list again after `end_structured`, if it would get just the same entries.
    #[inline]
    pub fn reenter(&mut self, list: &MapList, mapped: &Mapped) -> Result<bool> {
        debug_assert!(mapped.is_repeatable);
        if !self.attaches_nothing(list) {
            return Ok(false);
        }
        let is_as_before = |(clause, counted): &(&Clause, &Option<Counted>)| match counted {
            Some(counted) => counted.entry.try_reference(),
            None => self.is_absent_scalar(clause),
        };
        let clauses = list.clauses.iter().zip(&mapped.counted);
        let referenced = clauses.take_while(is_as_before).count();
        let outcome = match referenced == list.clauses.len() {
            true => self.order_named(list, mapped).map(|()| true),
            false => Ok(false),
        };
        if matches!(outcome, Ok(true)) {
            tool::used(self, list, mapped);
        } else {
            // Another thread may have left meanwhile, which makes ours the last reference.
            self.note_named(list, mapped, Effect::Read);
            self.record()?;
            self.lower_all(list, mapped, 0..referenced, &[])?;
        }
        outcome
    }
}
