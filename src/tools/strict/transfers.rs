//! What allocations and copies of the CPU device do to the marks.

use std::ops::Range;
use std::sync::Arc;

use copresent_table::section::StridedCopy;
use parking_lot::Mutex;

use super::pairs::POISON;
use super::shadow::{self, ATTACHED, CLOSED, STATE, UNWRITTEN};
use super::waits::{self, Writes};
use super::{launches, mode, registry};
use crate::device::event::Event;
use crate::device::{Direction, HostWork, Observer, Stream};
use crate::mapping::tool::{self, Scope, Transfer};
use crate::mapping::{Action, Entry, FrontEnd, MapList, Requester};
use crate::tools::findings::{Kind, report};

pub struct Memory;

fn span(range: copresent_table::Range) -> Range<usize> {
    range.start()..range.end()
}

impl Observer for Memory {
    fn reserved(&self, memory: copresent_table::Range) {
        shadow::change(span(memory), !0, CLOSED);
    }

    fn opened(&self, memory: copresent_table::Range) {
        // SAFETY: the block has just been allocated, and nothing uses it yet.
        unsafe { (memory.start() as *mut u8).write_bytes(POISON, memory.len()) };
        shadow::change(span(memory), !0, UNWRITTEN);
    }

    fn copying(&self, block: &StridedCopy, direction: Direction) -> HostWork {
        if tool::is_left_to_parent() {
            return Box::new(|| ());
        }
        let (host, device) = match direction {
            Direction::ToDevice => (block.source, block.destination),
            _ => (block.destination, block.source),
        };
        let crosses = matches!(direction, Direction::ToDevice | Direction::ToHost);
        let pair = registry::on_device(device).filter(|pair| {
            crosses && host.wrapping_sub(pair.host.start) == device - pair.device.start
        });
        let block = block.clone();
        Box::new(move || {
            let bytes = block.shape.row_bytes();
            _ = block.shape.for_each_offset(0, |to, from| {
                let row = block.destination + to..block.destination + to + bytes;
                let within = pair.as_ref().filter(|_| to == from).and_then(|pair| {
                    let offset = device + to - pair.device.start;
                    (offset + bytes <= pair.host.len()).then_some((pair, offset..offset + bytes))
                });
                match within {
                    Some((pair, offsets)) if direction == Direction::ToDevice => {
                        pair.uploaded(offsets)
                    }
                    Some((pair, offsets)) => pair.downloaded(offsets),
                    // A struct takes over the entries of its attached pointers.
                    None if direction == Direction::BetweenDevices
                        && shadow::at(block.source + from) & ATTACHED != 0 =>
                    {
                        shadow::change(row, STATE, ATTACHED);
                    }
                    None => shadow::note_write(row),
                }
                Ok::<_, ()>(())
            });
        })
    }

    fn writing(&self, memory: copresent_table::Range) -> HostWork {
        let is_pointer =
            !tool::is_left_to_parent() && registry::on_device(memory.start()).is_some();
        Box::new(move || {
            shadow::change(
                span(memory),
                STATE | CLOSED,
                if is_pointer { ATTACHED } else { 0 },
            )
        })
    }

    fn runs_kernel(&self, is_starting: bool) {
        mode::switch(is_starting);
    }

    fn awaited(&self, waiter: Option<Stream>, stream: Stream) {
        if !tool::is_left_to_parent() {
            waits::awaited(waiter, stream);
        }
    }
}

/// An update of a global of GCC's, for which nothing is copied.
pub fn update_in_place(by: &Requester, entry: &Entry, part: copresent_table::Range, to: Direction) {
    let Some(pair) = registry::of(entry) else {
        return;
    };
    let offsets = part.start() - pair.host.start..part.end() - pair.host.start;
    launches::in_order(by, move || match to {
        Direction::ToDevice => pair.uploaded(offsets),
        _ => pair.downloaded(offsets),
    });
}

/// GCC leaves declared variables of a fixed size out of an OpenACC update's list. An empty list
/// is taken to stand for all, and any other may stand for some.
pub fn update_unnamed_globals(by: &Requester, list: &MapList) {
    let mut globals = registry::globals();
    globals.retain(|pair| pair.is_shared());
    if by.origin.front_end != FrontEnd::OpenAcc || globals.is_empty() {
        return;
    }
    let is_empty = list.clauses.is_empty();
    launches::in_order(by, move || {
        for pair in globals {
            if is_empty {
                pair.uploaded(0..pair.host.len());
            } else {
                pair.doubt_old_marks();
            }
        }
    });
}

/// A copy that may have been queued by the time this is dropped.
struct Copying(Requester, Option<Arc<Event>>);

impl Scope for Copying {}

impl Drop for Copying {
    fn drop(&mut self) {
        if let Some(done) = self.1.take() {
            launches::in_order(&self.0, move || _ = done.complete(Ok(())));
        }
        waits::arrivals_are_queued(&self.0);
    }
}

/// Before a directive's copy: is there work that it should have waited for?
pub fn begin(copy: Transfer) -> Option<Box<dyn Scope>> {
    let (by, (entry, part)) = (copy.by, copy.subject?);
    let pair = registry::of(entry)?;
    let overtaken = waits::overtaken(by, &pair);
    // Only the ends of any other copy are known here.
    if by.origin.action == Action::Copy || part.len() != copy.bytes {
        return None;
    }
    let offsets = part.start() - pair.host.start..part.end() - pair.host.start;
    let overlaps = |other: &Range<usize>| other.start < offsets.end && offsets.start < other.end;
    if let Some(earlier) = (overtaken.iter()).rfind(|it| it.offsets.lock().iter().any(overlaps)) {
        let story = pair.state.lock().story.clone();
        report(Kind::MissingWait, by.origin.site, || {
            format!(
                "{} copies data that the queued {} writes, with no wait between them\n  \
                 it is {}\n  try: a `wait` first, or the same `async` queue for both",
                by.origin,
                earlier.origin,
                story.describe(&pair.host)
            )
        });
    }
    if copy.direction == Direction::ToHost {
        pair.state.lock().story.downloaded_by = Some(by.origin);
        waits::expect_arrival(by, span(part));
        return Some(Box::new(Copying(*by, None)));
    }
    let (uploaded, origin) = ((pair.clone(), offsets.clone()), by.origin);
    launches::in_order(by, move || {
        uploaded.0.look_for_overwritten_results(uploaded.1, origin)
    });
    let (position, done) = (waits::take_position(by)?, Event::manual());
    let writes = Writes {
        origin: by.origin,
        position,
        done: done.clone(),
        offsets: Mutex::new(vec![offsets]),
    };
    waits::note_writes(&pair, Arc::new(writes));
    Some(Box::new(Copying(*by, Some(done))))
}
