//! Queued copies of ordinary memory that return at once, where the driver's would wait.
//!
//! They go through a pinned buffer of their stream's, and host functions copy to or from it in the
//! stream's order. Nothing waits for another thread's call of the driver, so nothing can deadlock.

use std::sync::Arc;

use copresent_setup::forks;
use copresent_table::Range;
use copresent_table::section::StridedCopy;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::context::Context;
use super::driver::{NOT_READY, cu, cu_get};
use super::parcels::Piece;
use super::watched::{self, Watch};
use super::{Gpu, copy, pins, staging};
use crate::device::backend::{Backend, Direction, Stream};
use crate::device::event::Event;
use crate::sys::error::Result;

/// The driver takes an upload of up to this size with the call, and does not wait.
const INLINE_BYTES: usize = 64 << 10;
/// On an idle stream, the driver finishes a smaller copy sooner than a host function starts.
const BRIEF_BYTES: usize = 256 << 10;
const BUFFER_BYTES: usize = 8 << 20;
const MAX_STREAMS: usize = 16;

struct Unfinished {
    host: Range,
    event: Arc<Event>,
    /// `forks()` in the process that queued it.
    process: usize,
    _watch: Watch,
}

static UNFINISHED: Mutex<Vec<Unfinished>> = Mutex::new(Vec::new());

fn forget_finished() {
    let process = forks();
    UNFINISHED
        .lock()
        .retain(|it| it.process == process && it.event.is_pending());
}

/// Waits for the copies that have yet to touch a range, before the host does.
#[inline]
pub fn settle(range: Range) {
    if !watched::overlaps(range) {
        return;
    }
    let process = forks();
    let is_awaited =
        |it: &&Unfinished| it.process == process && it.host.intersection(range).is_some();
    let unfinished = UNFINISHED.lock();
    let awaited = unfinished.iter().filter(is_awaited);
    let events: Vec<_> = awaited.map(|it| it.event.clone()).collect();
    drop(unfinished);
    if !events.is_empty() {
        // A failure is its own queue's to report.
        events.iter().for_each(|event| drop(event.wait()));
        forget_finished();
    }
}

#[derive(Default)]
pub struct Buffers(Mutex<FxHashMap<Stream, Arc<Mutex<Option<Range>>>>>);

impl Gpu {
    /// A queued copy between the two sides of an entry.
    pub fn queue_copy(&self, piece: Piece, direction: Direction, stream: Stream) -> Result<()> {
        let Piece { host, device } = piece;
        let block = match direction {
            Direction::ToDevice => StridedCopy::contiguous(device, host.start(), host.len()),
            _ => StridedCopy::contiguous(host.start(), device, host.len()),
        };
        self.in_context(|context| {
            if !pins::has_pin(host) {
                if self.would_wait(host, direction, stream)?
                    && self.stage(context, piece, direction, stream)?
                {
                    return Ok(());
                }
                super::before_host_access(host);
            }
            copy::enqueue(self.driver, &block, direction, stream)
        })
    }

    fn would_wait(&self, host: Range, direction: Direction, stream: Stream) -> Result<bool> {
        if self.reads_host_late || self.driver.facts(host.start())?.is_known() {
            return Ok(false);
        }
        if direction == Direction::ToDevice && host.len() <= INLINE_BYTES {
            // It must follow a download to the same memory.
            forget_finished();
            return Ok(watched::overlaps(host));
        }
        let query = self.driver.kernels()?.cuStreamQuery;
        // SAFETY: the stream is live.
        Ok(host.len() > BRIEF_BYTES || unsafe { query(stream.native()) } == NOT_READY)
    }

    /// False if the copy is left to the driver.
    fn stage(
        &self,
        context: &'static Context,
        Piece { host, device }: Piece,
        direction: Direction,
        stream: Stream,
    ) -> Result<bool> {
        forget_finished();
        let mut buffers = self.buffers.0.lock();
        let has_room = buffers.len() < MAX_STREAMS || buffers.contains_key(&stream);
        let Some(_watch) = Watch::new(host).filter(|_| has_room) else {
            return Ok(false);
        };
        let buffer = buffers.entry(stream).or_default().clone();
        drop(buffers);
        let mut buffer = buffer.lock();
        let wanted = if host.len() <= BRIEF_BYTES {
            BRIEF_BYTES
        } else {
            BUFFER_BYTES
        };
        let buffer = match *buffer {
            Some(buffer) if buffer.len() >= wanted => buffer,
            // A smaller buffer may still be in use, and freeing it would wait for the device.
            // SAFETY: the context is current.
            _ => match unsafe { cu_get!(self.driver, cuMemHostAlloc(wanted, 0)) } {
                Ok(address) => *buffer.insert(Range::new(address, wanted)?),
                Err(_) => return Ok(false),
            },
        };
        for offset in (0..host.len()).step_by(buffer.len()) {
            let (near, far) = (host.start() + offset, device + offset);
            let (middle, bytes) = (buffer.start(), buffer.len().min(host.len() - offset));
            let on_host = |to, from| {
                let work = move || staging::copy_with_helpers(to, from, bytes);
                self.call(stream, Box::new(work))
            };
            let on_link = |to, from| {
                let block = StridedCopy::contiguous(to, from, bytes);
                copy::enqueue(self.driver, &block, direction, stream)
            };
            match direction {
                Direction::ToDevice => on_host(middle, near).and_then(|()| on_link(far, middle)),
                _ => on_link(middle, far).and_then(|()| on_host(near, middle)),
            }?;
        }
        let copy = Unfinished {
            host,
            event: context.record(stream, Box::new(|| Ok(())))?,
            process: forks(),
            _watch,
        };
        UNFINISHED.lock().push(copy);
        Ok(true)
    }
}
