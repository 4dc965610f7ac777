//! The one way from a directive or a call to the table.
//!
//! Every construct enrols new runtimes and globals, waits for earlier `nowait` tasks, and only then
//! has its turn: take entries, order, copy, record, publish, attach, launch, record, leave. A
//! failure undoes the steps before it.

use std::sync::Arc;

use copresent_table::Count;
use copresent_table::section::Shape;

use super::tasks;
use crate::mapping::{Action, Clause, Entry, MapList, Mapped, Requester, Turn};
use crate::runtime::callback::refuse_in_host_call;
use crate::sys::error::Result;

#[derive(Clone, Copy)]
pub struct Construct<'a, 'l> {
    by: &'a Requester,
    list: &'l MapList,
}

impl<'a, 'l> Construct<'a, 'l> {
    #[inline]
    pub fn new(by: &'a Requester, list: &'l MapList) -> Self {
        Self { by, list }
    }

    #[inline]
    pub(super) fn begin(self) -> Result<Turn<'a>> {
        self.by.prepare()?;
        Ok(self.after_tasks())
    }

    /// No runtime is started, since one that refuses to join must not keep data from leaving.
    #[inline]
    pub(super) fn begin_removal(self) -> Result<Turn<'a>> {
        refuse_in_host_call()?;
        self.by.env.learn_of_departures()?;
        self.by.import_globals()?;
        Ok(self.after_tasks())
    }

    #[inline]
    pub(super) fn after_tasks(self) -> Turn<'a> {
        tasks::wait_for_earlier(self.by, self.list);
        Turn::new(self.by)
    }

    /// An enter, an exit or an update, as the requester's action says.
    #[inline]
    pub fn perform(self) -> Result<()> {
        match self.by.origin.action {
            Action::Exit | Action::Detach => self.begin_removal()?.exit(self.list),
            Action::Update => (self.begin()?).with_untold(self.list, |turn| turn.update(self.list)),
            _ => self.enter(|_| ()),
        }
    }

    #[inline]
    pub fn enter<R>(self, read: impl FnOnce(&mut Mapped) -> R) -> Result<R> {
        let mut mapped = Mapped::default();
        self.by.prepare()?;
        (self.after_tasks()).enter_into(self.list, Count::Dynamic, &mut mapped)?;
        Ok(read(&mut mapped))
    }

    /// Enters one range, mostly without making a list of it.
    #[inline(always)]
    pub fn enter_one(by: &Requester, clause: Clause) -> Result<Option<Arc<Entry>>> {
        by.prepare()?;
        if !tasks::any_unfinished()
            && let Some(entry) = Turn::new(by).enter_unlisted(&clause)?
        {
            return Ok(Some(entry));
        }
        Construct::new(by, &MapList::of(clause)).enter(|mapped| mapped.entry(0).cloned())
    }

    /// The same for an exit.
    #[inline(always)]
    pub fn exit_one(by: &Requester, clause: Clause) -> Result<()> {
        refuse_in_host_call()?;
        by.import_globals()?;
        match !tasks::any_unfinished() && Turn::new(by).exit_lone(&clause)? {
            true => Ok(()),
            false => Construct::new(by, &MapList::of(clause)).perform(),
        }
    }

    /// Updates a strided block, which lies alike on both sides. The clause spans it.
    #[inline]
    pub fn update_block(by: &Requester, clause: Clause, shape: &Shape) -> Result<()> {
        let list = MapList::of(clause);
        Construct::new(by, &list)
            .begin()?
            .with_untold(&list, |turn| turn.update_block(&clause, shape))
    }

    pub(super) fn open(self) -> Result<Mapped> {
        self.begin()?.enter(self.list, self.by.rules().region_count)
    }

    pub(super) fn close(self, mapped: &Mapped) -> Result<()> {
        self.begin_removal()?.end_region(self.list, mapped)
    }
}
