//! Lending entries to runtimes, and taking them back.

use std::sync::Arc;

use parking_lot::{Mutex, RwLock};

use super::entry_data::Claim;
use super::tool;
use super::{Action, DeviceTable, FrontEnd, Origin, Requester, device_tables};
use crate::runtime::{self, Borrower, LendTo, Registered, Runtime, bridged};
use crate::sys::error::{Result, error, fail};
use crate::sys::handle::{Handles, Kind};
use copresent_table::Range;

#[derive(Default)]
pub struct Borrowers {
    current: RwLock<Arc<[Borrower]>>,
    /// Held while a runtime joins or leaves. Lock order: this, then claims on entries.
    changing: Mutex<()>,
    /// Written while the runtimes are asked what they have, and read while they are lent something,
    /// so that a loan is never taken for a runtime's own mapping. Lock order: after claims.
    probing: RwLock<()>,
    /// Held while what bridged runtimes have told is applied. Lock order: this, then claims.
    pub(super) learning: Mutex<()>,
}

/// A runtime's own copy of a range.
pub struct Foreign {
    pub device: usize,
    /// The borrowers that have it.
    pub sources: u16,
}

pub enum Presence {
    Foreign(Foreign),
    Absent,
    /// Another thread has put the range in our table meanwhile.
    Ours,
}

/// How hard to look for a runtime's mapping in a range.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// Enough if lending follows, which finds the rest.
    Ends,
    Interior,
}

fn same(a: &Arc<dyn Runtime>, b: &Arc<dyn Runtime>) -> bool {
    std::ptr::addr_eq(Arc::as_ptr(a), Arc::as_ptr(b))
}

impl DeviceTable {
    pub fn borrowers(&self) -> Arc<[Borrower]> {
        self.borrowers.current.read().clone()
    }

    pub(super) fn borrower(&self, runtime: &Arc<dyn Runtime>) -> Option<Borrower> {
        self.borrowers
            .current
            .read()
            .iter()
            .find(|borrower| same(&borrower.runtime, runtime))
            .cloned()
    }

    /// Starts runtimes that are new to this device, lends them what they have missed, and learns
    /// what the bridged ones have done.
    #[inline(always)]
    pub fn enrol(&'static self, lend_to: LendTo) -> Result<()> {
        match lend_to.is_nobody() {
            true => Ok(()),
            false => self.enrol_each(lend_to),
        }
    }

    fn enrol_each(&'static self, lend_to: LendTo) -> Result<()> {
        lend_to
            .runtimes()?
            .iter()
            .try_for_each(|runtime| self.enrol_one(runtime))?;
        match bridged::any() {
            true => self.learn(),
            false => Ok(()),
        }
    }

    pub(super) fn enrol_one(&'static self, runtime: &Arc<dyn Runtime>) -> Result<()> {
        if self.borrower(runtime).is_some() {
            return Ok(());
        }
        let Some(number) = runtime.open(self.device)? else {
            return Ok(());
        };
        let _changing = self.borrowers.changing.lock();
        if self.borrower(runtime).is_some() {
            return Ok(());
        }
        let others = self.borrowers();
        let taken = others.iter().fold(0, |taken, other| taken | other.bit);
        let bit = 1u16.checked_shl(taken.trailing_ones());
        let bit = bit
            .ok_or_else(|| error!(Invalid, "a device can serve at most {} runtimes", u16::BITS))?;
        let borrower = Borrower {
            runtime: runtime.clone(),
            number,
            bit,
        };
        self.admit(&borrower)
            .inspect_err(|_| drop(self.dismiss(&borrower)))
    }

    /// The borrower is listed first, so that entries made meanwhile are lent by their makers.
    fn admit(&'static self, borrower: &Borrower) -> Result<()> {
        let others = self.borrowers();
        let others = others.iter().filter(|other| other.bit != borrower.bit);
        *self.borrowers.current.write() = others.chain([borrower]).cloned().collect();
        self.with_each_claimed(|entry| self.lend(entry))?;
        Requester::now(self, Origin::new(FrontEnd::Api, Action::Share, 0)).bring_lent_globals_home()
    }

    fn dismiss(&'static self, borrower: &Borrower) -> Result<()> {
        let others = self.borrowers();
        *self.borrowers.current.write() = others
            .iter()
            .filter(|other| other.bit != borrower.bit)
            .cloned()
            .collect();
        self.with_each_claimed(|entry| {
            entry.state().payload.sources &= !borrower.bit;
            withdraw_from(entry, std::slice::from_ref(borrower), u16::MAX)
        })
    }

    /// Gives `work` each entry in turn, while no other thread can change it.
    pub fn with_each_claimed(
        &'static self,
        mut work: impl FnMut(&Claim) -> Result<()>,
    ) -> Result<()> {
        let entries = self.table.entries();
        (entries.iter().filter_map(|entry| self.table.claim(entry)))
            .try_for_each(|claim| work(&claim))
    }

    /// Lends an entry to all of its audience that lack it, or to none of them.
    pub(super) fn lend(&self, entry: &Claim) -> Result<()> {
        let (lend_to, had) = {
            let resources = &entry.state().payload;
            (resources.lend_to, resources.lent | resources.sources)
        };
        if lend_to.is_nobody() {
            return Ok(());
        }
        let _not_probed = self.borrowers.probing.read();
        let borrowers = self.borrowers();
        let lacks =
            |borrower: &&Borrower| had & borrower.bit == 0 && lend_to.includes(&*borrower.runtime);
        for borrower in borrowers.iter().filter(lacks) {
            // A vendor's two models may have one table.
            if borrower.runtime.is_bridged() && borrower.maps(entry.host, entry.device.start()) {
                continue;
            }
            if let Err(refusal) = borrower.lend(entry.host, entry.device.start()) {
                // The refusal is the cause, and so the better message.
                drop(withdraw_from(entry, &borrowers, !had));
                return Err(refusal);
            }
            entry.state().payload.lent |= borrower.bit;
        }
        Ok(())
    }

    /// Takes an entry back from every runtime, or from none.
    pub(super) fn withdraw(&self, entry: &Claim) -> Result<()> {
        if entry.state().payload.lent == 0 {
            return Ok(());
        }
        tool::withdrawing(self, entry);
        withdraw_from(entry, &self.borrowers(), u16::MAX).inspect_err(|_| drop(self.lend(entry)))
    }

    /// Asks the runtimes whether they have mapped a range that is not in our table.
    pub(super) fn probe(&self, range: Range, lend_to: LendTo, depth: Depth) -> Result<Presence> {
        if lend_to.is_nobody() {
            return Ok(Presence::Absent);
        }
        let _probing = self.borrowers.probing.write();
        if !self.table.is_vacant(range) {
            return Ok(Presence::Ours);
        }
        let borrowers = self.borrowers();
        let asked = || {
            borrowers
                .iter()
                .filter(|borrower| lend_to.includes(&*borrower.runtime))
        };
        let mut found: Option<(Foreign, &Borrower)> = None;
        for borrower in asked() {
            let Some(device) = borrower.find(range)? else {
                continue;
            };
            let (foreign, first) = found.get_or_insert((Foreign { device, sources: 0 }, borrower));
            if foreign.device != device {
                fail!(
                    Conflict,
                    "{range} has two device copies: {}'s at {:#x} and {}'s at {device:#x}\n  \
                     try: map it in one model only, and share it before the other uses it",
                    first.name(),
                    foreign.device,
                    borrower.name()
                );
            }
            foreign.sources |= borrower.bit;
        }
        if found.is_none() && depth == Depth::Interior {
            asked().try_for_each(|borrower| borrower.check_interior(range))?;
        }
        Ok(found.map_or(Presence::Absent, |(foreign, _)| Presence::Foreign(foreign)))
    }
}

/// In reverse order, so that a registered runtime that refuses finds the others untouched.
fn withdraw_from(entry: &Claim, borrowers: &[Borrower], among: u16) -> Result<()> {
    let lent = entry.state().payload.lent & among;
    for borrower in borrowers
        .iter()
        .rev()
        .filter(|borrower| lent & borrower.bit != 0)
    {
        borrower.withdraw(entry.host)?;
        entry.state().payload.lent &= !borrower.bit;
    }
    Ok(())
}

static RUNTIMES: Handles<Arc<Registered>> = Handles::new(Kind::Runtime);

pub fn register_runtime(registered: Registered) -> Result<u64> {
    let registered = Arc::new(registered);
    let runtime: Arc<dyn Runtime> = registered.clone();
    let device_tables = device_tables()?;
    for bridge in bridged::leave_to_program() {
        let bridge: Arc<dyn Runtime> = bridge.clone();
        runtime::unregister(&bridge);
        (device_tables.iter()).try_for_each(DeviceTable::learn_of_departures)?;
        dismiss_everywhere(device_tables, &bridge)?;
    }
    runtime::register(registered.clone());
    if let Err(refusal) = device_tables
        .iter()
        .try_for_each(|env| env.enrol_one(&runtime))
    {
        runtime::unregister(&runtime);
        drop(dismiss_everywhere(device_tables, &runtime));
        return Err(refusal);
    }
    Ok(RUNTIMES.insert(registered))
}

pub fn unregister_runtime(handle: u64) -> Result<()> {
    let registered = RUNTIMES.get(handle)?;
    let runtime: Arc<dyn Runtime> = registered.clone();
    let device_tables = device_tables()?;
    for env in device_tables {
        let source = env.borrower(&runtime).map_or(0, |borrower| borrower.bit);
        if let Some(entry) = env
            .table
            .entries()
            .iter()
            .find(|entry| entry.state().payload.sources & source != 0)
        {
            fail!(
                Busy,
                "{}, is shared from {}\n  try: unshare it first",
                super::describe_entry(entry),
                runtime.name()
            );
        }
    }
    runtime::unregister(&runtime);
    if let Err(refusal) = dismiss_everywhere(device_tables, &runtime) {
        runtime::register(registered);
        device_tables
            .iter()
            .for_each(|env| drop(env.enrol_one(&runtime)));
        return Err(refusal);
    }
    RUNTIMES.remove(handle).map(drop)
}

/// A device on which the runtime refuses keeps it.
pub fn dismiss_everywhere(
    device_tables: &'static [DeviceTable],
    runtime: &Arc<dyn Runtime>,
) -> Result<()> {
    device_tables.iter().try_for_each(|env| {
        let _changing = env.borrowers.changing.lock();
        let Some(borrower) = env.borrower(runtime) else {
            return Ok(());
        };
        env.dismiss(&borrower)
            .inspect_err(|_| drop(env.admit(&borrower)))
    })
}
