//! Puts each event on the track of its thread or queue.

use std::collections::{HashMap, HashSet};
use std::io;

use copresent_formats::Format;
use copresent_formats::trace::{self, Bytes, Event, Name, Phase, Slice};

use super::file::TraceFile;
use crate::device::Stream;
use crate::mapping::tool::Ending;
use crate::tools::output::Output;

/// Queues get tracks of their own, numbered above any thread.
const FIRST_QUEUE_TRACK: u64 = 1 << 30;

struct QueueTrack {
    id: u64,
    /// When the queue finished the last work that we saw; the next cannot have begun earlier.
    idle_since: f64,
}

pub struct Tracks {
    file: TraceFile,
    process: u64,
    named_threads: HashSet<u64>,
    queues: HashMap<usize, QueueTrack>,
}

fn process() -> u64 {
    copresent_setup::rank().map_or(std::process::id().into(), |rank| rank as u64 + 1)
}

/// The header, and the event that names the process.
pub fn opening(output: &Output) -> String {
    let header = output.header(Format::Trace);
    let name = header
        .rank
        .map_or("copresent".into(), |rank| format!("rank {rank}"));
    let rest = Phase::Name {
        name: "process_name",
        tid: None,
        args: Name { name: &name },
    };
    let first = serde_json::to_string(&Event {
        pid: process(),
        ts: None,
        rest,
    });
    trace::opening(&header, super::START.1) + &first.expect("an event has only text and numbers")
}

impl Tracks {
    pub fn open(output: &Output) -> io::Result<Self> {
        Ok(Self {
            file: TraceFile::new(output.open()?, &opening(output))?,
            process: process(),
            named_threads: HashSet::new(),
            queues: HashMap::new(),
        })
    }

    pub fn finish(self, ending: Ending) -> io::Result<()> {
        self.file.finish(ending)
    }

    fn add(&mut self, ts: Option<f64>, rest: Phase) -> io::Result<()> {
        self.file.add(&Event {
            pid: self.process,
            ts,
            rest,
        })
    }

    fn name_track(&mut self, track: u64, name: &str) -> io::Result<()> {
        self.add(
            None,
            Phase::Name {
                name: "thread_name",
                tid: Some(track),
                args: Name { name },
            },
        )
    }

    fn add_slice(&mut self, slice: &Slice, tid: u64, start: f64, end: f64) -> io::Result<()> {
        let dur = ((end - start) * 1000.0).floor() / 1000.0;
        self.add(Some(start), Phase::Slice { tid, dur, slice })
    }

    pub fn on_thread(&mut self, slice: &Slice, start: f64, end: f64) -> io::Result<()> {
        // SAFETY: no preconditions.
        let thread = unsafe { libc::gettid() } as u64;
        if self.named_threads.insert(thread) {
            let name = std::fs::read("/proc/thread-self/comm").unwrap_or_default();
            self.name_track(thread, String::from_utf8_lossy(&name).trim_end())?;
        }
        self.add_slice(slice, thread, start, end)
    }

    pub fn on_queue(
        &mut self,
        slice: &Slice,
        (device, stream): (usize, Stream),
        queued: f64,
        end: f64,
    ) -> io::Result<()> {
        let number = self.queues.len() as u64;
        let id = FIRST_QUEUE_TRACK + number;
        if !self.queues.contains_key(&stream.0) {
            self.name_track(id, &format!("queue {number} of device {device}"))?;
        }
        let track = self.queues.entry(stream.0).or_insert(QueueTrack {
            id,
            idle_since: 0.0,
        });
        let start = queued.max(track.idle_since);
        track.idle_since = end.max(start);
        let (id, end) = (track.id, track.idle_since);
        self.add_slice(slice, id, start, end)
    }

    pub fn memory_in_use(&mut self, device: usize, bytes: u64, time: f64) -> io::Result<()> {
        let name = &format!("device {device} memory in use");
        self.add(
            Some(time),
            Phase::Counter {
                name,
                args: Bytes { bytes },
            },
        )
    }
}
