//! One mapping: its fixed extent, and its state behind a lock of its own.

use std::sync::atomic::Ordering;

use super::{Attachments, Count, Counts};
use crate::range::Range;
use crate::sync::{AtomicBool, AtomicU32, Condvar, Mutex, MutexGuard, POISONED};

/// What the layers above keep with each entry.
pub trait Payload {
    /// Who made the entry.
    type Origin: Copy;
}

/// Whose device memory an entry uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    /// Allocated for the entry. Only such data is copied when references come and go.
    Table = 1,
    /// Associated; stays until it is disassociated.
    Caller,
    /// In a runtime's own table, and shared from there.
    Runtime,
    /// A declared global; stays while its device image is loaded.
    Image,
}

impl Owner {
    /// The name in reports and dumps.
    pub fn key(self) -> &'static str {
        match self {
            Self::Table => "table",
            Self::Caller => "caller",
            Self::Runtime => "runtime",
            Self::Image => "image",
        }
    }

    /// Whether the entry goes when its counts reach zero.
    pub fn is_counted(self) -> bool {
        matches!(self, Self::Table | Self::Runtime)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Phase {
    /// One thread is calling drivers or runtimes for the entry, with no lock held. Others wait.
    Claimed {
        awaited: bool,
    },
    Live,
    Gone,
}

pub struct State<P: Payload> {
    pub counts: Counts,
    pub attachments: Attachments,
    pub payload: P,
    phase: Phase,
}

impl<P: Payload> State<P> {
    /// Keeps other threads away until `Entry::publish` or `Table::remove`. A thread that claims
    /// several entries takes them in address order.
    pub fn claim(&mut self) {
        debug_assert_eq!(self.phase, Phase::Live);
        self.phase = Phase::Claimed { awaited: false };
    }
}

const CLOSED: u32 = u32::MAX;

pub struct Entry<P: Payload> {
    pub host: Range,
    pub device: Range,
    pub owner: Owner,
    origin: P::Origin,
    /// Lookups answer from visible entries alone, so clearing this invalidates every cache.
    visible: AtomicBool,
    escaped: AtomicBool,
    /// Structured references that were taken without the lock, or `CLOSED`. Locking the state moves
    /// them into its counts, so while there can be any, nothing else about the entry changes.
    pins: AtomicU32,
    state: Mutex<State<P>>,
    released: Condvar,
}

impl<P: Payload> Entry<P> {
    /// Starts invisible, and claimed by its maker.
    pub fn new(host: Range, device: Range, owner: Owner, origin: P::Origin, payload: P) -> Self {
        let state = State {
            counts: Counts::default(),
            attachments: Attachments::default(),
            payload,
            phase: Phase::Claimed { awaited: false },
        };
        Self {
            host,
            device,
            owner,
            origin,
            visible: AtomicBool::new(false),
            escaped: AtomicBool::new(false),
            pins: AtomicU32::new(CLOSED),
            state: Mutex::new(state),
            released: Condvar::new(),
        }
    }

    pub fn origin(&self) -> P::Origin {
        self.origin
    }

    #[inline]
    pub fn is_visible(&self) -> bool {
        self.visible.load(Ordering::Acquire)
    }

    /// A global that GCC's kernels on the CPU device use in place. Its pointers are the host's own,
    /// so they are never attached.
    pub fn is_host_variable(&self) -> bool {
        self.owner == Owner::Image && self.host == self.device
    }

    /// The program has seen the device address, and may queue work on it behind our back.
    #[inline]
    pub fn expose_address(&self) {
        if !self.address_is_exposed() {
            self.escaped.store(true, Ordering::Relaxed);
        }
    }

    pub fn address_is_exposed(&self) -> bool {
        self.escaped.load(Ordering::Relaxed)
    }

    /// Also for addresses outside the entry, such as the base of a section.
    #[inline]
    pub fn device_address(&self, host: usize) -> usize {
        self.device
            .start()
            .wrapping_add(host.wrapping_sub(self.host.start()))
    }

    pub fn host_address(&self, device: usize) -> usize {
        self.host
            .start()
            .wrapping_add(device.wrapping_sub(self.device.start()))
    }

    /// The state as it is, even while the entry is claimed.
    #[inline]
    pub fn state(&self) -> MutexGuard<'_, State<P>> {
        self.with_pins_counted(self.state.lock().expect(POISONED))
    }

    #[inline]
    fn with_pins_counted<'a>(
        &self,
        mut state: MutexGuard<'a, State<P>>,
    ) -> MutexGuard<'a, State<P>> {
        // Only a holder of the lock opens the pins.
        if self.pins.load(Ordering::Relaxed) != CLOSED {
            let structured = state.counts.get(Count::Structured);
            let pins = self.pins.swap(CLOSED, Ordering::AcqRel);
            state
                .counts
                .set(Count::Structured, structured.saturating_add(pins));
        }
        state
    }

    /// Whether the entry is only being kept, so that its data counts as absent from the device.
    pub fn is_only_kept(&self, state: &State<P>) -> bool {
        self.owner == Owner::Table && !state.counts.is_referenced()
    }

    /// Raises the structured count, unless the entry is dormant or has gone.
    #[inline]
    pub fn try_reference(&self) -> bool {
        let raise = |pins: u32| (pins < CLOSED - 1).then(|| pins + 1);
        self.pins
            .fetch_update(Ordering::Acquire, Ordering::Relaxed, raise)
            .is_ok()
            || self.open_pins()
    }

    #[inline(never)]
    fn open_pins(&self) -> bool {
        let state = self.settled().filter(|state| !self.is_only_kept(state));
        state
            .inspect(|_| self.pins.store(1, Ordering::Release))
            .is_some()
    }

    /// Lowers the structured count if that is known not to be the last reference.
    #[inline]
    pub fn try_release(&self) -> bool {
        let lower = |pins: u32| pins.checked_sub(1).filter(|_| pins != CLOSED);
        self.pins
            .fetch_update(Ordering::Release, Ordering::Relaxed, lower)
            .is_ok()
    }

    /// The state once nobody has a claim, or `None` if the entry has gone.
    #[inline]
    pub fn settled(&self) -> Option<MutexGuard<'_, State<P>>> {
        let mut state = self.state();
        loop {
            match &mut state.phase {
                Phase::Live => return Some(state),
                Phase::Gone => return None,
                Phase::Claimed { awaited } => *awaited = true,
            }
            state = self.with_pins_counted(self.released.wait(state).expect(POISONED));
        }
    }

    /// Ends the caller's claim, leaving the entry in the table.
    pub fn publish(&self) {
        self.visible.store(true, Ordering::Release);
        self.end_claim(Phase::Live);
    }

    pub(super) fn hide(&self) {
        self.visible.store(false, Ordering::Release);
    }

    pub(super) fn bury(&self) {
        self.end_claim(Phase::Gone);
    }

    fn end_claim(&self, phase: Phase) {
        let before = std::mem::replace(&mut self.state().phase, phase);
        if before == (Phase::Claimed { awaited: true }) {
            self.released.notify_all();
        }
    }
}
