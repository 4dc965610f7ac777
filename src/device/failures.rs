//! Failures of host work on streams. CUDA has no way to fail a stream, so they are kept here.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::Stream;
use super::backend::Verdict;
use crate::device::event::Outcome;
use crate::sys::error::Error;

/// When something was queued, among everything that is queued.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Moment(u64);

impl Moment {
    fn now() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// A stream's first failure between two reports. The events of that time keep it for themselves.
type FirstFailure = Arc<OnceLock<(Moment, Error)>>;

#[derive(Default)]
struct Account {
    unfinished_calls: usize,
    failure: FirstFailure,
}

/// Has only the streams with unfinished host work or an unreported failure.
#[derive(Default)]
pub struct Failures(Arc<Mutex<BTreeMap<Stream, Account>>>);

/// Spares the events of most programs a lock.
static ANY_CALLS: AtomicBool = AtomicBool::new(false);

/// Queued host work, until it is dropped.
pub struct Call {
    failures: Failures,
    stream: Stream,
    queued: Moment,
    failure: FirstFailure,
}

impl Failures {
    pub fn begin_call(&self, stream: Stream) -> Call {
        ANY_CALLS.store(true, Ordering::Release);
        let mut accounts = self.0.lock();
        let account = accounts.entry(stream).or_default();
        account.unfinished_calls += 1;
        Call {
            failures: self.share(),
            stream,
            queued: Moment::now(),
            failure: account.failure.clone(),
        }
    }

    pub fn share(&self) -> Self {
        Self(self.0.clone())
    }

    pub fn may_have(&self, stream: Stream) -> bool {
        self.0.lock().contains_key(&stream)
    }

    /// For an event that is recorded now.
    pub fn verdict(&self, stream: Stream) -> Verdict {
        let accounts = ANY_CALLS.load(Ordering::Acquire).then(|| self.0.lock());
        let Some(account) = accounts.as_ref().and_then(|all| all.get(&stream)) else {
            return Box::new(|| Ok(()));
        };
        let (failure, recorded) = (account.failure.clone(), Moment::now());
        Box::new(move || match failure.get() {
            Some((queued, error)) if *queued < recorded => Err(error.clone()),
            _ => Ok(()),
        })
    }

    /// Gives the stream's first unreported failure, and lets later events succeed.
    pub fn report(&self, stream: Stream) -> Outcome {
        let mut accounts = self.0.lock();
        let Some(account) = accounts.get_mut(&stream) else {
            return Ok(());
        };
        let Some((_, error)) = account.failure.get().cloned() else {
            return Ok(());
        };
        match account.unfinished_calls {
            0 => drop(accounts.remove(&stream)),
            _ => account.failure = FirstFailure::default(),
        }
        Err(error)
    }
}

impl Call {
    pub fn fail(self, error: Error) {
        // The two differ if another failure has been reported since this call was queued.
        let accounts = self.failures.0.lock();
        for failure in [&self.failure, &accounts[&self.stream].failure] {
            failure.get_or_init(|| (self.queued, error.clone()));
        }
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        let mut accounts = self.failures.0.lock();
        if let Some(account) = accounts.get_mut(&self.stream) {
            account.unfinished_calls -= 1;
            if account.unfinished_calls == 0 && account.failure.get().is_none() {
                accounts.remove(&self.stream);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::device::fake::Fake;
    use crate::sys::error::error;

    #[test]
    fn a_failure_reaches_the_events_between_it_and_its_report_and_is_then_forgotten() {
        let (device, _) = Fake::open();
        let stream = device.backend.create_stream().unwrap();
        let record = || device.record(stream).unwrap();
        let fail = |text: &'static str| device.call(stream, move || Err(error!(Fault, "{text}")));
        device.call(stream, || Ok(())).unwrap();
        let before = record();
        fail("first").and(fail("second")).unwrap();
        let between = record();
        assert_eq!(device.synchronize(stream).unwrap_err().to_string(), "first");
        assert!(!device.failures.may_have(stream));

        let after = record();
        assert!(before.wait().is_ok() && after.wait().is_ok());
        assert_eq!(between.wait().unwrap_err().to_string(), "first");
    }

    #[test]
    fn nothing_stays_of_a_call_that_succeeds_or_a_stream_that_is_destroyed() {
        let (device, fake) = Fake::open();
        let [kept, destroyed] = [(); 2].map(|()| device.backend.create_stream().unwrap());
        device.call(kept, || Ok(())).unwrap();
        device
            .call(destroyed, || Err(error!(Fault, "unheard")))
            .unwrap();
        device.destroy_stream(destroyed).unwrap();
        fake.run_all();
        assert!(device.failures.0.lock().is_empty());
    }
}
