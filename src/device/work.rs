//! Queued work that still uses some memory.

use std::sync::Arc;

use copresent_table::Queued;
use smallvec::SmallVec;

use super::Stream;
use crate::device::event::Event;

#[derive(Clone)]
pub struct Work {
    pub event: Arc<Event>,
    pub stream: Stream,
}

impl Queued for Work {
    fn stream(&self) -> usize {
        self.stream.0
    }

    fn serial(&self) -> u64 {
        self.event.serial()
    }

    fn is_known_pending(&self) -> bool {
        self.event.is_known_pending()
    }

    fn is_pending(&self) -> bool {
        self.event.is_pending()
    }
}

/// The latest work on each stream.
#[derive(Clone, Default)]
pub struct Pending(SmallVec<[Work; 1]>);

impl FromIterator<Work> for Pending {
    #[inline]
    fn from_iter<I: IntoIterator<Item = Work>>(work: I) -> Self {
        let mut latest: SmallVec<[Work; 1]> = work.into_iter().collect();
        latest.sort_unstable_by_key(|work| (work.stream, std::cmp::Reverse(work.serial())));
        latest.dedup_by_key(|work| work.stream);
        Self(latest)
    }
}

impl Pending {
    pub fn iter(&self) -> impl Iterator<Item = &Work> {
        self.0.iter()
    }
}
