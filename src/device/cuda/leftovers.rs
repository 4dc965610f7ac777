//! What cannot go back yet, because of work that is still queued.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;

use super::driver::{Driver, cu};
use super::gate;
use crate::device::backend::Stream;
use crate::device::event::Event;
use crate::sys::error::Result;

/// More than each call adds, so that the list cannot outgrow the work.
const LOOKS_PER_CALL: usize = 2;

pub enum Memory {
    Device(usize),
    Pinned(usize),
}

pub enum InUse {
    /// The driver may give a destroyed stream's handle to a new one, whose work we would take to
    /// follow the old one's.
    Stream(Stream),
    /// The source of a queued upload.
    Bytes(#[expect(dead_code, reason = "only kept")] Vec<u8>),
}

/// Each call needs the context to be entered.
#[derive(Default)]
pub struct Leftovers {
    unfreed: Mutex<Vec<Memory>>,
    in_use: Mutex<VecDeque<(Arc<Event>, InUse)>>,
}

impl Leftovers {
    /// Freeing waits for all of the device's work. Some of that may wait for a user event, which
    /// this very thread is yet to signal.
    pub fn free(&self, driver: &Driver, memory: Memory) -> Result<()> {
        self.unfreed.lock().push(memory);
        self.free_what_is_due(driver)
    }

    pub fn free_what_is_due(&self, driver: &Driver) -> Result<()> {
        let next = || (!gate::any_closed()).then(|| self.unfreed.lock().pop())?;
        // SAFETY: each was allocated as its variant says, and is freed once.
        std::iter::from_fn(next).try_for_each(|memory| unsafe {
            match memory {
                Memory::Device(address) => cu!(driver, cuMemFree_v2(address)),
                Memory::Pinned(address) => cu!(driver, cuMemFreeHost(address)),
            }
        })
    }

    /// Keeps `kept` until some later call finds the event completed.
    pub fn keep_until(&self, driver: &Driver, event: Arc<Event>, kept: InUse) -> Result<()> {
        let mut outcome = self.settle(driver, event, kept);
        for _ in 0..LOOKS_PER_CALL {
            let oldest = self.in_use.lock().pop_front();
            if let Some((event, kept)) = oldest {
                outcome = outcome.and(self.settle(driver, event, kept));
            }
        }
        outcome
    }

    fn settle(&self, driver: &Driver, event: Arc<Event>, kept: InUse) -> Result<()> {
        match kept {
            _ if event.is_pending() => self.in_use.lock().push_back((event, kept)),
            // SAFETY: the stream is ours, and its one owner has given it up.
            InUse::Stream(stream) => unsafe { cu!(driver, cuStreamDestroy_v2(stream.0)) }?,
            InUse::Bytes(_) => {}
        }
        Ok(())
    }
}
