//! A global that several images hold. Exactly one of their copies is current.
//!
//! The entry has the address of one copy, its home. Queued work on any copy is recorded there.

use std::sync::Arc;

use copresent_table::section::StridedCopy;
use copresent_table::{Effect, Marks};
use parking_lot::{Condvar, Mutex, MutexGuard};

use crate::device::{Direction, When};
use crate::mapping::ordering::ANYBODY;
use crate::mapping::{Entry, Requester, tool};
use crate::sys::error::Result;
use crate::sys::host;

pub(super) struct DualGlobal {
    pub entry: Arc<Entry>,
    /// Held while a copy is brought up to date. Lock order: after claims, before the table's.
    state: Mutex<State>,
    released: Condvar,
}

struct State {
    current: usize,
    /// Running kernels and copies, for which `current` stays as it is.
    users: usize,
    /// Holds back later kernels, so that they cannot starve one that needs another copy.
    is_reserved: bool,
    /// Its home may have been unloaded.
    is_gone: bool,
    /// On the CPU device GCC's copy is the host's variable, which the program may assign at any
    /// time. While it is not current, this is what it held when it last agreed with the device.
    agreed: Option<Vec<u8>>,
}

struct Reservation(Arc<DualGlobal>);

impl Drop for Reservation {
    fn drop(&mut self) {
        self.0.state.lock().is_reserved = false;
        self.0.released.notify_all();
    }
}

/// The use of one copy. Work that is queued on it must be recorded before this goes.
pub struct Lease {
    global: Arc<DualGlobal>,
    start: usize,
    agreed: Option<usize>,
    /// For a copy that has not become current: what it held at the start.
    loan: Option<(Reservation, Vec<u8>)>,
}

impl Lease {
    pub(super) fn entry(&self) -> &Arc<Entry> {
        &self.global.entry
    }

    pub fn address(&self, host: usize) -> usize {
        (self.start).wrapping_add(host.wrapping_sub(self.entry().host.start()))
    }

    /// Where a transfer must also put the host's bytes; see [`State::agreed`].
    pub fn agreed_address(&self, host: usize) -> Option<usize> {
        Some(self.agreed? + (host - self.entry().host.start()))
    }

    /// After a kernel: brings home what it has written to a copy that is not current.
    pub(super) fn end(self, by: &Requester) -> Result<()> {
        let Some((_, before)) = &self.loan else {
            return Ok(());
        };
        if let Some(stream) = by.stream {
            by.env.device.backend.synchronize(stream)?;
        }
        (self.global).copy_changes(by, self.start, self.global.home(), before)
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.global.state.lock().users -= 1;
        self.global.released.notify_all();
    }
}

impl DualGlobal {
    pub fn new(entry: Arc<Entry>) -> Arc<Self> {
        let state = State {
            current: entry.device.start(),
            users: 0,
            is_reserved: false,
            is_gone: false,
            agreed: None,
        };
        Arc::new(Self {
            entry,
            state: Mutex::new(state),
            released: Condvar::new(),
        })
    }

    pub fn home(&self) -> usize {
        self.entry.device.start()
    }

    /// For when the host's variable becomes one of the copies.
    pub fn add_host_copy(&self) {
        let (mut state, variable) = (self.state.lock(), self.entry.host);
        if state.current != variable.start() && state.agreed.is_none() {
            state.agreed = Some(host::with_bytes(variable, <[u8]>::to_vec));
        }
    }

    pub fn retire(&self) {
        self.state.lock().is_gone = true;
    }

    /// Waits for no kernel.
    pub fn lease_current(self: &Arc<Self>) -> Lease {
        let mut state = self.state.lock();
        let current = state.current;
        self.lease_at(&mut state, current)
    }

    /// Brings the copy at `start` up to date, once nothing else uses the global. A thread takes
    /// these in address order, and before any by `lease_current`.
    pub fn lease(self: &Arc<Self>, by: &Requester, start: usize) -> Result<Lease> {
        let reservation = self.reserve();
        let mut state = self.state.lock();
        if state.current != start {
            self.await_idle(by, &mut state)?;
        }
        if state.current == start || state.is_gone {
            return Ok(self.lease_at(&mut state, start));
        }
        if start == self.home() || !self.home_is_known() {
            self.make_current(by, &mut state, start)?;
            return Ok(self.lease_at(&mut state, start));
        }
        self.make_current(by, &mut state, self.home())?;
        self.refresh(by, &mut state, start)?;
        let before = self.read(by, start)?;
        let mut lease = self.lease_at(&mut state, start);
        lease.loan = Some((reservation, before));
        Ok(lease)
    }

    fn lease_at(self: &Arc<Self>, state: &mut State, start: usize) -> Lease {
        state.users += 1;
        Lease {
            global: self.clone(),
            start,
            agreed: (state.agreed.as_mut()).map(|bytes| bytes.as_mut_ptr() as usize),
            loan: None,
        }
    }

    fn reserve(self: &Arc<Self>) -> Reservation {
        let mut state = self.state.lock();
        (self.released).wait_while(&mut state, |state| state.is_reserved);
        state.is_reserved = true;
        Reservation(self.clone())
    }

    /// Whether the home copy can be used without our knowledge, and so must stay the current one.
    fn home_is_known(&self) -> bool {
        let state = self.entry.state();
        self.entry.address_is_exposed()
            || state.payload.lent != 0
            || state.attachments.referrers().next().is_some()
    }

    fn await_idle(&self, by: &Requester, state: &mut MutexGuard<State>) -> Result<()> {
        loop {
            if state.users != 0 {
                MutexGuard::unlocked(state, || {
                    let _span = tool::wait(by);
                    (self.released).wait_while(&mut self.state.lock(), |state| state.users != 0);
                });
                continue;
            }
            let (whole, mut found) = ((&self.entry, self.entry.device), Marks::default());
            by.env.find_work(ANYBODY, whole, Effect::Write, &mut found);
            found.drop_completed();
            if found.is_empty() {
                return Ok(());
            }
            MutexGuard::unlocked(state, || Requester::now(by.env, by.origin).follow(&found))?;
        }
    }

    fn make_current(&self, by: &Requester, state: &mut State, start: usize) -> Result<()> {
        if state.current != start {
            self.refresh(by, state, start)?;
            if state.current == self.entry.host.start() {
                state.agreed = Some(self.read(by, start)?);
            }
            state.current = start;
        }
        Ok(())
    }

    /// Copies from the current copy.
    fn refresh(&self, by: &Requester, state: &mut State, start: usize) -> Result<()> {
        if let Some(agreed) = state.agreed.take_if(|_| start == self.entry.host.start()) {
            return self.copy_changes(by, state.current, start, &agreed);
        }
        let _span = self.account(by);
        let block = StridedCopy::contiguous(start, state.current, self.entry.host.len());
        (by.env.device.backend).copy(&block, Direction::BetweenDevices, When::Now)
    }

    /// Copies the bytes that differ from `before`, since others may have written to the rest.
    fn copy_changes(&self, by: &Requester, from: usize, to: usize, before: &[u8]) -> Result<()> {
        let _span = self.account(by);
        let after = self.read(by, from)?;
        let differs = |(old, new): (&u8, &u8)| old != new;
        let Some(first) = before.iter().zip(&after).position(differs) else {
            return Ok(());
        };
        let last = (before.iter().zip(&after).rposition(differs)).unwrap_or(first);
        let mut merged = self.read(by, to)?;
        for ((byte, old), new) in merged.iter_mut().zip(before).zip(&after) {
            *byte = if old == new { *byte } else { *new };
        }
        (by.env.device.backend).write(to + first, &merged[first..=last], When::Now)
    }

    fn read(&self, by: &Requester, start: usize) -> Result<Vec<u8>> {
        let mut bytes = vec![0; self.entry.host.len()];
        let block = StridedCopy::contiguous(bytes.as_mut_ptr() as usize, start, bytes.len());
        (by.env.device.backend).copy(&block, Direction::ToHost, When::Now)?;
        Ok(bytes)
    }

    fn account(&self, by: &Requester) -> tool::Span {
        let (entry, by) = (&self.entry, Requester::now(by.env, by.origin));
        let whole = Some((entry, entry.host));
        by.account(whole, Direction::BetweenDevices, entry.host.len())
    }
}
