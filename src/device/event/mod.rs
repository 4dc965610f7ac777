//! Events: the completion of some work, with its outcome and its hooks.

mod completion;

use std::sync::Arc;
use std::time::{Duration, Instant};

pub use completion::finish_at_exit;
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
    #[allow(dead_code)]
    fn stream(&self) -> Stream;
    /// Tells the fake device, which moves only when it must, that the host waits.
    #[cfg(test)]
    fn hurry(&self) {}
}

pub struct Event {
    latch: Latch<Outcome, Hook>,
    probe: Option<Box<dyn Poll>>,
}

impl Event {
    /// An event that somebody will `complete`.
    pub fn manual() -> Arc<Self> {
        Arc::new(Self {
            latch: Latch::new(),
            probe: None,
        })
    }

    pub fn probed(probe: impl Poll + 'static) -> Arc<Self> {
        let probe = Some(Box::new(probe) as _);
        Arc::new(Self {
            latch: Latch::new(),
            probe,
        })
    }

    pub fn native(&self) -> Option<usize> {
        self.probe.as_ref().map(|probe| probe.native())
    }

    /// Returns whether this call was the one that completed it.
    pub fn complete(&self, outcome: Outcome) -> bool {
        let Some(hooks) = self.latch.set(outcome.clone()) else {
            return false;
        };
        hooks
            .into_iter()
            .for_each(|hook| completion::fire(hook, outcome.clone()));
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
        match self.latch.subscribe(Box::new(hook)) {
            Some((hook, outcome)) => completion::fire(hook, outcome),
            None if self.probe.is_some() => completion::watch(self.clone()),
            None => {}
        }
        Ok(())
    }
}

/// How long to sleep between polls of work that has run this long. Short work is polled without
/// a pause; long work is noticed at most half a percent late.
fn poll_pause(age: Duration) -> Option<Duration> {
    (age > Duration::from_millis(20)).then(|| (age / 200).min(Duration::from_millis(2)))
}
