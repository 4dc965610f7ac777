//! Which device a thread is on: one choice for copresent and every runtime.

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::{DeviceTable, device_table};
use crate::runtime::{self, LendTo};
use crate::sys::error::Result;
use crate::sys::settings::settings;

/// The thread's device in OpenACC, in LLVM's OpenMP and in GCC's OpenMP.
type Reported = [Option<usize>; 3];

thread_local! {
    static CURRENT: Cell<Option<&'static DeviceTable>> = const { Cell::new(None) };
    static LAST_REPORTED: Cell<Reported> = const { Cell::new([None; 3]) };
}

const UNCHOSEN: usize = usize::MAX;
static LAST_CHOSEN: AtomicUsize = AtomicUsize::new(UNCHOSEN);

fn reported() -> Result<Reported> {
    let (libgomp, llvm) = (runtime::libgomp()?, runtime::libomptarget()?);
    Ok([
        libgomp.and_then(|libgomp| libgomp.openacc_device()),
        // Device 0 is left alone, since finding out which GPU it is would start it.
        llvm.map(|llvm| match llvm.default_device() {
            0 => Some(0),
            number => llvm.device(number).ok().flatten(),
        })
        .unwrap_or_default(),
        libgomp.and_then(|libgomp| libgomp.openmp_device(-1).ok().flatten()),
    ])
}

/// The thread's device, following any runtime whose device the program has changed since the
/// last call. Asking the runtimes takes their locks, which lookups cannot afford.
pub fn current() -> Result<&'static DeviceTable> {
    let now = reported()?;
    let before = LAST_REPORTED.replace(now);
    let Some(known) = CURRENT.get() else {
        return first_choice(now);
    };
    let initial = initial_device()?;
    let changed = now
        .into_iter()
        .zip(before)
        .find_map(|(now, before)| now.filter(|&now| now != before.unwrap_or(initial)));
    Ok(remember(changed.map_or(Ok(known), device_table)?))
}

/// The device that the runtimes start on. `copresent run` tells them its choice.
fn initial_device() -> Result<usize> {
    static TOLD: std::sync::LazyLock<bool> =
        std::sync::LazyLock::new(|| std::env::var_os("ACC_DEVICE_NUM").is_some());
    Ok(settings()?.device_num.filter(|_| *TOLD).unwrap_or(0))
}

fn first_choice(reported: Reported) -> Result<&'static DeviceTable> {
    let initial = initial_device()?;
    let default = match LAST_CHOSEN.load(Ordering::Relaxed) {
        UNCHOSEN => settings()?.device_num.unwrap_or(0),
        chosen => chosen,
    };
    match reported
        .into_iter()
        .flatten()
        .find(|&device| device != initial && device != default)
    {
        Some(chosen) => Ok(remember(device_table(chosen)?)),
        None if default == initial => Ok(remember(device_table(default)?)),
        None => choose_for_thread(device_table(default)?),
    }
}

pub fn remember(env: &'static DeviceTable) -> &'static DeviceTable {
    CURRENT.set(Some(env));
    env
}

#[inline(always)]
pub(super) fn last_known() -> *const DeviceTable {
    CURRENT.get().map_or(std::ptr::null(), std::ptr::from_ref)
}

#[inline]
pub fn last_known_or_current() -> Result<&'static DeviceTable> {
    CURRENT.get().map_or_else(current, Ok)
}

fn choose_for_thread(env: &'static DeviceTable) -> Result<&'static DeviceTable> {
    let runtimes = LendTo::All.runtimes()?;
    // Registered runtimes come first, since they are the ones that may refuse.
    for (done, runtime) in runtimes.iter().rev().enumerate() {
        if let Err(refusal) = runtime.choose(env.device) {
            if let Some(previous) = CURRENT.get() {
                runtimes
                    .iter()
                    .rev()
                    .take(done)
                    .for_each(|runtime| drop(runtime.choose(previous.device)));
            }
            return Err(refusal);
        }
    }
    LAST_REPORTED.set(reported()?);
    Ok(remember(env))
}

/// For this thread, and for threads that have no device yet.
pub fn choose(env: &'static DeviceTable) -> Result<()> {
    choose_for_thread(env)?;
    LAST_CHOSEN.store(env.number(), Ordering::Relaxed);
    Ok(())
}
