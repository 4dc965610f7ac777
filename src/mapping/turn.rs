//! One construct's turn at the table. Every change and every copy is a method of [`Turn`].

use std::ops::Deref;

use copresent_table::{Effect, Range};
use smallvec::SmallVec;

use super::Requester;
use super::ordering::POINTERS;
use crate::device::Work;
use crate::sys::error::Result;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Side {
    Device,
    Host,
    /// The device copy of an attached pointer; see [`POINTERS`].
    Pointer,
}

/// Only `exec` makes one, after the steps that must come first.
pub struct Turn<'a> {
    by: &'a Requester,
    /// What has been queued since the last `record`.
    unrecorded: SmallVec<[(Side, Range, Effect); 8]>,
}

impl Deref for Turn<'_> {
    type Target = Requester;

    #[inline]
    fn deref(&self) -> &Requester {
        self.by
    }
}

impl<'a> Turn<'a> {
    #[inline]
    pub fn new(by: &'a Requester) -> Self {
        Self {
            by,
            unrecorded: SmallVec::new(),
        }
    }

    #[inline]
    pub(super) fn requester(&self) -> &'a Requester {
        self.by
    }

    /// Says that the requester's stream, if it has one, uses a range up to this point.
    #[inline]
    pub(super) fn note(&mut self, side: Side, range: Range, effect: Effect) {
        if self.stream.is_some() {
            self.unrecorded.push((side, range, effect));
        }
    }

    /// Makes what has been noted known to others. It must precede whatever lets them find, free or
    /// reuse the memory.
    #[inline]
    pub(super) fn record(&mut self) -> Result<()> {
        match self.unrecorded.is_empty() {
            true => Ok(()),
            false => self.record_noted(),
        }
    }

    fn record_noted(&mut self) -> Result<()> {
        let work = self.work_so_far();
        if let Ok(Some(work)) = &work {
            let own = self.queuer();
            for (side, hazards, queuer) in [
                (Side::Device, &self.env.work, own),
                (Side::Host, self.env.host_work, own),
                (Side::Pointer, &self.env.work, POINTERS),
            ] {
                let on_side = self.unrecorded.iter().filter(|noted| noted.0 == side);
                let mut uses = on_side
                    .map(|&(_, range, effect)| (range, effect))
                    .peekable();
                if uses.peek().is_some() {
                    hazards.record(work, queuer, uses);
                }
            }
        }
        self.unrecorded.clear();
        work.map(drop)
    }

    /// What the requester's stream has been given. After a failure nothing is left on it.
    pub(super) fn work_so_far(&self) -> Result<Option<Work>> {
        let Some(stream) = self.stream else {
            return Ok(None);
        };
        let device = self.env.device;
        let event =
            (device.record(stream)).inspect_err(|_| drop(device.backend.synchronize(stream)))?;
        Ok(Some(Work { event, stream }))
    }
}
