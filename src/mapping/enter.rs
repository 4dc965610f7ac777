//! Present-or-copy: makes a list of ranges present, and counts them.

use std::sync::Arc;

use smallvec::SmallVec;

use super::entering::Entering;
use super::entry_data::EntryData;
use super::tool;
use super::{Clause, Entry, Flags, MapList, Requester};
use crate::runtime;
use crate::sys::error::Result;
use copresent_table::{Count, State};

/// The entry behind a clause, and the count that the clause has on it.
pub(super) struct Counted {
    pub entry: Arc<Entry>,
    pub count: Option<Count>,
}

/// What a list was mapped to, clause by clause.
#[derive(Default)]
pub struct Mapped {
    pub(super) held: SmallVec<[Option<Counted>; 8]>,
    /// Whether all was present and nothing was attached, so that `reenter` may be tried.
    pub is_repeatable: bool,
}

impl Mapped {
    /// `None` if the clause allowed its data to be absent, and it is.
    #[inline]
    pub fn entry(&self, clause: usize) -> Option<&Arc<Entry>> {
        self.held[clause].as_ref().map(|held| &held.entry)
    }

    pub fn entries(&self) -> impl Iterator<Item = &Arc<Entry>> + Clone {
        self.held.iter().flatten().map(|held| &held.entry)
    }
}

/// Raises the count that the clause calls for, if any.
#[inline]
pub(super) fn take_count(
    clause: &Clause,
    state: &mut State<EntryData>,
    count: Count,
    is_new: bool,
) -> Result<Option<Count>> {
    let count = match clause.has(Flags::CARRIER) {
        true if is_new || state.counts.get(Count::Carrier) != 0 => Count::Carrier,
        false if !clause.has(Flags::SPAN) => clause.count(count),
        _ => return Ok(None),
    };
    state.counts.raise(count)?;
    Ok(Some(count))
}

impl Requester {
    /// `count` is structured or dynamic. The result of a structured enter goes to `leave`.
    pub fn enter(&self, list: &MapList, count: Count) -> Result<Mapped> {
        self.prepare()?;
        let mut mapped = Mapped::default();
        let is_complete = count == Count::Structured && self.hold_present(list, &mut mapped);
        mapped.held.resize_with(list.clauses.len(), || None);
        let mut entering = Entering::new(self, list, count);
        let admitted = if is_complete {
            Ok(())
        } else {
            entering.run(list, &mut mapped)
        };
        let outcome = admitted.and_then(|()| {
            self.wait_for_entries(mapped.entries())?;
            self.attach_all(list)
        });
        if let Err(failure) = outcome {
            entering.abandon(&mapped);
            return Err(failure);
        }
        for (clause, held) in list.clauses.iter().zip(&mapped.held) {
            if let Some(held) = held.as_ref().filter(|_| clause.has(Flags::ESCAPES)) {
                held.entry.expose_address();
            }
        }
        mapped.is_repeatable = is_complete
            && mapped.held.iter().flatten().all(Counted::is_structured)
            && self.attaches_nothing(list);
        tool::used(self, list, &mapped);
        if count == Count::Dynamic {
            self.mark_pending(mapped.entries())?;
        }
        Ok(mapped)
    }

    #[inline]
    pub fn prepare(&self) -> Result<()> {
        self.env.enrol(self.lend_to())?;
        self.import_globals()
    }

    /// The path of a kernel whose data is present: the thread's cache, and no lock. Returns whether
    /// that has settled every clause.
    #[inline]
    fn hold_present(&self, list: &MapList, mapped: &mut Mapped) -> bool {
        let mut is_complete = true;
        self.env.with_cache(|cache| {
            for clause in &list.clauses {
                if self.is_absent_scalar(clause) {
                    mapped.held.push(None);
                    continue;
                }
                let entry = cache.find(&self.env.table, clause.range, Arc::clone);
                let held = entry.and_then(|entry| Counted::without_copy(clause, entry));
                is_complete &= held.is_some();
                mapped.held.push(held);
            }
        });
        is_complete
    }

    /// Most scalars are absent, which no cache can tell.
    #[inline]
    fn is_absent_scalar(&self, clause: &Clause) -> bool {
        clause.flags & (Flags::IF_PRESENT | Flags::POINTER) == Flags::IF_PRESENT
            && !runtime::any_registered()
            && self.env.table.is_vacant(clause.range)
    }

    /// Enters a list again after `leave`, if it would get just the same entries.
    #[inline]
    pub fn reenter(&self, list: &MapList, mapped: &Mapped) -> Result<bool> {
        debug_assert!(mapped.is_repeatable);
        self.prepare()?;
        if !self.attaches_nothing(list) {
            return Ok(false);
        }
        let is_as_before = |(clause, held): &(&Clause, &Option<Counted>)| match held {
            Some(held) => held.entry.try_reference(),
            None => self.is_absent_scalar(clause),
        };
        let pinned = list
            .clauses
            .iter()
            .zip(&mapped.held)
            .take_while(is_as_before)
            .count();
        let outcome = match pinned == list.clauses.len() {
            true => self.wait_for_entries(mapped.entries()).map(|()| true),
            false => Ok(false),
        };
        if matches!(outcome, Ok(true)) {
            tool::used(self, list, mapped);
        } else {
            // Another thread may have left meanwhile, which makes ours the last reference.
            self.depart(list, mapped, 0..pinned)?;
        }
        outcome
    }
}

impl Counted {
    /// `None` if the clause may have something to copy in.
    #[inline]
    fn without_copy(clause: &Clause, entry: Arc<Entry>) -> Option<Self> {
        if !clause.has(Flags::ALWAYS | Flags::SPAN | Flags::CARRIER) {
            return entry.try_reference().then_some(Self {
                entry,
                count: Some(Count::Structured),
            });
        }
        let mut state = entry
            .settled()
            .filter(|state| !clause.has(Flags::ALWAYS) && !entry.is_only_kept(state))?;
        let count = take_count(clause, &mut state, Count::Structured, false).ok()?;
        drop(state);
        Some(Self { entry, count })
    }

    pub fn is_structured(&self) -> bool {
        self.count == Some(Count::Structured)
    }
}
