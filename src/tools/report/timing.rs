//! The device time of kernels.

use std::time::{Duration, Instant};

use super::ledger::ledger;
use crate::device::Timer;
use crate::mapping::tool::Scope;
use crate::mapping::{Origin, Requester};

enum Start {
    /// The host waits for the kernel.
    OnHost(Instant),
    InQueue(Option<Timer>),
}

pub struct Timing(Origin, Start);

impl Timing {
    pub fn start(by: &Requester) -> Self {
        let start = match by.stream {
            None => Start::OnHost(Instant::now()),
            // A queue that cannot be timed has failed, which the kernel's launch reports.
            Some(stream) => Start::InQueue(by.env.device.backend.start_timer(stream).ok()),
        };
        Self(by.origin, start)
    }
}

impl Scope for Timing {}

impl Drop for Timing {
    fn drop(&mut self) {
        let origin = self.0;
        let count = move |time: Duration| ledger().kernel_took(origin, time);
        match &mut self.1 {
            Start::OnHost(start) => count(start.elapsed()),
            Start::InQueue(timer) => {
                drop(timer.take().map(|stop| stop(Box::new(count))));
                crate::exec::queue::finish_hooks_at_exit();
            }
        }
    }
}
