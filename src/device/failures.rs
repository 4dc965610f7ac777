//! Failures of host work on streams. CUDA has no way to fail a stream, so they are kept here.

use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;

use super::Stream;
use crate::device::event::Outcome;
use crate::sys::error::Error;

/// When something was queued, among everything that is queued.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment(u64);

impl Moment {
    pub fn now() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

struct Failure {
    stream: Stream,
    queued: Moment,
    /// Kept after it is reported, for events that were recorded before and are queried later.
    reported: Option<Moment>,
    error: Error,
}

static FAILURES: Mutex<Vec<Failure>> = Mutex::new(Vec::new());

pub fn note(stream: Stream, queued: Moment, error: Error) {
    FAILURES.lock().push(Failure {
        stream,
        queued,
        reported: None,
        error,
    });
}

/// The outcome, as far as host work goes, of an event that was recorded at that moment.
pub fn outcome(stream: Stream, recorded: Moment) -> Outcome {
    let failures = FAILURES.lock();
    let failure = failures.iter().find(|failure| {
        failure.stream == stream
            && failure.queued < recorded
            && failure.reported.is_none_or(|reported| recorded < reported)
    });
    failure.map_or(Ok(()), |failure| Err(failure.error.clone()))
}

/// Gives the stream's first unreported failure, and lets later events succeed.
pub fn report(stream: Stream) -> Outcome {
    let outcome = outcome(stream, Moment::now());
    for failure in FAILURES
        .lock()
        .iter_mut()
        .filter(|failure| failure.stream == stream)
    {
        failure.reported.get_or_insert_with(Moment::now);
    }
    outcome
}
