//! Entries for what bridged runtimes have mapped. Each has one share, which stands for the
//! runtime's own mapping and goes with it.

use std::sync::Arc;

use copresent_table::{Count, Owner, Range};

use super::lending::{Depth, Foreign, Presence};
use super::{
    Action, DeviceTable, Entry, FrontEnd, MapList, Origin, Requester, Turn, describe_entry,
    device_tables, opened_tables, tool,
};
use crate::runtime::bridged::{self, Allocation, Bridge};
use crate::runtime::{LendTo, Runtime};
use crate::sys::error::{Result, fail};

impl DeviceTable {
    fn learner(&'static self) -> Requester {
        Requester::now(self, Origin::new(FrontEnd::Api, Action::Share, 0))
    }

    /// Departures come first, since a new mapping may have an old one's addresses.
    pub(super) fn learn(&'static self) -> Result<()> {
        let _learning = self.borrowers.learning.lock();
        self.follow_departures()?;
        let (by, number) = (self.learner(), self.number() as i32);
        for bridge in bridged::bridges() {
            let Some(borrower) = self.borrower(&(bridge.clone() as _)) else {
                continue;
            };
            while let Some(allocation) = bridge.ledger.take_arrival(number) {
                let mirror = |(host, device)| {
                    let sources = borrower.bit;
                    Turn::new(&by).mirror(host, &Foreign { device, sources })
                };
                let entry = bridge.mapping_of(number, allocation).map(mirror);
                if entry.transpose()?.flatten().is_none() {
                    bridge.ledger.decline(number, allocation);
                }
            }
        }
        Ok(())
    }

    /// Before anything is taken away, which must not copy from memory that has been freed.
    #[inline]
    pub fn learn_of_departures(&'static self) -> Result<()> {
        if !bridged::any() {
            return Ok(());
        }
        let _learning = self.borrowers.learning.lock();
        self.follow_departures()
    }

    fn follow_departures(&'static self) -> Result<()> {
        let (by, number) = (self.learner(), self.number() as i32);
        for bridge in bridged::bridges() {
            while let Some(allocation) = bridge.ledger.take_departure(number) {
                (Turn::new(&by).follow_departure(bridge, allocation))
                    .inspect_err(|_| bridge.ledger.put_departure_back(number, allocation))?;
            }
        }
        Ok(())
    }
}

impl Turn<'_> {
    /// `None` if the table has something else there.
    fn mirror(&mut self, host: Range, foreign: &Foreign) -> Result<Option<Arc<Entry>>> {
        let claim = match self.insert_foreign(host, foreign)? {
            Some(claim) => {
                claim.state().payload.lend_to = LendTo::Uninterposed;
                tool::created(self, &claim);
                Some(claim)
            }
            None => (self.env.settled_around(host))
                .filter(|entry| (entry.owner, entry.host) == (Owner::Runtime, host))
                .filter(|entry| entry.device.start() == foreign.device)
                .and_then(|entry| self.env.table.claim(&entry)),
        };
        let Some(claim) = claim else {
            return Ok(None);
        };
        let entry = Arc::clone(&claim);
        let kept =
            (self.env.lend(&claim)).and_then(|()| Ok(claim.state().counts.raise(Count::Share)?));
        self.end_claim(claim)?;
        kept.map(|()| Some(entry))
    }

    fn follow_departure(&mut self, bridge: &Bridge, gone: Allocation) -> Result<()> {
        let memory = Range::new(gone.memory, gone.host.len())?;
        let Some(entry) = (self.env.entry_at(gone.host.start()))
            .filter(|entry| entry.owner == Owner::Runtime && memory.contains(entry.device))
        else {
            return Ok(());
        };
        let counts = entry.state().counts;
        if counts.is_referenced() || counts.get(Count::Hold) != 0 {
            fail!(
                Busy,
                "{} has unmapped {}, while other code still has it mapped or held\n  \
                 try: end that code's region, enter or hold first",
                bridge.name(),
                describe_entry(&entry)
            );
        }
        entry.state().payload.sources = 0;
        if counts.get(Count::Share) > 1 {
            return self.lower(&entry, Count::Share);
        }
        let Some(claim) = self.env.table.claim(&entry) else {
            return Ok(());
        };
        self.env.withdraw(&claim)?;
        let orphans = self.remove(claim);
        self.forget_targets(orphans)
    }

    /// Runs an update with entries for the mappings that no callback has told of.
    #[inline]
    pub fn with_untold(
        &mut self,
        list: &MapList,
        update: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        if !bridged::any() {
            return update(self);
        }
        let mut entries = Vec::new();
        let found = list.clauses.iter().try_for_each(|clause| {
            let presence = (self.env).probe(clause.range, LendTo::Uninterposed, Depth::Ends);
            if let Presence::Foreign(foreign) = presence.map_err(|cause| self.blame(cause))? {
                entries.extend(self.mirror(clause.range, &foreign)?);
            }
            Ok(())
        });
        let outcome = found.and_then(|()| update(self));
        (entries.iter()).try_for_each(|entry| self.lower(entry, Count::Share))?;
        outcome
    }
}

/// Between a vendor's constructs, where it holds no lock. No device is started for a vendor alone.
pub fn catch_up_with_vendors() -> Result<()> {
    let mediates = bridged::has_two_vendors();
    let tables = match mediates {
        true => device_tables()?,
        false => opened_tables(),
    };
    let has_news = |env: &DeviceTable| {
        bridged::bridges().any(|bridge| bridge.ledger.has_arrivals(env.number() as i32))
    };
    (tables.iter())
        .filter(|env| !env.table.is_empty() || (mediates && has_news(env)))
        .try_for_each(|env| env.enrol(LendTo::Uninterposed))
}

/// Lends to a runtime that was loaded after the data was mapped, and otherwise calls nothing.
pub fn lend_to_latecomer(bridge: &Arc<Bridge>) -> Result<()> {
    let runtime: Arc<dyn Runtime> = bridge.clone();
    (opened_tables().iter())
        .filter(|env| !env.table.is_empty() && bridged::is_in_service(bridge))
        .try_for_each(|env| env.enrol_one(&runtime))
}

/// For a callback that may hold its runtime's lock. What is left, and any failure, comes up again
/// in the next construct.
pub fn try_to_follow_departures() {
    for env in opened_tables() {
        if let Some(_learning) = env.borrowers.learning.try_lock() {
            drop(env.follow_departures());
        }
    }
}

/// Whether a bridged runtime has the address from us: on that device and at that device address, if
/// they are given.
pub fn is_on_loan(
    bridge: &Arc<Bridge>,
    number: Option<i32>,
    host: usize,
    device: Option<usize>,
) -> bool {
    let is_named = |env: &&DeviceTable| number.is_none_or(|number| env.number() as i32 == number);
    opened_tables().iter().filter(is_named).any(|env| {
        let bit = (env.borrower(&(bridge.clone() as _))).map_or(0, |borrower| borrower.bit);
        env.visible_at(host).is_some_and(|entry| {
            let lent = entry.state().payload.lent;
            lent & bit != 0 && device.is_none_or(|device| entry.device_address(host) == device)
        })
    })
}
