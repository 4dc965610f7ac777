//! Sharing what a runtime has mapped with the others, and holding entries.

use std::sync::Arc;

use super::entry_data::EntryData;
use super::lending::{Depth, Foreign, Presence};
use super::{Entry, Requester, describe_entry};
use crate::mapping::tool;
use crate::runtime::LendTo;
use crate::sys::error::{Result, fail};
use copresent_table::Range;
use copresent_table::{Count, Found, Owner};

impl Requester {
    pub fn share(&self, range: Range) -> Result<()> {
        self.prepare()?;
        // A round that settles nothing has lost a race with another thread.
        loop {
            let entry = match self.env.find_settled(range) {
                Found::Inside(entry) => entry
                    .settled()
                    .map(|mut state| state.claim())
                    .map(|()| entry.clone()),
                Found::Partial(hits) => return Err(self.partial(range, None, &hits)),
                Found::Absent => self.adopt(range).map_err(|refusal| self.blame(refusal))?,
            };
            if let Some(entry) = entry {
                let shared = self.lend_to_all(&entry);
                match entry.owner.is_counted() {
                    true => drop(self.end_claim(&entry)?),
                    false => entry.publish(),
                }
                return shared.map_err(|refusal| self.blame(refusal));
            }
        }
    }

    fn adopt(&self, range: Range) -> Result<Option<Arc<Entry>>> {
        let foreign = match self.env.probe(range, LendTo::All, Depth::Interior)? {
            Presence::Foreign(foreign) => foreign,
            Presence::Ours => return Ok(None),
            Presence::Absent => fail!(
                Absent,
                "{range} is not present on device {} in any runtime\n  \
                 try: share it inside the data region that maps it",
                self.env.number()
            ),
        };
        Ok(self
            .insert_foreign(range, &foreign)?
            .inspect(|entry| tool::created(self, entry)))
    }

    /// Inserts a claimed entry. `None` if another thread has got there first.
    pub(super) fn insert_foreign(
        &self,
        range: Range,
        foreign: &Foreign,
    ) -> Result<Option<Arc<Entry>>> {
        let mut resources = EntryData::lent_to(LendTo::All);
        resources.sources = foreign.sources;
        let device = Range::new(foreign.device, range.len())?;
        let entry = Arc::new(Entry::new(
            range,
            device,
            Owner::Runtime,
            self.origin,
            resources,
        ));
        Ok(self
            .env
            .table
            .insert(&entry, &[], true)
            .is_ok()
            .then_some(entry))
    }

    /// Counts a share on a claimed entry.
    fn lend_to_all(&self, entry: &Arc<Entry>) -> Result<()> {
        let sources = entry.state().payload.sources;
        let borrowers = self.env.borrowers();
        let mut sources = borrowers
            .iter()
            .filter(|borrower| sources & borrower.bit != 0);
        if let Some(source) = sources
            .find(|source| entry.is_visible() && !source.maps(entry.host, entry.device.start()))
        {
            fail!(
                Conflict,
                "{}, is stale: {} has unmapped it since\n  \
                 try: unshare it before the data region that maps it ends",
                describe_entry(entry),
                source.name()
            );
        }
        // A declared global is in its runtime already, and lending it there would be refused.
        if entry.owner != Owner::Image {
            entry.state().payload.lend_to = LendTo::All;
        }
        self.env.lend(entry)?;
        Ok(entry.state().counts.raise(Count::Share)?)
    }

    pub fn unshare(&self, address: usize) -> Result<()> {
        let entry = self.require(Range::byte(address)?)?;
        let counts = entry.state().counts;
        if counts.get(Count::Share) == 0 {
            fail!(Absent, "{}, is not shared", describe_entry(&entry));
        }
        let is_last = entry.owner == Owner::Runtime && counts.get(Count::Share) == 1;
        let obstacles = [Count::Hold, Count::Structured, Count::Dynamic];
        match is_last
            .then(|| Self::busy(&entry, counts, &obstacles))
            .flatten()
        {
            Some(busy) => Err(busy),
            None => self.lower(&entry, Count::Share, false),
        }
    }

    pub fn hold(&self, range: Range) -> Result<usize> {
        loop {
            let entry = self.require(range)?;
            if let Some(mut state) = entry.settled() {
                state.counts.raise(Count::Hold)?;
                entry.expose_address();
                return Ok(entry.device_address(range.start()));
            }
        }
    }

    pub fn unhold(&self, address: usize) -> Result<()> {
        let entry = self.require(Range::byte(address)?)?;
        if entry.state().counts.get(Count::Hold) == 0 {
            fail!(Absent, "{}, is not held", describe_entry(&entry));
        }
        self.lower(&entry, Count::Hold, false)
    }
}
