//! The part of an enter that may allocate, copy and lend, and its undoing.

use std::sync::Arc;

use smallvec::SmallVec;

use super::enter::{Counted, take_count};
use super::entry_data::{EntryData, SharedAllocation};
use super::lending::{Depth, Presence};
use super::{Clause, Entry, Flags, MapList, Mapped, Requester};
use crate::device::{ALIGNMENT, Direction};
use crate::mapping::tool;
use crate::sys::error::Result;
use copresent_table::Range;
use copresent_table::section::StridedCopy;
use copresent_table::{Count, Found, Owner};

/// An entry whose data this enter is bringing to the device.
struct Claim {
    entry: Arc<Entry>,
    /// Otherwise it was dormant.
    is_new: bool,
}

/// What a `SPAN` clause leaves for the members that follow it.
enum OpenSpan {
    /// Their entries go in this block.
    Split(Range, Arc<SharedAllocation>, usize),
    /// Some members are present, so no more can be added: they would not lie beside them.
    Incomplete(Range, Vec<Arc<Entry>>),
}

/// Takes clauses in address order, so that threads that claim entries cannot wait in a circle,
/// and so that only the latest claim can contain the next clause.
pub(super) struct Entering<'a> {
    by: &'a Requester,
    count: Count,
    once_per_entry: bool,
    claims: SmallVec<[Claim; 4]>,
    span: Option<OpenSpan>,
    last_counted: Option<*const Entry>,
}

impl<'a> Entering<'a> {
    #[inline]
    pub fn new(by: &'a Requester, list: &MapList, count: Count) -> Self {
        Self {
            by,
            count,
            once_per_entry: list.once_per_entry && count == Count::Dynamic,
            claims: SmallVec::new(),
            span: None,
            last_counted: None,
        }
    }

    /// Finds or makes an entry for each clause that has none yet.
    pub fn run(&mut self, list: &MapList, mapped: &mut Mapped) -> Result<()> {
        let mut order: SmallVec<[usize; 16]> = (0..list.clauses.len())
            .filter(|&i| mapped.held[i].is_none())
            .collect();

        order.sort_unstable_by_key(|&i| list.clauses[i].order());
        for &i in &order {
            let clause = &list.clauses[i];
            mapped.held[i] = self.admit(clause)?;
            if let Some(entry) = mapped.entry(i) {
                self.copy_in(clause, entry)?;
            }
        }
        for claim in self.claims.iter().filter(|claim| claim.is_new) {
            self.by
                .env
                .lend(&claim.entry)
                .map_err(|refusal| self.by.blame(refusal))?;
            self.by.fill_link_pointer(&claim.entry)?;
        }
        self.span = None;
        self.claims
            .drain(..)
            .for_each(|claim| claim.entry.publish());
        for i in order {
            let clause = &list.clauses[i];
            if mapped.held[i].is_none() && clause.has(Flags::POINTER) {
                mapped.held[i] = self.hold_section(clause)?;
            }
        }
        Ok(())
    }

    fn claim_on(&self, entry: &Arc<Entry>) -> Option<&Claim> {
        self.claims
            .last()
            .filter(|claim| Arc::ptr_eq(&claim.entry, entry))
    }

    fn admit(&mut self, clause: &Clause) -> Result<Option<Counted>> {
        // A round that settles nothing has lost a race with another thread.
        loop {
            let entry = match self.by.env.table.find(clause.range) {
                Found::Inside(entry) => Some(entry),
                Found::Partial(hits) => self.resolve_overlap(clause, hits)?,
                Found::Absent => match self.probe(clause)? {
                    Presence::Ours => None,
                    Presence::Foreign(foreign) => {
                        (self.by.insert_foreign(clause.range, &foreign)?)
                            .inspect(|entry| self.note_new(clause, entry))
                    }
                    Presence::Absent if clause.has(Flags::PRESENT) => {
                        return Err(self.by.absent(clause));
                    }
                    Presence::Absent if clause.has(Flags::IF_PRESENT) => return Ok(None),
                    Presence::Absent if clause.has(Flags::SPLIT) => {
                        return self.open_split_span(clause).map(|()| None);
                    }
                    Presence::Absent => self.create(clause, clause.range, &[])?,
                },
            };
            if let Some(held) = entry
                .map(|entry| self.hold(clause, entry))
                .transpose()?
                .flatten()
            {
                return Ok(Some(held));
            }
        }
    }

    fn probe(&self, clause: &Clause) -> Result<Presence> {
        let probe = self
            .by
            .env
            .probe(clause.range, self.by.lend_to(), Depth::Ends);
        probe.map_err(|refusal| self.by.blame(refusal))
    }

    fn hold(&mut self, clause: &Clause, entry: Arc<Entry>) -> Result<Option<Counted>> {
        let claim = self.claim_on(&entry).map(|claim| claim.is_new);
        let Some(mut state) = claim.map_or_else(|| entry.settled(), |_| Some(entry.state())) else {
            return Ok(None);
        };
        let is_reference = !clause.has(Flags::SPAN | Flags::CARRIER);
        if claim.is_none() && is_reference && entry.is_only_kept(&state) {
            state.claim();
            self.claims.push(Claim {
                entry: entry.clone(),
                is_new: false,
            });
        }
        let counted = self.last_counted == Some(Arc::as_ptr(&entry));
        let count = match is_reference && self.once_per_entry && counted {
            true => None,
            // A struct that this very list maps is no carrier, unless nothing else is in it.
            false => {
                let carries = claim == Some(true) && !state.counts.is_referenced();
                take_count(clause, &mut state, self.count, carries)?
            }
        };
        if is_reference {
            self.last_counted = Some(Arc::as_ptr(&entry));
        }
        drop(state);
        Ok(Some(Counted { entry, count }))
    }

    /// A pointer to the start of an array of which only a later section is mapped.
    fn hold_section(&mut self, clause: &Clause) -> Result<Option<Counted>> {
        let entry = self.by.env.entry_for_pointer(clause.range.start());
        let Some((entry, mut state)) = entry
            .as_ref()
            .and_then(|entry| Some((entry.clone(), entry.settled()?)))
        else {
            return Ok(None);
        };
        // A dynamic count could not be undone: the exit will not find the section this way.
        let count = (self.count == Count::Structured)
            .then(|| take_count(clause, &mut state, self.count, false));
        Ok(Some(Counted {
            entry,
            count: count.transpose()?.flatten(),
        }))
    }

    fn copy_in(&self, clause: &Clause, entry: &Arc<Entry>) -> Result<()> {
        let claim = self.claim_on(entry).filter(|_| entry.owner == Owner::Table);
        let wanted = match clause.has(Flags::CARRIER) {
            true => {
                claim.is_some_and(|claim| claim.is_new) && !entry.state().counts.is_referenced()
            }
            false => clause.has(Flags::TO_DEVICE) && (claim.is_some() || clause.has(Flags::ALWAYS)),
        };
        match clause.range.intersection(entry.host).filter(|_| wanted) {
            Some(range) => self.by.transfer(
                entry,
                range,
                Direction::ToDevice,
                clause.has(Flags::CARRIER),
            ),
            None => Ok(()),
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
            let counts = match self.claim_on(hit) {
                Some(_) => None,
                None => match hit.settled() {
                    Some(state) => Some(state.counts),
                    None => return Ok(None),
                },
            };
            only_carriers &=
                hit.owner == Owner::Table && counts.is_some_and(|counts| counts.only_carries());
        }
        if only_carriers && !clause.has(Flags::PRESENT) {
            return self.absorb(clause, &hits);
        }
        let offset = |entry: &Arc<Entry>| entry.device_address(0);
        let one_layout = hits.iter().all(|hit| offset(hit) == offset(&hits[0]));
        if !one_layout || !(only_carriers || clause.has(Flags::IMPLICIT | Flags::SPAN)) {
            return Err(self.by.partial(clause.range, clause.name, &hits));
        }
        let first = hits[0].clone();
        if clause.has(Flags::SPAN) {
            self.span = Some(OpenSpan::Incomplete(clause.range, hits));
        }
        Ok(Some(first))
    }

    /// Replaces entries that only carry attached pointers by one for the struct around them.
    fn absorb(&mut self, clause: &Clause, carriers: &[Arc<Entry>]) -> Result<Option<Arc<Entry>>> {
        let claim = |carrier: &&Arc<Entry>| {
            let state = carrier
                .settled()
                .filter(|state| state.counts.only_carries());
            state.map(|mut state| state.claim()).is_some()
        };
        let claimed = &carriers[..carriers.iter().take_while(claim).count()];
        let range = carriers
            .iter()
            .fold(clause.range, |range, carrier| range.hull(carrier.host));
        let created = match claimed.len() == carriers.len() {
            true => carriers
                .iter()
                .try_for_each(|carrier| self.by.env.withdraw(carrier))
                .and_then(|()| self.create(clause, range, carriers)),
            false => Ok(None),
        };
        let Ok(Some(entry)) = &created else {
            for carrier in claimed {
                drop(self.by.env.lend(carrier));
                carrier.publish();
            }
            return created;
        };
        for carrier in carriers {
            let (count, attachments) = {
                let mut old = carrier.state();
                (
                    old.counts.get(Count::Carrier),
                    std::mem::take(&mut old.attachments),
                )
            };
            let mut state = entry.state();
            let total = state.counts.get(Count::Carrier).saturating_add(count);
            state.counts.set(Count::Carrier, total);
            attachments
                .iter()
                .for_each(|(slot, attachment)| *state.attachments.get_or_insert(slot) = attachment);
            drop(state);
            let contents = StridedCopy::contiguous(
                entry.device_address(carrier.host.start()),
                carrier.device.start(),
                carrier.host.len(),
            );
            self.by.wait_for_entries([carrier])?;
            self.by.env.device.backend.copy(
                &contents,
                Direction::BetweenDevices,
                self.by.when(),
            )?;
            self.by.dispose(carrier, self.by.record_work()?.as_ref());
        }
        created
    }

    /// Memory for a range. A struct's members keep their alignment.
    fn allocate(&self, clause: &Clause, range: Range) -> Result<(Range, usize)> {
        let padding = if clause.has(Flags::SPAN) {
            range.start() % ALIGNMENT
        } else {
            0
        };
        let (device, stream) = (self.by.env.device, self.by.stream);
        let memory = match clause.has(Flags::SPAN) {
            true => device.allocate(range.len() + padding, stream),
            false => device.allocate_for(range, stream),
        };
        let memory = memory.map_err(|refusal| self.by.blame(refusal))?;
        Ok((memory, memory.start() + padding))
    }

    fn open_split_span(&mut self, clause: &Clause) -> Result<()> {
        let (memory, device) = self.allocate(clause, clause.range)?;
        let block = SharedAllocation::new(self.by.env.device, memory);
        self.span = Some(OpenSpan::Split(clause.range, block, device));
        Ok(())
    }

    /// Inserts a claimed entry for `range`. `None` if another thread has got there first.
    fn create(
        &mut self,
        clause: &Clause,
        range: Range,
        replaced: &[Arc<Entry>],
    ) -> Result<Option<Arc<Entry>>> {
        let by = self.by;
        let mut resources = EntryData::lent_to(by.lend_to());
        let (device, own_memory) = match &self.span {
            Some(OpenSpan::Incomplete(span, hits)) if span.contains(range) => {
                return Err(by.partial(*span, clause.name, hits));
            }
            Some(OpenSpan::Split(span, block, device)) if span.contains(range) => {
                resources.shared_allocation = Some(block.clone());
                (device + (range.start() - span.start()), None)
            }
            _ => self
                .allocate(clause, range)
                .map(|(memory, device)| (device, Some(memory)))?,
        };
        let entry = Entry::new(
            range,
            Range::new(device, range.len())?,
            Owner::Table,
            by.origin,
            resources,
        );
        let entry = Arc::new(entry);
        if by.env.table.insert(&entry, replaced, true).is_err() {
            own_memory.inspect(|&memory| {
                by.env
                    .device
                    .release(memory, by.record_work().into_iter().flatten().collect())
            });
            return Ok(None);
        }
        self.note_new(clause, &entry);
        by.wait_for_departed(range)?;
        Ok(Some(entry))
    }

    fn note_new(&mut self, clause: &Clause, entry: &Arc<Entry>) {
        let name = clause.name.and_then(|name| name.parse());
        let base = (clause.base < entry.host.start()).then_some(clause.base);
        if name.is_some() || base.is_some() {
            let mut state = entry.state();
            let extras = state.payload.extras_mut();
            (extras.name, extras.base) = (name, base);
        }
        tool::created(self.by, entry);
        self.claims.push(Claim {
            entry: entry.clone(),
            is_new: true,
        });
    }

    /// Puts everything back as it was, copying nothing.
    #[cold]
    pub fn abandon(self, mapped: &Mapped) {
        let Self { by, claims, .. } = self;
        let is_claimed = |held: &&Counted| {
            claims
                .iter()
                .any(|claim| Arc::ptr_eq(&claim.entry, &held.entry))
        };
        let (ours, others): (Vec<_>, Vec<_>) = mapped.held.iter().flatten().partition(is_claimed);
        for held in ours {
            held.count
                .inspect(|&count| held.entry.state().counts.lower(count, false));
        }
        claims
            .iter()
            .for_each(|claim| drop(by.end_claim(&claim.entry)));
        for held in others {
            held.count
                .inspect(|&count| drop(by.lower(&held.entry, count, false)));
        }
    }
}
