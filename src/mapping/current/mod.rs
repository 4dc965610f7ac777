//! Which device a thread is on, in the C API and in every front end.
//!
//! Each runtime keeps a current device of its own. `choice` carries a choice from one to the
//! others, and from the main thread to workers. This file keeps what the hot paths read.

mod choice;
mod start;

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

pub use choice::{Model, Place, after_openacc_start, choose, choose_in, note_unknown_choice};

use super::{DeviceTable, device_table};
use crate::runtime::{self, LendTo, Libgomp, Libomptarget, callback};
use crate::sys::error::Result;

/// The thread's device in OpenACC, in LLVM's OpenMP and in GCC's OpenMP.
type Reported = [Option<usize>; 3];

/// What keeps a thread from following the main thread.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Tie {
    None,
    /// It may have data or queued work on its device.
    Holds,
    Chose,
}

struct Thread {
    /// The `EPOCH` that it has caught up with, or 0 if no directive has come yet.
    epoch: Cell<u64>,
    calls: Cell<Option<&'static DeviceTable>>,
    /// Once it is known; the inner `None` is the host.
    openacc: Cell<Option<Option<&'static DeviceTable>>>,
    /// Where OpenMP belongs, as long as the program chooses nothing there.
    openmp: Cell<Option<Place>>,
    reported: Cell<Reported>,
    tie: Cell<Tie>,
    /// OpenACC is on the host only because it has followed.
    was_sent_to_host: Cell<bool>,
    in_deferred_task: Cell<bool>,
}

thread_local! {
    static THREAD: Thread = const {
        Thread {
            epoch: Cell::new(0),
            calls: Cell::new(None),
            openacc: Cell::new(None),
            openmp: Cell::new(None),
            reported: Cell::new([None; 3]),
            tie: Cell::new(Tie::None),
            was_sent_to_host: Cell::new(false),
            in_deferred_task: Cell::new(false),
        }
    };
}

/// Moves on whenever any thread's device may have changed.
static EPOCH: AtomicU64 = AtomicU64::new(1);
/// Whether we see the program's choices, rather than only their results.
static SEES_CHOICES: AtomicBool = AtomicBool::new(false);

pub fn note_automatic_mode() {
    SEES_CHOICES.store(true, Ordering::Relaxed);
}

/// Makes every thread look at its devices again.
pub fn invalidate() {
    EPOCH.fetch_add(1, Ordering::Release);
}

/// Keeps the thread on its device when the main thread changes its own.
#[inline]
pub fn stay() {
    THREAD.with(|thread| thread.tie.set(thread.tie.get().max(Tie::Holds)));
}

/// A target task runs on the device of the task that made it, whichever thread takes it.
pub fn in_deferred_task<R>(body: impl FnOnce() -> R) -> R {
    let outer = THREAD.with(|thread| thread.in_deferred_task.replace(true));
    let result = body();
    THREAD.with(|thread| thread.in_deferred_task.set(outer));
    result
}

/// Whether the thread has an OpenACC data region open, which libgomp forgets if it is moved.
pub type InRegion = fn() -> bool;

impl Thread {
    #[inline]
    fn catch_up(&self, in_region: InRegion) -> Result<()> {
        let epoch = EPOCH.load(Ordering::Acquire);
        if self.epoch.get() == epoch || self.in_deferred_task.get() {
            return Ok(());
        }
        self.openacc.set(None);
        let is_new = self.epoch.replace(epoch) == 0;
        choice::follow(self, is_new, in_region)
    }

    /// OpenMP's default device belongs to a task, so a parallel region or its end can undo ours.
    #[inline]
    fn openmp_place(&self, in_region: InRegion) -> Result<Option<Place>> {
        self.catch_up(in_region)?;
        let is_ours = |_: &Place| !self.in_deferred_task.get() && !Model::OpenMp.is_chosen_in();
        Ok(self.openmp.get().filter(is_ours))
    }

    /// Takes the runtimes' devices as they are now for granted.
    fn settle(&self, env: &'static DeviceTable) -> Result<&'static DeviceTable> {
        self.reported.set(reported()?);
        self.calls.set(Some(env));
        Ok(env)
    }

    /// Follows any runtime whose device the program has changed since the last look.
    fn poll(&self) -> Result<&'static DeviceTable> {
        let (now, initial) = (reported()?, start::of_runtimes()?);
        let before = self.reported.replace(now);
        let env = match self.calls.get() {
            Some(known) => (now.into_iter().zip(before))
                .find_map(|(now, before)| now.filter(|&now| now != before.unwrap_or(initial)))
                .map_or(Ok(known), device_table)?,
            None => {
                let default = choice::default_for_calls()?;
                let is_chosen = |&device: &usize| device != initial && device != default;
                match now.into_iter().flatten().find(is_chosen) {
                    Some(chosen) => device_table(chosen)?,
                    None if default == initial => device_table(default)?,
                    None => self.move_everything(device_table(default)?)?,
                }
            }
        };
        self.calls.set(Some(env));
        Ok(env)
    }

    /// In every runtime, or in none.
    fn move_everything(&self, env: &'static DeviceTable) -> Result<&'static DeviceTable> {
        let runtimes = LendTo::All.runtimes()?;
        // Registered runtimes come first, since they are the ones that may refuse.
        for (done, runtime) in runtimes.iter().rev().enumerate() {
            if let Err(refusal) = runtime.choose(env.device) {
                if let Some(previous) = self.calls.get() {
                    let moved = runtimes.iter().rev().take(done);
                    moved.for_each(|runtime| drop(runtime.choose(previous.device)));
                }
                return Err(refusal);
            }
        }
        let place = Place::Device(env.number());
        if self.was_sent_to_host.get() {
            self.move_openacc(place)?;
        }
        self.openacc.set(None);
        self.openmp.set(Some(place));
        self.settle(env)
    }
}

fn reported() -> Result<Reported> {
    let (libgomp, llvm) = (runtime::libgomp()?, runtime::libomptarget()?);
    Ok([
        libgomp.and_then(|libgomp| libgomp.openacc_device()),
        llvm.and_then(|llvm| llvm.current_device()),
        libgomp.and_then(|libgomp| libgomp.openmp_device(-1).ok().flatten()),
    ])
}

/// The device of the thread's C calls. Asking the runtimes takes their locks, which lookups cannot
/// afford.
pub fn current() -> Result<&'static DeviceTable> {
    THREAD.with(|thread| {
        if callback::callee().is_some() {
            let default = || device_table(choice::default_for_calls()?);
            return thread.calls.get().map_or_else(default, Ok);
        }
        if thread.epoch.get() == 0 && SEES_CHOICES.load(Ordering::Relaxed) {
            thread.catch_up(|| false)?;
        }
        stay();
        thread.poll()
    })
}

#[inline(always)]
pub(super) fn last_known() -> *const DeviceTable {
    THREAD
        .with(|thread| thread.calls.get())
        .map_or(std::ptr::null(), std::ptr::from_ref)
}

#[inline]
pub fn last_known_or_current() -> Result<&'static DeviceTable> {
    THREAD
        .with(|thread| thread.calls.get())
        .map_or_else(current, Ok)
}

/// The thread's OpenACC device, or `None` for the host. `start` asks libgomp, after any change.
#[inline]
pub fn openacc(
    in_region: InRegion,
    start: fn() -> Result<Option<&'static DeviceTable>>,
) -> Result<Option<&'static DeviceTable>> {
    THREAD.with(|thread| {
        thread.catch_up(in_region)?;
        match thread.openacc.get() {
            Some(known) => Ok(known),
            None => start().inspect(|&device| thread.openacc.set(Some(device))),
        }
    })
}

/// Brings OpenACC's device up to date, without starting it if it stays.
pub fn steer_openacc(in_region: InRegion) -> Result<()> {
    THREAD.with(|thread| thread.catch_up(in_region))
}

/// Brings libgomp's default device for OpenMP up to date.
#[inline]
pub fn steer_gcc(libgomp: &Libgomp, in_region: InRegion) -> Result<()> {
    let place = THREAD.with(|thread| thread.openmp_place(in_region))?;
    place.inspect(|place| libgomp.move_openmp(place.device()));
    Ok(())
}

/// The same for LLVM's.
#[inline]
pub fn steer_llvm(llvm: &Libomptarget, in_region: InRegion) -> Result<()> {
    match THREAD.with(|thread| thread.openmp_place(in_region))? {
        Some(place) => choice::move_llvm(llvm, place),
        None => Ok(()),
    }
}
