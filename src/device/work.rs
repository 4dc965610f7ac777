//! Queued work that still uses some memory.

use std::sync::Arc;

use smallvec::SmallVec;

use super::Stream;
use crate::device::event::Event;
use crate::mapping::FrontEnd;

#[derive(Clone)]
pub struct Work {
    pub event: Arc<Event>,
    pub stream: Stream,
    /// Who queued it; `None` for a library's work, which every model must wait for.
    pub front_end: Option<FrontEnd>,
}

/// The latest work of each model on each stream.
#[derive(Clone, Default)]
pub struct Pending(SmallVec<[Work; 1]>);

impl FromIterator<Work> for Pending {
    fn from_iter<I: IntoIterator<Item = Work>>(work: I) -> Self {
        Self(work.into_iter().collect())
    }
}

impl Pending {
    pub fn add(&mut self, work: Work) {
        self.0
            .retain(|earlier| (earlier.stream, earlier.front_end) != (work.stream, work.front_end));
        self.0.push(work);
    }

    pub fn forget(&mut self, event: &Arc<Event>) {
        self.0.retain(|work| !Arc::ptr_eq(&work.event, event));
    }

    /// Keeps everything, since the order of two lists' work is not known.
    pub fn merge(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    pub fn iter(&self) -> impl Iterator<Item = &Work> {
        self.0.iter()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Asks the driver, so no lock may be held.
    pub fn drop_completed(&mut self) {
        self.0.retain(|work| work.event.is_pending());
    }
}
