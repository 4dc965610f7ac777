//! Sharing what a runtime has mapped with the others, and holding entries.

use copresent_table::{Count, Found, Owner, Range};

use super::entry_data::{Claim, EntryData};
use super::lending::{Depth, Foreign, Presence};
use super::{Entry, Requester, Turn, describe_entry, tool};
use crate::runtime::LendTo;
use crate::sys::error::{Result, fail};

impl Turn<'_> {
    pub fn share(&mut self, range: Range) -> Result<()> {
        // A round that settles nothing has lost a race with another thread.
        loop {
            let claim = match self.env.find_settled(range) {
                Found::Inside(entry) => self.env.table.claim(&entry),
                Found::Partial(hits) => return Err(self.partial(range, None, &hits)),
                Found::Absent => self.adopt(range).map_err(|refusal| self.blame(refusal))?,
            };
            if let Some(claim) = claim {
                let shared = self.lend_to_all(&claim);
                self.end_claim(claim)?;
                return shared.map_err(|refusal| self.blame(refusal));
            }
        }
    }

    fn adopt(&self, range: Range) -> Result<Option<Claim>> {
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

    /// `None` if another thread has got there first.
    pub(super) fn insert_foreign(&self, range: Range, foreign: &Foreign) -> Result<Option<Claim>> {
        let mut data = EntryData::lent_to(LendTo::All);
        data.sources = foreign.sources;
        let device = Range::new(foreign.device, range.len())?;
        let entry = Entry::new(range, device, Owner::Runtime, self.origin, data);
        Ok(self.env.table.insert(entry, &mut [], true).ok())
    }

    fn lend_to_all(&self, entry: &Claim) -> Result<()> {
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
        let lent_to = entry.state().payload.lend_to;
        if entry.owner != Owner::Image {
            entry.state().payload.lend_to = LendTo::All;
        }
        (self.env.lend(entry)).inspect_err(|_| entry.state().payload.lend_to = lent_to)?;
        Ok(entry.state().counts.raise(Count::Share)?)
    }

    pub fn unshare(&mut self, byte: Range) -> Result<()> {
        let entry = self.require(byte)?;
        let counts = entry.state().counts;
        if counts.get(Count::Share) == 0 {
            fail!(Absent, "{}, is not shared", describe_entry(&entry));
        }
        let is_last = entry.owner == Owner::Runtime && counts.get(Count::Share) == 1;
        let obstacles = [
            Count::Hold,
            Count::Structured,
            Count::Region,
            Count::Dynamic,
        ];
        match is_last
            .then(|| Requester::busy(&entry, counts, &obstacles))
            .flatten()
        {
            Some(busy) => Err(busy),
            None => self.lower(&entry, Count::Share),
        }
    }

    pub fn hold(&mut self, range: Range) -> Result<usize> {
        loop {
            let entry = self.require(range)?;
            self.expose(&entry)?;
            if let Some(mut state) = entry.settled() {
                state.counts.raise(Count::Hold)?;
                return Ok(entry.device_address(range.start()));
            }
        }
    }

    pub fn unhold(&mut self, byte: Range) -> Result<()> {
        let entry = self.require(byte)?;
        if entry.state().counts.get(Count::Hold) == 0 {
            fail!(Absent, "{}, is not held", describe_entry(&entry));
        }
        self.lower(&entry, Count::Hold)
    }
}
