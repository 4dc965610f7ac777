//! A GPU's primary context, which every runtime shares, and the streams and events we keep in it.

use std::sync::Arc;

use cudarc::driver::sys::{CUctx_flags, CUevent_flags, CUstream_flags};
use parking_lot::Mutex;

use super::driver::{Driver, NOT_READY, cu, cu_get};
use crate::device::backend::{Stream, Verdict};
use crate::device::event::{Event, Outcome, Poll};
use crate::sys::error::Result;
use crate::sys::settings::settings;

pub const DEFAULT_STREAM: Stream = Stream(0);

pub struct Context {
    pub driver: &'static Driver,
    pub handle: usize,
    idle_streams: Mutex<Vec<Stream>>,
    idle_events: Mutex<Vec<usize>>,
}

/// Gives the thread its own context back when dropped.
pub struct Entered {
    driver: &'static Driver,
    displaced: Option<usize>,
}

impl Drop for Entered {
    fn drop(&mut self) {
        if let Some(context) = self.displaced {
            // SAFETY: the context, or null, was current on this thread a moment ago.
            unsafe { (self.driver.cuCtxSetCurrent)(context) };
        }
    }
}

impl Context {
    /// The context is never released, since runtimes use it until the process ends.
    pub fn retain(driver: &'static Driver, device: i32) -> Result<&'static Self> {
        // SAFETY: the device is one that the driver named.
        let handle = unsafe { cu_get!(driver, cuDevicePrimaryCtxRetain(device)) }?;
        let context = Box::leak(Box::new(Self {
            driver,
            handle,
            idle_streams: Mutex::default(),
            idle_events: Mutex::default(),
        }));
        let _entered = context.enter()?;
        if !settings()?.blocking_sync {
            restore_default_waiting(driver, device)?;
        }
        // libgomp allocates and frees a few bytes for each launch. While one small allocation
        // lives, the driver keeps the page that they come from, instead of mapping it each time.
        // SAFETY: the context is current.
        let _anchor = unsafe { cu_get!(driver, cuMemAlloc_v2(1)) };
        Ok(context)
    }

    pub fn enter(&self) -> Result<Entered> {
        let driver = self.driver;
        // SAFETY: no preconditions.
        let current = unsafe { cu_get!(driver, cuCtxGetCurrent()) }?;
        let displaced = (current != self.handle).then_some(current);
        if displaced.is_some() {
            self.make_current()?;
        }
        Ok(Entered { driver, displaced })
    }

    pub fn make_current(&self) -> Result<()> {
        // SAFETY: the context is retained.
        unsafe { cu!(self.driver, cuCtxSetCurrent(self.handle)) }
    }

    /// Like the calls below, this needs the context to be entered.
    pub fn create_stream(&self) -> Result<Stream> {
        let flags = CUstream_flags::CU_STREAM_NON_BLOCKING as u32;
        // SAFETY: the flags are valid.
        unsafe { cu_get!(self.driver, cuStreamCreate(flags)) }.map(Stream)
    }

    pub fn synchronize(&self, stream: Stream) -> Result<()> {
        // SAFETY: the stream is live.
        unsafe { cu!(self.driver, cuStreamSynchronize(stream.native())) }
    }

    /// Runs what `enqueue` puts on a stream that nothing else uses, and waits for it.
    pub fn run_now(&self, enqueue: impl FnOnce(Stream) -> Result<()>) -> Result<()> {
        let idle = self.idle_streams.lock().pop();
        let stream = idle.map_or_else(|| self.create_stream(), Ok)?;
        let outcome = enqueue(stream).and(self.synchronize(stream));
        self.idle_streams.lock().push(stream);
        outcome
    }

    pub fn create_event(&self) -> Result<usize> {
        let flags = CUevent_flags::CU_EVENT_DISABLE_TIMING as u32;
        // SAFETY: the flags are valid.
        unsafe { cu_get!(self.driver, cuEventCreate(flags)) }
    }

    pub fn record(&'static self, stream: Stream, verdict: Verdict) -> Result<Arc<Event>> {
        let idle = self.idle_events.lock().pop();
        let handle = idle.map_or_else(|| self.create_event(), Ok)?;
        let event = Event::probed(RecordedEvent {
            context: self,
            handle,
            stream,
            verdict,
        });
        // SAFETY: the event and the stream are live.
        match unsafe { cu!(self.driver, cuEventRecord(handle, stream.native())) } {
            Ok(()) => Ok(event),
            // After a failed kernel nothing can be recorded, but hooks must still fire.
            Err(failure) => {
                let event = Event::manual();
                event.complete(Err(failure));
                Ok(event)
            }
        }
    }
}

/// LLVM makes the shared context sleep in every wait, which adds up to hundreds of microseconds to
/// each kernel and copy, OpenACC's too.
fn restore_default_waiting(driver: &Driver, device: i32) -> Result<()> {
    let blocking = CUctx_flags::CU_CTX_SCHED_BLOCKING_SYNC as u32;
    let (mut flags, mut is_active) = (0, 0);
    // SAFETY: the device is one that the driver named, and both outputs are valid.
    unsafe {
        cu!(
            driver,
            cuDevicePrimaryCtxGetState(device, &mut flags, &mut is_active)
        )?;
        if flags & blocking != 0 {
            cu!(
                driver,
                cuDevicePrimaryCtxSetFlags_v2(device, flags & !blocking)
            )?;
        }
    }
    Ok(())
}

struct RecordedEvent {
    context: &'static Context,
    handle: usize,
    stream: Stream,
    verdict: Verdict,
}

impl Poll for RecordedEvent {
    fn poll(&self) -> Option<Outcome> {
        let driver = self.context.driver;
        let code = driver.query_event(self.handle);
        (code != NOT_READY).then(|| {
            driver
                .check(code, "queued work")
                .and_then(|()| (self.verdict)())
        })
    }

    fn native(&self) -> usize {
        self.handle
    }

    fn stream(&self) -> Stream {
        self.stream
    }
}

impl Drop for RecordedEvent {
    fn drop(&mut self) {
        self.context.idle_events.lock().push(self.handle);
    }
}
