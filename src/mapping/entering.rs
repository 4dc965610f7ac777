//! The part of an enter that may allocate, copy and lend, and its undoing.

mod carriers;

use std::sync::Arc;

use copresent_table::{Count, Effect, Found, Guards, Owner, Range, Use};
use smallvec::SmallVec;

use super::enter::Counted;
use super::entry_data::{Claim, EntryData, SharedAllocation};
use super::lending::{Depth, Presence};
use super::removal::Orphans;
use super::transfer::Purpose;
use super::{Absent, Clause, Entry, Flags, MapList, Mapped, Requester, Role, Turn, tool};
use crate::device::{ALIGNMENT, Direction};
use crate::sys::error::Result;

/// What a `SPAN` clause leaves for the members that follow it.
enum OpenSpan {
    /// Their entries go in this block, from this address on.
    Split(Range, Arc<SharedAllocation>, usize),
    /// Some members are present, so no more can be added: they would not lie beside them.
    Incomplete(Range, Vec<Arc<Entry>>),
}

/// Takes clauses in address order, so that threads cannot wait for each other's claims in a circle.
pub(super) struct Entering<'t, 'a> {
    turn: &'t mut Turn<'a>,
    by: &'a Requester,
    count: Count,
    /// The entries whose data this enter brings: new ones, and those that were only kept.
    claims: Guards<Claim>,
    span: Option<OpenSpan>,
    last_counted: Option<*const Entry>,
    /// Each new entry that stands in the place of carriers, and those, in address order.
    absorbed: Vec<(Arc<Entry>, Vec<Claim>)>,
}

impl<'t, 'a> Entering<'t, 'a> {
    /// Finds or makes an entry for each clause that has none yet. A failure takes back every count
    /// in `mapped`.
    pub fn run(
        turn: &'t mut Turn<'a>,
        list: &MapList,
        count: Count,
        mapped: &mut Mapped,
    ) -> Result<()> {
        let mut entering = Self {
            by: turn.requester(),
            turn,
            count,
            claims: Guards::default(),
            span: None,
            last_counted: None,
            absorbed: Vec::new(),
        };
        entering
            .bring(list, mapped)
            .inspect_err(|_| entering.abandon(mapped))
    }

    fn bring(&mut self, list: &MapList, mapped: &mut Mapped) -> Result<()> {
        let by = self.by;
        let mut order: SmallVec<[usize; 16]> = (0..list.clauses.len())
            .filter(|&i| mapped.counted[i].is_none())
            .collect();
        order.sort_unstable_by_key(|&i| list.clauses[i].order());
        for &i in &order {
            let clause = &list.clauses[i];
            mapped.counted[i] = self.admit(clause)?;
            if let Some(entry) = mapped.entry(i) {
                self.copy_in(clause, entry)?;
            }
        }
        for claim in self.claims.iter().filter(|claim| claim.is_new()) {
            by.env.lend(claim).map_err(|refusal| by.blame(refusal))?;
            by.fill_link_pointer(claim)?;
        }
        if self.count == Count::Dynamic {
            self.turn.note_named(list, mapped, Effect::Write);
        }
        self.turn.record()?;
        self.span = None;
        let orphans = self.remove_absorbed();
        self.claims.drain().for_each(Claim::publish);
        for i in order {
            let clause = &list.clauses[i];
            if mapped.counted[i].is_none() && clause.role == Role::Pointer {
                mapped.counted[i] = self.count_section(clause)?;
            }
        }
        self.turn.forget_targets(orphans)
    }

    fn admit(&mut self, clause: &Clause) -> Result<Option<Counted>> {
        // A round that settles nothing has lost a race with another thread.
        loop {
            let entry = match self.by.env.table.find(clause.range) {
                Found::Inside(entry) => Some(entry),
                Found::Partial(hits) => self.resolve_overlap(clause, hits)?,
                Found::Absent => match self.probe(clause)? {
                    Presence::Ours => None,
                    Presence::Foreign(foreign) => (self.turn)
                        .insert_foreign(clause.range, &foreign)?
                        .map(|claim| self.keep_new(clause, claim)),
                    Presence::Absent if clause.if_absent == Absent::Fail => {
                        return Err(self.by.absent(clause));
                    }
                    Presence::Absent if clause.if_absent == Absent::Skip => return Ok(None),
                    Presence::Absent
                        if clause.role == Role::Span && self.by.rules().splits_structs =>
                    {
                        return self.open_split_span(clause).map(|()| None);
                    }
                    Presence::Absent => self.create(clause)?,
                },
            };
            if let Some(entry) = entry
                && let Some(counted) = self.count(clause, entry)?
            {
                return Ok(Some(counted));
            }
        }
    }

    fn probe(&self, clause: &Clause) -> Result<Presence> {
        let by = self.by;
        (by.env.probe(clause.range, by.rules().lends_to, Depth::Ends))
            .map_err(|refusal| by.blame(refusal))
    }

    /// `None` if the entry has gone.
    fn count(&mut self, clause: &Clause, entry: Arc<Entry>) -> Result<Option<Counted>> {
        let by = self.by;
        let is_reference = clause.is_reference();
        // A structured count is taken back clause by clause, so there a repeat does no harm.
        let is_repeat = is_reference
            && by.rules().counts_once
            && self.count != Count::Structured
            && self.last_counted == Some(Arc::as_ptr(&entry));
        // The exit can then tell the carrier from a struct that has no other member.
        let is_whole = self.count == Count::Dynamic
            && (entry.owner, entry.host) == (Owner::Table, clause.range);
        let take = |state: &mut _, may_carry| match is_repeat {
            true => Ok(None),
            false => by.take_count(clause, state, self.count, may_carry || is_whole),
        };
        let count = if let Some(claim) = self.claims.on(&entry) {
            let mut state = entry.state();
            // A struct that this very list maps is no carrier, unless nothing else is in it.
            let may_carry = claim.is_new() && !state.counts.is_referenced();
            take(&mut state, may_carry)?
        } else {
            let Some(mut state) = entry.settled() else {
                return Ok(None);
            };
            let needs_data = is_reference && entry.is_only_kept(&state);
            let count = take(&mut state, false)?;
            if needs_data {
                self.claims.add(by.env.table.claim_settled(&entry, state));
            }
            count
        };
        if is_reference {
            self.last_counted = Some(Arc::as_ptr(&entry));
        }
        Ok(Some(Counted { entry, count }))
    }

    /// A pointer to the start of an array of which only a later section is mapped.
    fn count_section(&self, clause: &Clause) -> Result<Option<Counted>> {
        let Some(entry) = self.by.env.entry_for_pointer(clause.range.start()) else {
            return Ok(None);
        };
        let count = match entry.settled() {
            None => return Ok(None),
            // It could not be undone: the exit will not find the section this way.
            Some(_) if self.count == Count::Dynamic => None,
            Some(mut state) => self.by.take_count(clause, &mut state, self.count, false)?,
        };
        Ok(Some(Counted { entry, count }))
    }

    fn copy_in(&mut self, clause: &Clause, entry: &Arc<Entry>) -> Result<()> {
        let claim = self.claims.on(entry);
        let brings_data = claim.is_some() && entry.owner == Owner::Table;
        let is_asked = clause.has(Flags::TO_DEVICE) && (brings_data || clause.has(Flags::ALWAYS));
        let (is_wanted, purpose) = match clause.role == Role::Carrier {
            true => (
                is_asked
                    || brings_data && !entry.is_visible() && !entry.state().counts.is_referenced(),
                Purpose::Bookkeeping,
            ),
            false => (is_asked, Purpose::Data),
        };
        let (range, up) = (clause.range, Direction::ToDevice);
        match claim {
            _ if !is_wanted => Ok(()),
            Some(claim) => self.turn.transfer(claim, range, up, purpose),
            None => Use::of(entry.clone()).map_or(Ok(()), |guard| {
                self.turn.transfer(&guard, range, up, purpose)?;
                self.turn.record()
            }),
        }
    }

    /// The entry to use for a range that sticks out of those it hits.
    fn resolve_overlap(
        &mut self,
        clause: &Clause,
        hits: Vec<Arc<Entry>>,
    ) -> Result<Option<Arc<Entry>>> {
        let mut only_carriers = true;
        for hit in &hits {
            only_carriers &= match self.claims.on(hit) {
                Some(_) => false,
                None => match hit.settled() {
                    Some(state) => hit.owner == Owner::Table && state.counts.only_carries(),
                    None => return Ok(None),
                },
            };
        }
        if only_carriers && clause.if_absent != Absent::Fail {
            return self.absorb(clause, &hits);
        }
        let offset = |entry: &Arc<Entry>| entry.device_address(0);
        let one_layout = hits.iter().all(|hit| offset(hit) == offset(&hits[0]));
        let may_use_first = match one_layout {
            true => only_carriers || clause.has(Flags::IMPLICIT) || clause.role == Role::Span,
            false => clause.has(Flags::IMPLICIT) && self.by.overlooks(&hits),
        };
        if !may_use_first {
            return Err(self.by.partial(clause.range, clause.name, &hits));
        }
        let first = hits[0].clone();
        if clause.role == Role::Span {
            self.span = Some(OpenSpan::Incomplete(clause.range, hits));
        }
        Ok(Some(first))
    }

    fn open_split_span(&mut self, clause: &Clause) -> Result<()> {
        let (by, padding) = (self.by, usize::from(padding(clause, clause.range)));
        let block = SharedAllocation::new(by.env, clause.range.len() + padding, by.stream)
            .map_err(|refusal| by.blame(refusal))?;
        let device = block.memory.start() + padding;
        self.span = Some(OpenSpan::Split(clause.range, Arc::new(block), device));
        Ok(())
    }

    /// Device memory for a new entry, and what the entry must remember of it.
    fn allocate(&self, clause: &Clause, range: Range) -> Result<(Range, EntryData)> {
        let by = self.by;
        let mut data = EntryData::lent_to(by.rules().lends_to);
        let start = match &self.span {
            Some(OpenSpan::Incomplete(span, hits)) if span.contains(range) => {
                return Err(by.partial(*span, clause.name, hits));
            }
            Some(OpenSpan::Split(span, block, device)) if span.contains(range) => {
                data.extras_mut().shared_allocation = Some(block.clone());
                device + (range.start() - span.start())
            }
            _ => {
                data.padding = padding(clause, range);
                let padding = usize::from(data.padding);
                let memory = match clause.role == Role::Span {
                    true => by.env.device.allocate(range.len() + padding, by.stream),
                    false => by.env.device.allocate_for(range, by.stream),
                };
                memory.map_err(|refusal| by.blame(refusal))?.start() + padding
            }
        };
        Ok((Range::new(start, range.len())?, data))
    }

    /// `None` if another thread has got there first.
    fn create(&mut self, clause: &Clause) -> Result<Option<Arc<Entry>>> {
        let (device, data) = self.allocate(clause, clause.range)?;
        let claim = self.insert(clause.range, device, data, &mut []);
        let entry = claim.map(|claim| self.keep_new(clause, claim));
        if let Some(entry) = entry.as_ref().filter(|_| !clause.has(Flags::TO_DEVICE)) {
            tool::blank(self.by, entry);
        }
        Ok(entry)
    }

    /// If another thread has got there first, the memory goes back.
    fn insert(
        &self,
        host: Range,
        device: Range,
        data: EntryData,
        replaced: &mut [Claim],
    ) -> Option<Claim> {
        let env = self.by.env;
        let own_memory = data.own_allocation(device);
        let entry = Entry::new(host, device, Owner::Table, self.by.origin, data);
        let claim = env.table.insert(entry, replaced, true).ok();
        if let Some(memory) = own_memory.filter(|_| claim.is_none()) {
            env.release_memory(memory, false);
        }
        claim
    }

    fn keep_new(&mut self, clause: &Clause, claim: Claim) -> Arc<Entry> {
        let entry = Arc::clone(&claim);
        if clause.name.is_some() || clause.base < entry.host.start() {
            entry.state().payload.describe(clause, entry.host);
        }
        tool::created(self.by, &entry);
        self.claims.add(claim);
        entry
    }

    /// Puts everything back as it was, copying nothing. Later failures are not the cause.
    #[cold]
    fn abandon(&mut self, mapped: &Mapped) {
        drop(self.turn.record());
        let (ours, others): (Vec<_>, Vec<_>) = (mapped.counted.iter().flatten())
            .partition(|counted| self.claims.on(&counted.entry).is_some());
        for Counted { entry, count } in ours {
            if let Some(count) = *count {
                (self.by.rules()).lower(&mut entry.state().counts, count, false);
            }
        }
        let (claims, mut orphans): (Vec<_>, _) = (self.claims.drain().collect(), Orphans::new());
        for mut claim in claims.into_iter().rev() {
            self.put_back(&mut claim);
            orphans.extend(self.turn.end_claim(claim).unwrap_or_default());
        }
        self.turn.uncount(others.into_iter());
        drop(self.turn.forget_targets(orphans));
    }
}

/// A struct's members keep their alignment.
fn padding(clause: &Clause, range: Range) -> u8 {
    let padding = u8::try_from(range.start() % ALIGNMENT).expect("no alignment is above 256");
    if clause.role == Role::Span {
        padding
    } else {
        0
    }
}
