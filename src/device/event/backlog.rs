//! Things that wait for events, in the order in which each stream will reach them.
//!
//! While a stream's first event is pending, so are the rest, and nobody need ask about those.

use std::collections::BTreeMap;
use std::ops::Bound;

use super::Event;
use crate::device::Stream;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub stream: Stream,
    serial: u64,
    /// Tells apart the things that wait for one event.
    tag: usize,
}

impl Place {
    pub const FIRST: Self = Self::before(Stream(0));
    pub const LAST: Self = Self::after(Stream(usize::MAX));

    pub fn new(stream: Stream, event: &Event, tag: usize) -> Self {
        Self {
            stream,
            serial: event.serial(),
            tag,
        }
    }

    pub const fn before(stream: Stream) -> Self {
        Self {
            stream,
            serial: 0,
            tag: 0,
        }
    }

    pub const fn after(stream: Stream) -> Self {
        Self {
            stream,
            serial: u64::MAX,
            tag: usize::MAX,
        }
    }
}

pub type Backlog<T> = BTreeMap<Place, T>;

/// The first thing after `place`.
pub fn next<T>(backlog: &Backlog<T>, place: Place) -> Option<(Place, &T)> {
    let mut later = backlog.range((Bound::Excluded(place), Bound::Unbounded));
    later.next().map(|(&place, thing)| (place, thing))
}
