//! Present-or-copy: makes a list of ranges present, and counts them.

use std::sync::Arc;

use smallvec::SmallVec;

use super::resources::{Resources, SharedBlock};
use super::{Clause, Entry, Flags, MapList, Operation};
use crate::device::{ALIGNMENT, Route};
use crate::error::Result;
use crate::observe;
use crate::range::Range;
use crate::runtime;
use crate::section::Block;
use crate::table::{Count, Found, Owner, State};

/// The entry behind a clause, and the count that the clause has on it.
pub(super) struct Held {
    pub entry: Arc<Entry>,
    pub count: Option<Count>,
}

/// What a list was mapped to, clause by clause.
#[derive(Default)]
pub struct Mapped {
    pub(super) held: SmallVec<[Option<Held>; 8]>,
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
fn take_count(
    clause: &Clause,
    state: &mut State<Resources>,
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

impl Operation {
    /// `count` is structured or dynamic. The result of a structured enter goes to `leave`.
    pub fn enter(&self, list: &MapList, count: Count) -> Result<Mapped> {
        self.prepare()?;
        let mut mapped = Mapped::default();
        let is_complete = count == Count::Structured && self.hold_present(list, &mut mapped);
        mapped.held.resize_with(list.clauses.len(), || None);
        let mut admission = Admission {
            op: self,
            count,
            once_per_entry: list.once_per_entry && count == Count::Dynamic,
            claims: SmallVec::new(),
            span: None,
            last_counted: None,
        };
        let admitted = if is_complete {
            Ok(())
        } else {
            admission.run(list, &mut mapped)
        };
        let outcome = admitted.and_then(|()| {
            self.wait_for_entries(mapped.entries())?;
            self.attach_all(list)
        });
        if let Err(failure) = outcome {
            admission.abandon(&mapped);
            return Err(failure);
        }
        for (clause, held) in list.clauses.iter().zip(&mapped.held) {
            if let Some(held) = held.as_ref().filter(|_| clause.has(Flags::ESCAPES)) {
                held.entry.note_escape();
            }
        }
        mapped.is_repeatable = is_complete
            && list.links.is_empty()
            && mapped.held.iter().flatten().all(Held::is_structured);
        observe::used(self, list, &mapped);
        if count == Count::Dynamic {
            self.mark_pending(mapped.entries())?;
        }
        Ok(mapped)
    }

    #[inline]
    pub fn prepare(&self) -> Result<()> {
        self.env.enrol(self.audience())?;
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
                let held = entry.and_then(|entry| Held::without_copy(clause, entry));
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
        let is_as_before = |(clause, held): &(&Clause, &Option<Held>)| match held {
            Some(held) => held.entry.pin(),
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
            observe::used(self, list, mapped);
        } else {
            for held in mapped.held[..pinned].iter().flatten() {
                self.lower(&held.entry, Count::Structured, false)?;
            }
        }
        outcome
    }
}

impl Held {
    /// `None` if the clause may have something to copy in.
    #[inline]
    fn without_copy(clause: &Clause, entry: Arc<Entry>) -> Option<Self> {
        if !clause.has(Flags::ALWAYS | Flags::SPAN | Flags::CARRIER) {
            return entry.pin().then_some(Self {
                entry,
                count: Some(Count::Structured),
            });
        }
        let mut state = entry
            .settled()
            .filter(|state| !clause.has(Flags::ALWAYS) && !entry.is_dormant(state))?;
        let count = take_count(clause, &mut state, Count::Structured, false).ok()?;
        drop(state);
        Some(Self { entry, count })
    }

    pub fn is_structured(&self) -> bool {
        self.count == Some(Count::Structured)
    }
}

/// An entry whose data this enter is bringing to the device.
struct Claim {
    entry: Arc<Entry>,
    /// Otherwise it was dormant.
    is_new: bool,
}

/// What a `SPAN` clause leaves for the members that follow it.
enum OpenSpan {
    /// Their entries go in this block.
    Split(Range, Arc<SharedBlock>, usize),
    /// Some members are present, so no more can be added: they would not lie beside them.
    Incomplete(Range, Vec<Arc<Entry>>),
}

/// Takes clauses in address order, so that threads that claim entries cannot wait in a circle,
/// and so that only the latest claim can contain the next clause.
struct Admission<'a> {
    op: &'a Operation,
    count: Count,
    once_per_entry: bool,
    claims: SmallVec<[Claim; 4]>,
    span: Option<OpenSpan>,
    last_counted: Option<*const Entry>,
}

impl Admission<'_> {
    fn run(&mut self, list: &MapList, mapped: &mut Mapped) -> Result<()> {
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
            self.op
                .env
                .lend(&claim.entry)
                .map_err(|refusal| self.op.blame(refusal))?;
            self.op.fill_link_pointer(&claim.entry)?;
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

    fn admit(&mut self, clause: &Clause) -> Result<Option<Held>> {
        // A round that settles nothing has lost a race with another thread.
        loop {
            let entry = match self.op.env.table.find(clause.range) {
                Found::Inside(entry) => Some(entry),
                Found::Partial(hits) => self.resolve_overlap(clause, hits)?,
                Found::Absent => match self
                    .op
                    .env
                    .find_foreign(clause.range, self.op.audience())
                    .map_err(|refusal| self.op.blame(refusal))?
                {
                    Some(foreign) => self
                        .op
                        .insert_foreign(clause.range, &foreign)?
                        .inspect(|entry| self.note_new(clause, entry)),
                    None if clause.has(Flags::PRESENT) => return Err(self.op.absent(clause)),
                    None if clause.has(Flags::IF_PRESENT) => return Ok(None),
                    None if clause.has(Flags::SPLIT) => {
                        return self.open_split_span(clause).map(|()| None);
                    }
                    None => self.create(clause, clause.range, &[])?,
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

    fn hold(&mut self, clause: &Clause, entry: Arc<Entry>) -> Result<Option<Held>> {
        let claim = self.claim_on(&entry).map(|claim| claim.is_new);
        let Some(mut state) = claim.map_or_else(|| entry.settled(), |_| Some(entry.state())) else {
            return Ok(None);
        };
        let is_reference = !clause.has(Flags::SPAN | Flags::CARRIER);
        if claim.is_none() && is_reference && entry.is_dormant(&state) {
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
        Ok(Some(Held { entry, count }))
    }

    /// A pointer to the start of an array of which only a later section is mapped.
    fn hold_section(&mut self, clause: &Clause) -> Result<Option<Held>> {
        let entry = self.op.env.entry_for_pointer(clause.range.start());
        let Some((entry, mut state)) = entry
            .as_ref()
            .and_then(|entry| Some((entry.clone(), entry.settled()?)))
        else {
            return Ok(None);
        };
        // A dynamic count could not be undone: the exit will not find the section this way.
        let count = (self.count == Count::Structured)
            .then(|| take_count(clause, &mut state, self.count, false));
        Ok(Some(Held {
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
            Some(range) => {
                self.op
                    .transfer(entry, range, Route::ToDevice, clause.has(Flags::CARRIER))
            }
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
            return Err(self.op.partial(clause.range, clause.name, &hits));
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
                .try_for_each(|carrier| self.op.env.withdraw(carrier))
                .and_then(|()| self.create(clause, range, carriers)),
            false => Ok(None),
        };
        let Ok(Some(entry)) = &created else {
            for carrier in claimed {
                drop(self.op.env.lend(carrier));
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
            let contents = Block::contiguous(
                entry.device_address(carrier.host.start()),
                carrier.device.start(),
                carrier.host.len(),
            );
            self.op.wait_for_entries([carrier])?;
            self.op
                .env
                .device
                .backend
                .copy(&contents, Route::BetweenDevices, self.op.lane())?;
            self.op.dispose(carrier, self.op.record_work()?.as_ref());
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
        let memory = self
            .op
            .env
            .device
            .allocate(range.len() + padding, self.op.stream);
        let memory = memory.map_err(|refusal| self.op.blame(refusal))?;
        Ok((memory, memory.start() + padding))
    }

    fn open_split_span(&mut self, clause: &Clause) -> Result<()> {
        let (memory, device) = self.allocate(clause, clause.range)?;
        let block = SharedBlock::new(self.op.env.device, memory);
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
        let op = self.op;
        let mut resources = Resources::for_audience(op.audience());
        let (device, own_memory) = match &self.span {
            Some(OpenSpan::Incomplete(span, hits)) if span.contains(range) => {
                return Err(op.partial(*span, clause.name, hits));
            }
            Some(OpenSpan::Split(span, block, device)) if span.contains(range) => {
                resources.shared_block = Some(block.clone());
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
            op.origin,
            resources,
        );
        let entry = Arc::new(entry);
        if op.env.table.insert(&entry, replaced, true).is_err() {
            own_memory.inspect(|&memory| {
                op.env
                    .device
                    .release(memory, op.record_work().into_iter().flatten().collect())
            });
            return Ok(None);
        }
        self.note_new(clause, &entry);
        op.wait_for_departed(range)?;
        Ok(Some(entry))
    }

    fn note_new(&mut self, clause: &Clause, entry: &Arc<Entry>) {
        let name = clause.name.and_then(|name| name.parse());
        let base = (clause.base < entry.host.start()).then_some(clause.base);
        if name.is_some() || base.is_some() {
            let mut state = entry.state();
            let rare = state.payload.rare_mut();
            (rare.name, rare.base) = (name, base);
        }
        observe::created(self.op, entry);
        self.claims.push(Claim {
            entry: entry.clone(),
            is_new: true,
        });
    }

    /// Puts everything back as it was, copying nothing.
    #[cold]
    fn abandon(self, mapped: &Mapped) {
        let Self { op, claims, .. } = self;
        let is_claimed = |held: &&Held| {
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
            .for_each(|claim| drop(op.end_claim(&claim.entry)));
        for held in others {
            held.count
                .inspect(|&count| drop(op.lower(&held.entry, count, false)));
        }
    }
}
