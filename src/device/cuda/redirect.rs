//! Has another runtime's launch go to a stream of ours, and notes what it was.
//!
//! The runtime keeps the driver's functions in variables, where we put ours. They change nothing
//! for a thread that has not asked.

use std::cell::Cell;
use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use copresent_table::Range;

use super::Gpu;
use super::driver::{Code, Driver, LaunchKernel};
use super::launch::{Launch, words_of};
use crate::device::backend::{Backend, Stream};
use crate::sys::error::Result;
use crate::sys::{host, slots};

/// Longer uploads are data, which is not worth noting.
const MAX_NOTED_BYTES: usize = 64;

/// What the runtime has asked of the driver.
#[derive(Default)]
pub struct Observed {
    /// Each with its parameters, if they came as one buffer.
    pub launches: Vec<(Launch, Option<Vec<usize>>)>,
    /// The runtime frees these after its wait, so a kernel that has any stays on its stream.
    pub uploads: Vec<(usize, Option<Vec<u8>>)>,
    pub has_callback: bool,
    /// Otherwise the kernel has ended, and so has what came before it on our stream.
    pub is_queued: bool,
}

struct Request {
    stream: Stream,
    may_queue: bool,
    observed: Observed,
}

thread_local! {
    /// Points into `redirecting`'s frame.
    static REQUEST: Cell<*mut Request> = const { Cell::new(null_mut()) };
}

static ORIGINALS: OnceLock<(&Driver, LaunchKernel)> = OnceLock::new();
/// A runtime that polls instead serves its kernels' requests meanwhile, so it must do the waiting.
static ONLY_WAITS: AtomicBool = AtomicBool::new(false);

fn originals() -> (&'static Driver, LaunchKernel) {
    *ORIGINALS
        .get()
        .expect("they are set before any replacement")
}

fn with_request<R>(work: impl FnOnce(&mut Request) -> R) -> Option<R> {
    // SAFETY: the pointer is null, or `redirecting` is further up this thread's stack.
    unsafe { REQUEST.get().as_mut() }.map(work)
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
    let redirect = |request: &mut Request| {
        let (observed, blocks, threads) = (&mut request.observed, [x, y, z], [i, j, k]);
        let launch = Launch {
            function,
            blocks,
            threads,
            shared_bytes,
        };
        // SAFETY: the runtime has made the list for the driver.
        observed.launches.push((launch, unsafe { words_of(extra) }));
        observed.is_queued = request.may_queue && observed.uploads.is_empty();
        if observed.is_queued {
            stream = request.stream.native();
            return 0;
        }
        // SAFETY: our stream is live.
        unsafe { (driver.cuStreamSynchronize)(request.stream.native()) }
    };
    match with_request(redirect).unwrap_or(0) {
        // SAFETY: the arguments are the runtime's, and either stream is in its context.
        0 => unsafe {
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
        },
        failure => failure,
    }
}

unsafe extern "C" fn upload(device: usize, source: usize, bytes: usize, stream: usize) -> Code {
    with_request(|request| {
        let source = Range::new(source, bytes)
            .ok()
            .filter(|_| bytes <= MAX_NOTED_BYTES);
        let contents = source.map(|source| host::with_bytes(source, <[u8]>::to_vec));
        request.observed.uploads.push((device, contents));
    });
    // SAFETY: the arguments are the runtime's.
    unsafe { (originals().0.cuMemcpyHtoDAsync_v2)(device, source, bytes, stream) }
}

/// What the runtime queues to follow its kernel goes with it.
unsafe extern "C" fn call(
    stream: usize,
    function: unsafe extern "C" fn(*mut c_void),
    argument: *mut c_void,
) -> Code {
    let ours = with_request(|request| {
        request.observed.has_callback = true;
        request.observed.is_queued.then(|| request.stream.native())
    });
    // SAFETY: as in `launch`.
    unsafe {
        (originals().0.cuLaunchHostFunc)(ours.flatten().unwrap_or(stream), function, argument)
    }
}

unsafe extern "C" fn synchronize(stream: usize) -> Code {
    let is_idle = |Request { observed, .. }: &mut Request| {
        ONLY_WAITS.fetch_or(!observed.launches.is_empty(), Ordering::Relaxed);
        observed.is_queued
    };
    match with_request(is_idle) {
        Some(true) => 0,
        // SAFETY: the stream is the runtime's.
        _ => unsafe { (originals().0.cuStreamSynchronize)(stream) },
    }
}

impl Observed {
    /// Whether the runtime has done nothing but upload, launch once and wait.
    pub fn is_plain(&self) -> bool {
        self.launches.len() == 1 && !self.has_callback && ONLY_WAITS.load(Ordering::Relaxed)
    }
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
        replace(driver.cuStreamSynchronize as usize, synchronize as _)
            && replace(driver.cuMemcpyHtoDAsync_v2 as usize, upload as _)
            && replace(original as usize, launch as LaunchKernel as _)
    }

    /// The kernel that `start` launches follows the work on the stream.
    pub fn redirecting<R>(
        &self,
        stream: Stream,
        start: impl FnOnce() -> R,
    ) -> Result<(R, Observed)> {
        let may_queue = ONLY_WAITS.load(Ordering::Relaxed);
        // Until a launch has come through, we cannot know that this release launches as we expect.
        if !may_queue {
            self.synchronize(stream)?;
        }
        let observed = Observed::default();
        let mut request = Request {
            stream,
            may_queue,
            observed,
        };
        let outer = REQUEST.replace(&raw mut request);
        let result = start();
        REQUEST.set(outer);
        Ok((result, request.observed))
    }
}
