//! Blocks that are freed, but still in use by queued work.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use copresent_table::Range;
use smallvec::SmallVec;

use crate::device::Stream;
use crate::device::event::Event;
use crate::device::event::backlog::{self, Backlog, Place};

/// The events after a block's work, with their streams.
pub type Uses = SmallVec<[(Stream, Arc<Event>); 1]>;

#[derive(Default)]
pub struct Draining {
    /// Each block waits for the first of its events.
    blocks: Backlog<(Range, Uses)>,
    /// Those whose work is all on one stream, by size.
    reusable: BTreeSet<(usize, Place)>,
    /// The work under which a block was reused, by address. Its new owner may add none of its own.
    inherited: BTreeMap<usize, Uses>,
    pub bytes: usize,
}

impl Draining {
    /// `uses` is not empty.
    pub fn add(&mut self, block: Range, uses: Uses) {
        let (stream, event) = &uses[0];
        let place = Place::new(*stream, event, block.start());
        if uses.iter().all(|(other, _)| other == stream) {
            self.reusable.insert((block.len(), place));
        }
        self.bytes += block.len();
        self.blocks.insert(place, (block, uses));
    }

    pub fn remove(&mut self, place: Place) -> Option<(Range, Uses)> {
        let (block, uses) = self.blocks.remove(&place)?;
        self.reusable.remove(&(block.len(), place));
        self.bytes -= block.len();
        Some((block, uses))
    }

    /// A block whose work ends before anything that is queued on `stream` from now on begins.
    pub fn take(&mut self, bytes: usize, stream: Stream) -> Option<Range> {
        let on_stream = (bytes, Place::before(stream))..(bytes, Place::after(stream));
        let &(_, place) = self.reusable.range(on_stream).next_back()?;
        let (block, uses) = self.remove(place)?;
        self.inherited.insert(block.start(), uses);
        Some(block)
    }

    /// The work that a block had when `take` gave it out.
    pub fn take_inherited(&mut self, block: Range) -> Uses {
        self.inherited.remove(&block.start()).unwrap_or_default()
    }

    /// The first block after `place`, and the event that it waits for.
    pub fn next(&self, place: Place) -> Option<(Place, Arc<Event>)> {
        let (place, (_, uses)) = backlog::next(&self.blocks, place)?;
        Some((place, uses[0].1.clone()))
    }

    pub fn events(&self) -> Vec<Arc<Event>> {
        let uses = self.blocks.values().flat_map(|(_, uses)| uses);
        uses.map(|(_, event)| event.clone()).collect()
    }
}
