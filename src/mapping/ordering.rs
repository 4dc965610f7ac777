//! Queued work is recorded by byte range, and whoever else touches those bytes waits for that work
//! alone. With nothing queued, each question here is one load.

use std::sync::Arc;

use copresent_table::{Effect, Marks, Range};

use super::{Action, DeviceTable, Entry, Requester, Turn, tool};
use crate::device::{Pending, Work};
use crate::runtime;
use crate::sys::error::Result;

/// Binds every front end: a library's work, and work on memory that has been freed since.
const EVERYONE: u32 = 1;
/// Writes of attached pointers, and the kernels that rely on them. We make those writes, so the
/// program cannot order them, and they bind the next write or copy in any front end.
pub(super) const POINTERS: u32 = 2;
const FIRST_FRONT_END: u32 = 4;
pub(super) const ANYBODY: u32 = u32::MAX;

impl DeviceTable {
    #[inline]
    pub(super) fn is_idle(&self) -> bool {
        !self.work.may_have_work_of(ANYBODY) && !self.host_work.may_have_work_of(ANYBODY)
    }

    /// Adds the queuers' work that conflicts with an effect on some of an entry's device memory.
    pub(super) fn find_work(
        &self,
        queuers: u32,
        (entry, part): (&Arc<Entry>, Range),
        effect: Effect,
        found: &mut Marks<Work>,
    ) {
        if self.work.may_have_work_of(queuers) {
            let conflicts = [(part, effect.conflicts_from())];
            self.work.find(queuers, conflicts, found);
            self.find_work_through_pointers(queuers, vec![entry.clone()], found);
        }
    }

    /// Whether any queued work may still use the entry.
    pub fn has_work_on(&self, entry: &Arc<Entry>) -> bool {
        let mut found = Marks::default();
        self.find_work(ANYBODY, (entry, entry.device), Effect::Write, &mut found);
        found.iter().any(|mark| mark.work.event.is_pending())
    }

    /// The kernels that may follow the pointers in some of an entry, and have not ended.
    #[inline]
    pub(super) fn kernels_reaching(&self, entry: &Arc<Entry>, part: Range) -> Marks<Work> {
        let mut found = Marks::default();
        if self.work.may_have_work_of(ANYBODY) {
            self.work
                .find(ANYBODY, [(part, Effect::WriteThrough)], &mut found);
            self.find_work_through_pointers(ANYBODY, vec![entry.clone()], &mut found);
            found.drop_completed();
        }
        found
    }

    /// For kernels that reach device memory by a pointer that is about to go.
    pub(super) fn hand_down(&self, kernels: &Marks<Work>, memory: Range) {
        for mark in kernels.iter() {
            self.work
                .record(&mark.work, mark.queuer, [(memory, Effect::WriteThrough)]);
        }
    }

    /// Records whatever a library may have queued by default on memory whose address it had.
    pub(super) fn mark_unseen_work(&self, memory: Range) {
        if let Some(work) = self.device.unseen_work() {
            self.work.record(&work, EVERYONE, [(memory, Effect::Write)]);
        }
    }

    /// Waits for all work on memory that is about to go back to the driver, as host or device memory.
    pub(super) fn drain(&self, memory: Range) {
        let mut found = Marks::default();
        for hazards in [&self.work, self.host_work] {
            hazards.find(ANYBODY, [(memory, Effect::Read)], &mut found);
        }
        // A failure is its own queue's to report.
        found.iter().for_each(|mark| drop(mark.work.event.wait()));
    }

    /// Gives device memory back. The pool may hand it out again on the stream of its work, so that
    /// work now binds its own front end too. `is_exposed` says that the program had the address.
    pub(super) fn release_memory(&self, memory: Range, is_exposed: bool) {
        if !is_exposed && !self.work.may_have_work_of(ANYBODY) {
            return self.device.release(memory, Pending::default());
        }
        let mut found = Marks::default();
        self.work
            .find(ANYBODY, [(memory, Effect::Read)], &mut found);
        let unseen = is_exposed.then(|| self.device.unseen_work()).flatten();
        let works = found.iter().map(|mark| mark.work.clone()).chain(unseen);
        let pending: Pending = works.filter(|work| work.event.is_pending()).collect();
        for work in pending.iter() {
            self.work.record(work, EVERYONE, [(memory, Effect::Write)]);
        }
        self.device.release(memory, pending);
    }
}

impl Turn<'_> {
    /// Says that a library has queued work on an entry, on the requester's stream.
    pub fn mark_pending(&mut self, range: Range) -> Result<()> {
        let uses = [(self.require(range)?.device, Effect::WriteThrough)];
        if let Some(work) = self.work_so_far()? {
            self.env.work.record(&work, EVERYONE, uses);
        }
        Ok(())
    }
}

impl Requester {
    #[inline]
    pub(super) fn queuer(&self) -> u32 {
        FIRST_FRONT_END << self.origin.front_end as u32
    }

    /// Whose work the requester follows. Inside one model we add no waits.
    #[inline]
    pub(super) fn awaited(&self) -> u32 {
        let rules = self.rules();
        let follows_own = match self.origin.action {
            Action::Exit => rules.exits_follow_own_work,
            Action::Copy => rules.shares_copy_routines && runtime::has_several_front_ends(),
            Action::Kernel if rules.orders_own_work => return !POINTERS,
            _ => false,
        };
        match (rules.orders_own_work || follows_own) && self.stream.is_none() {
            true => !POINTERS,
            false => !POINTERS & !self.queuer(),
        }
    }

    /// Before an effect on host memory.
    #[inline]
    pub(super) fn order_on_host(&self, range: Range, effect: Effect) -> Result<()> {
        let (work, awaited) = (self.env.host_work, self.awaited());
        if !work.may_have_work_of(awaited) {
            return Ok(());
        }
        let mut found = Marks::default();
        work.find(awaited, [(range, effect.conflicts_from())], &mut found);
        self.follow(&found)
    }

    /// Before a copy to or from memory of any device, which may be an entry's.
    #[inline]
    pub(super) fn order_copy(
        &self,
        env: &DeviceTable,
        (entry, memory): (Option<&Arc<Entry>>, Range),
        effect: Effect,
    ) -> Result<()> {
        let awaited = self.awaited();
        if !env.work.may_have_work_of(awaited | POINTERS) {
            return Ok(());
        }
        let mut found = Marks::default();
        match entry {
            Some(entry) => env.find_work(awaited, (entry, memory), effect, &mut found),
            None => (env.work).find(awaited, [(memory, effect.conflicts_from())], &mut found),
        }
        env.work
            .find(POINTERS, [(memory, Effect::Write)], &mut found);
        self.follow(&found)
    }

    /// Before an effect on the device copy of a pointer, after the work of `queuers`.
    #[inline]
    pub(super) fn order_pointer(
        &self,
        queuers: u32,
        place: (&Arc<Entry>, Range),
        effect: Effect,
    ) -> Result<()> {
        if !self.env.work.may_have_work_of(queuers) {
            return Ok(());
        }
        let mut found = Marks::default();
        self.env.find_work(queuers, place, effect, &mut found);
        self.follow(&found)
    }

    /// A stream waits on the device, and a synchronous requester on the host.
    pub(super) fn follow(&self, marks: &Marks<Work>) -> Result<()> {
        for Work { event, stream } in marks.iter().map(|mark| &mark.work) {
            if self.stream != Some(*stream) && event.is_pending() {
                let _span = tool::wait(self);
                match self.stream {
                    Some(own) => self.env.device.backend.wait(own, event)?,
                    None => event.wait()?,
                }
            }
        }
        Ok(())
    }
}
