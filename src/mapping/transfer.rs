//! Copies between the two sides of an entry.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use copresent_table::section::{Shape, StridedCopy};
use copresent_table::{Effect, Found, Guard, Guards, POINTER_BYTES, Range, Use};
use smallvec::SmallVec;

use super::entry_data::EntryData;
use super::footprint::on_device;
use super::globals::Lease;
use super::turn::Side;
use super::{Action, Clause, Entry, Flags, MapList, Requester, Turn, tool};
use crate::device::Direction;
use crate::sys::error::Result;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Data,
    /// Such as a descriptor, which is not counted as the program's data.
    Bookkeeping,
}

/// What a copy does on the device and on the host.
#[inline]
fn effects(direction: Direction) -> (Effect, Effect) {
    match direction {
        Direction::ToDevice => (Effect::Write, Effect::Read),
        _ => (Effect::Read, Effect::Write),
    }
}

#[inline]
fn direction_of(clause: &Clause) -> Direction {
    match clause.has(Flags::TO_DEVICE) {
        true => Direction::ToDevice,
        false => Direction::ToHost,
    }
}

impl Requester {
    #[inline(always)]
    fn order_transfer(&self, entry: &Arc<Entry>, span: Range, direction: Direction) -> Result<()> {
        if self.env.is_idle() {
            return Ok(());
        }
        let (device_effect, host_effect) = effects(direction);
        self.order_copy(
            self.env,
            (Some(entry), on_device(entry, span)),
            device_effect,
        )?;
        self.order_on_host(span, host_effect)
    }

    #[inline]
    pub(super) fn account(
        &self,
        subject: Option<(&Arc<Entry>, Range)>,
        direction: Direction,
        bytes: usize,
    ) -> tool::Span {
        let total = match direction {
            Direction::ToDevice => Some(&self.env.bytes_to_device),
            Direction::ToHost => Some(&self.env.bytes_to_host),
            Direction::BetweenDevices | Direction::OnHost => None,
        };
        total.inspect(|total| _ = total.fetch_add(bytes as u64, Ordering::Relaxed));
        tool::transfer(self, subject, direction, bytes)
    }

    /// The entry and the range for an update, unless the clause allows it to be absent and it is.
    #[inline]
    fn updatable(&self, clause: &Clause) -> Result<Option<(Arc<Entry>, Range)>> {
        if let Some(entry) = self.env.with_visible(clause.range, Arc::clone) {
            return Ok(Some((entry, clause.range)));
        }
        match self.env.find_settled(clause.range) {
            Found::Inside(entry) => Ok(Some((entry, clause.range))),
            missed => match self.overrun_entry(clause.range, missed.hits()) {
                Some(entry) => Ok(clause
                    .range
                    .intersection(entry.host)
                    .map(|cut| (entry, cut))),
                None => self.accept_absence(clause, missed.hits()).map(|()| None),
            },
        }
    }
}

impl Turn<'_> {
    /// Copies the part of a range that lies in the entry.
    #[inline]
    pub(super) fn transfer(
        &mut self,
        guard: &impl Guard<EntryData>,
        range: Range,
        direction: Direction,
        purpose: Purpose,
    ) -> Result<()> {
        range
            .intersection(guard.entry().host)
            .map_or(Ok(()), |span| {
                self.transfer_shape(guard, span, None, direction, purpose)
            })
    }

    /// Leaves attached pointers alone on both sides. `span` runs from the shape's first byte to its
    /// last, and without a shape all of it is copied.
    #[inline(always)]
    fn transfer_shape(
        &mut self,
        guard: &impl Guard<EntryData>,
        span: Range,
        shape: Option<&Shape>,
        direction: Direction,
        purpose: Purpose,
    ) -> Result<()> {
        let lease = self.env.lease_current(guard.entry());
        let copied = self.transfer_at((guard, lease.as_ref()), span, shape, direction, purpose);
        match lease {
            Some(_) => copied.and(self.record()),
            None => copied,
        }
    }

    #[inline]
    fn transfer_at(
        &mut self,
        (guard, lease): (&impl Guard<EntryData>, Option<&Lease>),
        span: Range,
        shape: Option<&Shape>,
        direction: Direction,
        purpose: Purpose,
    ) -> Result<()> {
        let address = |host| match lease {
            Some(lease) => lease.address(host),
            None => guard.entry().device_address(host),
        };
        let (by, entry) = (self.requester(), guard.entry());
        let (device_effect, host_effect) = effects(direction);
        by.order_transfer(entry, span, direction)?;
        if self.stream.is_some() {
            self.note(Side::Device, on_device(entry, span), device_effect);
        }
        // Managed memory that is associated with itself, or a global on the CPU device.
        if address(span.start()) == span.start() {
            tool::updated_in_place(by, entry, span, direction);
            return Ok(());
        }
        by.check_host_memory(span, Some(entry))?;
        self.note(Side::Host, span, host_effect);
        let _span = (purpose == Purpose::Data).then(|| {
            by.account(
                Some((entry, span)),
                direction,
                shape.map_or(span.len(), Shape::bytes),
            )
        });
        let copy = |host: usize, bytes: usize, shape: Option<&Shape>| {
            if shape.is_none() && by.copy_quickly(entry, Range::new(host, bytes)?, direction)? {
                return Ok(());
            }
            let device = address(host);
            let (destination, source) = match direction {
                Direction::ToDevice => (device, host),
                _ => (host, device),
            };
            let mut block = StridedCopy::contiguous(destination, source, bytes);
            if let Some(shape) = shape {
                block.shape = shape.clone();
            }
            let backend = &by.env.device.backend;
            backend.copy(&block, direction, by.when())?;
            let agreed = lease.and_then(|lease| lease.agreed_address(host));
            agreed.map_or(Ok(()), |destination| {
                (block.destination, block.source) = (destination, host);
                backend.copy(&block, Direction::OnHost, by.when())
            })
        };
        let is_shown = || {
            (by.origin.action, direction, span.len())
                == (Action::Update, Direction::ToHost, POINTER_BYTES)
                && by.rules().shows_pointers
        };
        if !entry.may_hold_pointers() || entry.state().attachments.is_empty() || is_shown() {
            copy(span.start(), span.len(), shape)?;
        } else {
            let whole = Shape::contiguous(span.len());
            let shape = shape.unwrap_or(&whole);
            shape.for_each_offset(0, |offset, _| {
                let row = Range::new(span.start() + offset, shape.row_bytes())?;
                let gaps = entry.state().attachments.gaps(row);
                (gaps.into_iter()).try_for_each(|gap| copy(gap.start(), gap.len(), None))
            })?;
        }
        tool::copied(by, entry, span, direction);
        Ok(())
    }

    /// Copies each clause in the direction that it names. Links are refreshed, never counted.
    #[inline]
    pub fn update(&mut self, list: &MapList) -> Result<()> {
        tool::update(self, list);
        self.update_as(&list.clauses, None)?;
        self.attach_all(list)
    }

    /// Updates a strided block, which lies alike on both sides. The clause spans it.
    pub fn update_block(&mut self, clause: &Clause, shape: &Shape) -> Result<()> {
        self.update_as(std::slice::from_ref(clause), Some(shape))
    }

    /// Every clause is checked before anything moves.
    #[inline]
    fn update_as(&mut self, clauses: &[Clause], shape: Option<&Shape>) -> Result<()> {
        let mut found = SmallVec::<[_; 4]>::new();
        // A round that settles nothing has lost an entry to another thread.
        let uses = loop {
            for clause in clauses
                .iter()
                .filter(|clause| clause.has(Flags::TO_DEVICE | Flags::TO_HOST))
            {
                let direction = direction_of(clause);
                let updatable = self.updatable(clause)?;
                found.extend(updatable.map(|(entry, range)| (entry, range, direction)));
            }
            // A host wait comes before the guards, so that it holds up nobody else.
            for (entry, range, direction) in found.iter().filter(|_| self.stream.is_none()) {
                self.order_transfer(entry, *range, *direction)?;
            }
            let entries = found.iter().map(|(entry, ..)| entry);
            let uses = Guards::take_each(entries, |entry| Use::of(entry.clone()));
            if found.iter().all(|(entry, ..)| uses.on(entry).is_some()) {
                break uses;
            }
            found.clear();
        };
        if self.update_together(&found)? {
            return Ok(());
        }
        let copied = found.iter().try_for_each(|(entry, range, direction)| {
            let guard = uses.on(entry).expect("each entry has its guard");
            self.transfer_shape(guard, *range, shape, *direction, Purpose::Data)
        });
        copied.and(self.record())
    }
}
