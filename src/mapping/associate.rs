//! Entries on the caller's memory, and removal on request.

use std::sync::Arc;

use super::entry_data::EntryData;
use super::{DeviceTable, Entry, Requester, allocation, describe_entry, opened_tables};
use crate::mapping::tool;
use crate::mapping::{FrontEnd, Origin};
use crate::sys::error::{Error, Result, fail};
use crate::sys::handle::{Handles, Kind};
use copresent_table::Range;
use copresent_table::{Clash, Count, Found, Owner};

/// Which counts stand in the way of a removal.
#[derive(Clone, Copy)]
pub enum Removal {
    /// Any. LLVM's `target data` is a dynamic count, and losing its entry loses data silently.
    IfUnused,
    /// Only holds and open regions, as both specifications have it.
    Final,
}

impl Removal {
    fn obstacles(self) -> &'static [Count] {
        match self {
            Self::IfUnused => &[Count::Hold, Count::Structured, Count::Dynamic, Count::Share],
            Self::Final => &[Count::Hold, Count::Structured],
        }
    }
}

static MAPPINGS: Handles<(&'static DeviceTable, Arc<Entry>)> = Handles::new(Kind::Mapping);

pub(super) fn forget_handle(handle: u64) {
    drop(MAPPINGS.remove(handle));
}

impl Requester {
    /// An identical repeat changes nothing.
    pub fn associate(&self, host: Range, device: usize) -> Result<()> {
        let device = Range::new(device, host.len())?;
        self.prepare()?;
        if !allocation::check_slice(self.env, device)? {
            self.env.device.backend.check_usable(device)?;
        }
        // OpenMP lets two host ranges share device memory; elsewhere that is a mistake.
        let may_alias = matches!(
            self.origin.front_end,
            FrontEnd::GccOpenMp | FrontEnd::LlvmOpenMp
        );
        let resources = EntryData::lent_to(self.lend_to());
        let entry = Arc::new(Entry::new(
            host,
            device,
            Owner::Caller,
            self.origin,
            resources,
        ));
        loop {
            match self.env.table.insert(&entry, &[], may_alias) {
                Ok(()) => break,
                Err(Clash::Device(other)) => fail!(
                    Conflict,
                    "device memory {device} is already mapped: it overlaps the device copy {} of {}",
                    other.device,
                    describe_entry(&other)
                ),
                Err(Clash::Host) => match self.env.find_settled(host) {
                    Found::Inside(old)
                        if (old.host, old.device, old.owner) == (host, device, Owner::Caller) =>
                    {
                        return Ok(());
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
                },
            }
        }
        tool::created(self, &entry);
        self.env
            .lend(&entry)
            .inspect_err(|_| drop(self.remove(&entry)))
            .map_err(|refusal| self.blame(refusal))?;
        entry.publish();
        Ok(())
    }

    /// Programs that share data by hand associate, in one model, what the other has mapped. With
    /// one table that is done already, so it is only noted, for the call that undoes it.
    pub fn associate_by_hand(&self, host: Range, device: usize) -> Result<()> {
        self.prepare()?;
        let same_memory = self
            .env
            .visible(host)
            .filter(|entry| entry.device_address(host.start()) == device);
        match same_memory.filter(|entry| {
            (entry.origin().front_end, entry.owner) != (self.origin.front_end, Owner::Caller)
        }) {
            Some(entry) => {
                _ = entry
                    .state()
                    .payload
                    .extras_mut()
                    .redundant_associations
                    .insert(host.start())
            }
            None => self.associate(host, device)?,
        }
        Ok(())
    }

    pub fn disassociate_by_hand(&self, address: usize) -> Result<()> {
        let entry = self.require(Range::byte(address)?)?;
        let was_redundant = entry
            .state()
            .payload
            .extras_mut()
            .redundant_associations
            .remove(&address);
        if was_redundant {
            Ok(())
        } else {
            self.disassociate(address, Removal::Final)
        }
    }

    pub fn disassociate(&self, address: usize, removal: Removal) -> Result<()> {
        let byte = Range::byte(address)?;
        let entry = self.require(byte)?;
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

    /// Removes an entry whatever else counts it, copying nothing. False if it had gone already.
    pub fn remove_on_request(&self, entry: &Arc<Entry>, removal: Removal) -> Result<bool> {
        let Some(mut state) = entry.settled() else {
            return Ok(false);
        };
        let counts = state.counts;
        state.claim();
        drop(state);
        let cleared = Self::busy(entry, counts, removal.obstacles())
            .map_or_else(|| self.env.withdraw(entry), Err);
        cleared.inspect_err(|_| entry.publish())?;
        self.forget_targets(self.remove(entry)).map(|()| true)
    }

    pub fn handle_of(&self, address: usize) -> Result<u64> {
        loop {
            let entry = self.require(Range::byte(address)?)?;
            if let Some(mut state) = entry.settled() {
                let handle = &mut state.payload.extras_mut().handle;
                return Ok(
                    *handle.get_or_insert_with(|| MAPPINGS.insert((self.env, entry.clone())))
                );
            }
        }
    }
}

/// Returns the entry's device address, unless the memory went with it.
pub fn release(handle: u64, origin: Origin) -> Result<Option<usize>> {
    let (env, entry) = MAPPINGS.get(handle)?;
    if entry.owner == Owner::Image {
        fail!(
            Invalid,
            "{}, is a declared global, which stays while its image does",
            describe_entry(&entry)
        );
    }
    if !Requester::now(env, origin).remove_on_request(&entry, Removal::Final)? {
        return Err(Kind::Mapping.refuse(handle));
    }
    Ok((entry.owner != Owner::Table).then(|| entry.device.start()))
}

/// Removes every entry but the declared globals, on all devices, unless one is in use.
pub fn shutdown(origin: Origin) -> Result<()> {
    let mut entries = Vec::new();
    for env in opened_tables() {
        let removable = env
            .table
            .entries()
            .into_iter()
            .filter(|entry| entry.owner != Owner::Image);
        entries.extend(removable.map(|entry| (Requester::now(env, origin), entry)));
    }
    let mut claimed = Vec::new();
    let cleared = entries.iter().try_for_each(|(by, entry)| {
        let Some(mut state) = entry.settled() else {
            return Ok(());
        };
        let counts = state.counts;
        state.claim();
        drop(state);
        claimed.push((by, entry));
        Requester::busy(entry, counts, Removal::Final.obstacles()).map_or(Ok(()), Err)
    });
    let cleared = cleared.and_then(|()| {
        claimed
            .iter()
            .try_for_each(|(by, entry)| by.env.withdraw(entry))
    });
    for (by, entry) in claimed {
        if cleared.is_ok() {
            by.remove(entry);
        } else {
            drop(by.env.lend(entry));
            entry.publish();
        }
    }
    cleared.inspect(|()| {
        opened_tables()
            .iter()
            .for_each(|env| env.device.trim_pool(0))
    })
}
