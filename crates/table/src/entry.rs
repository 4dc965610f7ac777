//! One mapping: its fixed extent, and its state behind a lock of its own.

use std::ops::{Deref, DerefMut};
use std::sync::PoisonError;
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
    Claimed,
    Live,
    Gone,
}

pub struct State<P: Payload> {
    pub counts: Counts,
    pub attachments: Attachments,
    pub payload: P,
    phase: Phase,
    uses: u16,
    /// Whether a thread sleeps until the phase changes or the uses end.
    awaited: bool,
}

/// The locked state of an entry that is in its table, and that nobody has claimed.
pub struct Settled<'a, P: Payload>(MutexGuard<'a, State<P>>);

impl<P: Payload> Settled<'_, P> {
    pub(crate) fn begin_use(&mut self) {
        self.uses += 1;
    }
}

impl<P: Payload> Deref for Settled<'_, P> {
    type Target = State<P>;

    fn deref(&self) -> &State<P> {
        &self.0
    }
}

impl<P: Payload> DerefMut for Settled<'_, P> {
    fn deref_mut(&mut self) -> &mut State<P> {
        &mut self.0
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
    has_held_pointers: AtomicBool,
    /// Structured references that were taken without the lock, or `CLOSED`. Locking the state moves
    /// them into its counts, so while there can be any, nothing else about the entry changes.
    pins: AtomicU32,
    state: Mutex<State<P>>,
    released: Condvar,
}

impl<P: Payload> Entry<P> {
    /// Starts invisible. `Table::insert` gives its maker the claim on it.
    #[inline(always)]
    pub fn new(host: Range, device: Range, owner: Owner, origin: P::Origin, payload: P) -> Self {
        let state = State {
            counts: Counts::default(),
            attachments: Attachments::default(),
            payload,
            phase: Phase::Claimed,
            uses: 0,
            awaited: false,
        };
        Self {
            host,
            device,
            owner,
            origin,
            visible: AtomicBool::new(false),
            escaped: AtomicBool::new(false),
            has_held_pointers: AtomicBool::new(false),
            pins: AtomicU32::new(CLOSED),
            state: Mutex::new(state),
            released: Condvar::new(),
        }
    }

    /// False only if no pointer in the entry has ever been attached. It takes no lock, and
    /// only a guard keeps it from changing.
    #[inline]
    pub fn may_hold_pointers(&self) -> bool {
        self.has_held_pointers.load(Ordering::Relaxed)
    }

    pub(crate) fn expect_pointers(&self) {
        self.has_held_pointers.store(true, Ordering::Relaxed);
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

    /// Raises the structured count, unless the entry is only kept or has gone.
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
    pub fn settled(&self) -> Option<Settled<'_, P>> {
        let mut state = self.state();
        loop {
            match state.phase {
                Phase::Live => return Some(Settled(state)),
                Phase::Gone => return None,
                Phase::Claimed => state = self.sleep(state),
            }
        }
    }

    #[cold]
    fn sleep<'a>(&self, mut state: MutexGuard<'a, State<P>>) -> MutexGuard<'a, State<P>> {
        state.awaited = true;
        self.with_pins_counted(self.released.wait(state).expect(POISONED))
    }

    #[inline]
    fn wake(&self, mut state: MutexGuard<'_, State<P>>) {
        if std::mem::take(&mut state.awaited) {
            drop(state);
            self.released.notify_all();
        }
    }

    /// The phase changes first, so that a stream of new uses cannot starve the claim.
    pub(crate) fn begin_claim(&self, Settled(mut state): Settled<'_, P>) {
        state.phase = Phase::Claimed;
        while state.uses != 0 {
            state = self.sleep(state);
        }
    }

    #[inline]
    pub(crate) fn end_claim<R>(&self, stays: bool, last: impl FnOnce(&mut State<P>) -> R) -> R {
        let mut state = self.state_even_after_a_panic();
        state.phase = if stays { Phase::Live } else { Phase::Gone };
        let result = last(&mut state);
        self.wake(state);
        result
    }

    #[inline]
    pub(crate) fn end_use(&self) {
        let mut state = self.state_even_after_a_panic();
        state.uses -= 1;
        if state.uses == 0 {
            self.wake(state);
        }
    }

    /// Guards are dropped while a panic unwinds, and a second one would end the process.
    fn state_even_after_a_panic(&self) -> MutexGuard<'_, State<P>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn set_visible(&self, visible: bool) {
        self.visible.store(visible, Ordering::Release);
    }
}
