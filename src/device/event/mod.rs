//! Events: the completion of some work, with its outcome and its hooks.

pub(super) mod backlog;
mod completion;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

pub use completion::finish_at_exit;
use copresent_setup::forks;
use copresent_table::Latch;

use super::Stream;
use crate::sys::error::Result;

pub type Outcome = Result<()>;
pub type Hook = Box<dyn FnOnce(&Outcome) + Send>;

/// Work whose end the driver reports only when asked.
pub trait Poll: Send + Sync {
    fn poll(&self) -> Option<Outcome>;
    /// The driver's handle, which its streams can wait for.
    fn native(&self) -> usize;
    /// Where it was recorded.
    fn stream(&self) -> Stream;
    /// Tells the fake device, which moves only when it must, that the host waits.
    #[cfg(test)]
    fn hurry(&self) {}
}

enum Duty {
    /// Runs on the completion thread.
    Hook(Hook),
    /// Dropped by whoever completes the event.
    Release(Box<dyn Send>),
}

struct Subscriber {
    duty: Duty,
    /// `forks()` in the process that subscribed.
    process: usize,
}

impl Subscriber {
    fn notify(self, outcome: Outcome) {
        match self.duty {
            // A forked child must neither run its parent's hooks nor open its gates.
            duty if self.process != forks() => std::mem::forget(duty),
            Duty::Hook(hook) => completion::fire(hook, outcome),
            Duty::Release(kept) => drop(kept),
        }
    }
}

pub struct Event {
    latch: Latch<Outcome, Subscriber>,
    probe: Option<Box<dyn Poll>>,
    serial: u64,
}

impl Event {
    /// An event that somebody will `complete`.
    pub fn manual() -> Arc<Self> {
        Self::new(None)
    }

    pub fn probed(probe: impl Poll + 'static) -> Arc<Self> {
        Self::new(Some(Box::new(probe)))
    }

    fn new(probe: Option<Box<dyn Poll>>) -> Arc<Self> {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        Arc::new(Self {
            latch: Latch::new(),
            probe,
            serial: NEXT.fetch_add(1, Ordering::Relaxed),
        })
    }

    /// Backends make an event before they record it. So of two on a stream, that with the higher
    /// serial follows all the work that the other was recorded for.
    pub(super) fn serial(&self) -> u64 {
        self.serial
    }

    pub fn native(&self) -> Option<usize> {
        self.probe.as_ref().map(|probe| probe.native())
    }

    /// Returns whether this call was the one that completed it.
    pub fn complete(&self, outcome: Outcome) -> bool {
        let Some(subscribers) = self.latch.set(outcome.clone()) else {
            return false;
        };
        for subscriber in subscribers {
            subscriber.notify(outcome.clone());
        }
        true
    }

    pub fn outcome(&self) -> Option<Outcome> {
        self.latch.get().or_else(|| {
            self.complete(self.probe.as_ref()?.poll()?);
            self.latch.get()
        })
    }

    pub fn is_pending(&self) -> bool {
        self.outcome().is_none()
    }

    /// The same as far as anybody has seen; this does not ask the driver.
    pub fn is_known_pending(&self) -> bool {
        self.latch.get().is_none()
    }

    /// `None` if the limit passed first.
    pub fn wait_at_most(&self, limit: Duration) -> Option<Outcome> {
        let start = Instant::now();
        loop {
            if let Some(outcome) = self.outcome() {
                return Some(outcome);
            }
            let waited = start.elapsed();
            let left = limit.checked_sub(waited).filter(|left| !left.is_zero())?;
            #[cfg(test)]
            self.probe.iter().for_each(|probe| probe.hurry());
            match self
                .probe
                .as_ref()
                .map_or(Some(Duration::from_secs(3600)), |_| poll_pause(waited))
            {
                Some(pause) => self.latch.doze(pause.min(left)),
                None => std::thread::yield_now(),
            }
        }
    }

    pub fn wait(&self) -> Outcome {
        self.wait_at_most(Duration::MAX)
            .expect("an unlimited wait ends with an outcome")
    }

    /// Runs `hook` once, on the completion thread.
    pub fn on_complete(
        self: &Arc<Self>,
        hook: impl FnOnce(&Outcome) + Send + 'static,
    ) -> Result<()> {
        completion::expect_hook()?;
        if self.subscribe(Duty::Hook(Box::new(hook)))
            && let Some(probe) = &self.probe
        {
            completion::watch(probe.stream(), self.clone());
        }
        Ok(())
    }

    /// Has whoever completes this manual event drop `kept`. That needs no other thread, so it
    /// cannot be held up by a hook.
    pub(super) fn keep_until_complete(&self, kept: impl Send + 'static) {
        self.subscribe(Duty::Release(Box::new(kept)));
    }

    /// False if the event has completed, and the duty has been seen to.
    fn subscribe(&self, duty: Duty) -> bool {
        let process = forks();
        let late = self.latch.subscribe(Subscriber { duty, process });
        late.map(|(subscriber, outcome)| subscriber.notify(outcome))
            .is_none()
    }
}

/// How long to sleep between polls of work that has run this long. Short work is polled without
/// a pause; long work is noticed at most half a percent late.
pub fn poll_pause(age: Duration) -> Option<Duration> {
    (age > Duration::from_millis(20)).then(|| (age / 200).min(Duration::from_millis(2)))
}
