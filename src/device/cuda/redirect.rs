//! Has another runtime's launch go to a stream of ours, so that its own wait returns at once.
//!
//! The runtime keeps the driver's functions in variables, where we put ours. They change nothing
//! for a thread that has not asked.

use std::cell::Cell;
use std::ffi::c_void;
use std::sync::OnceLock;

use super::Gpu;
use super::driver::{Code, Driver, LaunchKernel};
use crate::device::backend::Stream;
use crate::sys::slots;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Redirected {
    NoLaunch,
    Queued,
    /// The runtime has uploaded something, which it frees after its wait. So the kernel has stayed
    /// on its stream, and run after the work on ours.
    Waited,
}

thread_local! {
    static REQUEST: Cell<Option<(Stream, Redirected)>> = const { Cell::new(None) };
}

static ORIGINALS: OnceLock<(&Driver, LaunchKernel)> = OnceLock::new();

fn originals() -> (&'static Driver, LaunchKernel) {
    *ORIGINALS
        .get()
        .expect("they are set before any replacement")
}

unsafe extern "C" fn launch(
    function: usize,
    x: u32,
    y: u32,
    z: u32,
    i: u32,
    j: u32,
    k: u32,
    shared_bytes: u32,
    mut stream: usize,
    parameters: *mut *mut c_void,
    extra: *mut *mut c_void,
) -> Code {
    let (driver, original) = originals();
    match REQUEST.get() {
        // SAFETY: our stream is live.
        Some((ours, Redirected::Waited)) => match unsafe { (driver.cuStreamSynchronize)(ours.0) } {
            0 => {}
            failure => return failure,
        },
        Some((ours, _)) => {
            REQUEST.set(Some((ours, Redirected::Queued)));
            stream = ours.0;
        }
        None => {}
    }
    // SAFETY: the arguments are the runtime's, and either stream is in its context.
    unsafe {
        original(
            function,
            x,
            y,
            z,
            i,
            j,
            k,
            shared_bytes,
            stream,
            parameters,
            extra,
        )
    }
}

unsafe extern "C" fn upload(device: usize, host: usize, bytes: usize, stream: usize) -> Code {
    REQUEST.set(REQUEST.get().map(|(ours, _)| (ours, Redirected::Waited)));
    // SAFETY: the arguments are the runtime's.
    unsafe { (originals().0.cuMemcpyHtoDAsync_v2)(device, host, bytes, stream) }
}

/// What the runtime queues to follow its kernel goes with it.
unsafe extern "C" fn call(
    stream: usize,
    function: unsafe extern "C" fn(*mut c_void),
    argument: *mut c_void,
) -> Code {
    let stream = match REQUEST.get() {
        Some((ours, Redirected::Queued)) => ours.0,
        _ => stream,
    };
    // SAFETY: as in `launch`.
    unsafe { (originals().0.cuLaunchHostFunc)(stream, function, argument) }
}

impl Gpu {
    /// For the object that holds an address, once it has started a GPU. False if it does not keep
    /// the driver's functions where we can find them.
    pub fn intercept_launches_of(&self, address: usize) -> bool {
        let Ok(kernels) = self.driver.kernels() else {
            return false;
        };
        let (driver, original) = *ORIGINALS.get_or_init(|| (self.driver, kernels.cuLaunchKernel));
        // SAFETY: each of ours has the type of the one that it stands for.
        let replace = |old, new: *const ()| unsafe { slots::replace(address, old, new as usize) };
        replace(driver.cuLaunchHostFunc as usize, call as _);
        replace(driver.cuMemcpyHtoDAsync_v2 as usize, upload as _)
            && replace(original as usize, launch as LaunchKernel as _)
    }

    pub fn redirecting<R>(stream: Stream, launch: impl FnOnce() -> R) -> (R, Redirected) {
        REQUEST.set(Some((stream, Redirected::NoLaunch)));
        let result = launch();
        (
            result,
            REQUEST.take().map_or(Redirected::NoLaunch, |it| it.1),
        )
    }
}
