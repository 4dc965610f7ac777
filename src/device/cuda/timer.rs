//! Times the work on a stream with the GPU's own clock.

use std::time::Duration;

use super::context::Context;
use super::driver::{Timing, cu, cu_get};
use crate::device::backend::{Stream, Timer};
use crate::sys::error::{Result, error};

struct Stamp(&'static Timing, usize);

impl Stamp {
    /// The context must be entered.
    fn record(context: &Context, stream: Stream) -> Result<Self> {
        let driver = context.driver;
        let timing =
            (driver.timing()).ok_or_else(|| error!(NoDevice, "the driver has no clock"))?;
        // SAFETY: the default flags make an event that is timed, and the stream is live.
        unsafe {
            let stamp = Self(timing, cu_get!(driver, cuEventCreate(0))?);
            cu!(driver, cuEventRecord(stamp.1, stream.native())).map(|()| stamp)
        }
    }

    fn since(&self, start: &Self) -> Option<Duration> {
        let mut milliseconds = 0.0;
        // SAFETY: both events are live, and the output is valid.
        let code = unsafe { (self.0.cuEventElapsedTime)(&mut milliseconds, start.1, self.1) };
        (Duration::try_from_secs_f32(milliseconds / 1e3).ok()).filter(|_| code == 0)
    }
}

impl Drop for Stamp {
    fn drop(&mut self) {
        // SAFETY: the event is this stamp's alone.
        unsafe { (self.0.cuEventDestroy_v2)(self.1) };
    }
}

/// The context must be entered.
pub fn start(context: &'static Context, stream: Stream) -> Result<Timer> {
    let start = Stamp::record(context, stream)?;
    Ok(Box::new(move |count| {
        let _entered = context.enter()?;
        let end = Stamp::record(context, stream)?;
        (context.record(stream, Box::new(|| Ok(())))?).on_complete(move |_| {
            let _entered = context.enter();
            end.since(&start).map(count);
        })
    }))
}
