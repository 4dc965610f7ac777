//! Entries on the caller's memory.

use copresent_table::{Clash, Found, Owner, Range};

use super::entry_data::{Claim, EntryData};
use super::{Entry, Removal, Turn, allocation, describe_entry, tool};
use crate::sys::error::{Error, Result, fail};

impl Turn<'_> {
    /// An identical repeat changes nothing.
    pub fn associate(&mut self, host: Range, device: usize) -> Result<()> {
        let device = Range::new(device, host.len())?;
        if !allocation::check_slice(self.env, device)? {
            self.env.device.backend.check_usable(device)?;
        }
        if self.rules().may_alias {
            self.env.check_bounds(device)?;
        }
        let Some(claim) = self.insert_association(host, device)? else {
            return Ok(());
        };
        tool::created(self, &claim);
        if let Err(refusal) = self.env.lend(&claim) {
            self.remove(claim);
            return Err(self.blame(refusal));
        }
        claim.publish();
        Ok(())
    }

    /// `None` if that very association is there.
    fn insert_association(&self, host: Range, device: Range) -> Result<Option<Claim>> {
        let rules = self.rules();
        loop {
            let data = EntryData::lent_to(rules.lends_to);
            let entry = Entry::new(host, device, Owner::Caller, self.origin, data);
            match self.env.table.insert(entry, &mut [], rules.may_alias) {
                Ok(claim) => return Ok(Some(claim)),
                Err(Clash::Device(other)) => fail!(
                    Conflict,
                    "device memory {device} is already mapped: it overlaps the device copy {} of {}",
                    other.device,
                    describe_entry(&other)
                ),
                Err(Clash::Host) => {}
            }
            match self.env.find_settled(host) {
                Found::Inside(old)
                    if (old.host, old.device, old.owner) == (host, device, Owner::Caller) =>
                {
                    return Ok(None);
                }
                Found::Inside(old) => fail!(
                    Conflict,
                    "{host} is already mapped: it lies in {}, at {}\n  asked for by {}\n  \
                     try: remove that entry first",
                    describe_entry(&old),
                    old.device,
                    self.origin
                ),
                Found::Partial(hits) => return Err(self.partial(host, None, &hits)),
                Found::Absent => {}
            }
        }
    }

    /// Programs that share data by hand associate, in one model, what the other has mapped. With
    /// one table that is done already, so it is only noted, for the call that undoes it.
    pub fn associate_by_hand(&mut self, host: Range, device: usize) -> Result<()> {
        let is_redundant = |entry: &std::sync::Arc<Entry>| {
            entry.device_address(host.start()) == device
                && (entry.origin().front_end, entry.owner) != (self.origin.front_end, Owner::Caller)
        };
        let Some(entry) = self.env.visible(host).filter(is_redundant) else {
            return self.associate(host, device);
        };
        let mut state = entry.state();
        (state.payload.extras_mut().redundant_associations).insert(host.start());
        Ok(())
    }

    pub fn disassociate_by_hand(&mut self, byte: Range) -> Result<()> {
        let entry = self.require(byte)?;
        let was_redundant =
            (entry.state().payload.extras_mut().redundant_associations).remove(&byte.start());
        match was_redundant {
            true => Ok(()),
            false => self.disassociate(byte, Removal::Final),
        }
    }

    pub fn disassociate(&mut self, byte: Range, removal: Removal) -> Result<()> {
        let (entry, address) = (self.require(byte)?, byte.start());
        if entry.host.start() != address {
            fail!(
                Invalid,
                "{address:#x} is an interior address of {}; pass its start",
                describe_entry(&entry)
            );
        }
        if entry.owner != Owner::Caller {
            fail!(
                Invalid,
                "{}, was not associated, so it cannot be disassociated",
                describe_entry(&entry)
            );
        }
        self.remove_on_request(&entry, removal)?
            .then_some(())
            .ok_or_else(|| Error::not_present(byte))
    }
}
