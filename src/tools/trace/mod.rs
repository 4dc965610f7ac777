//! The timeline, in the JSON that Perfetto opens. `docs/report.md` describes the format.
//!
//! Events go to the file as they happen, so tracing needs one buffer however long the run.

mod file;

use std::collections::{HashMap, HashSet};
use std::io;
use std::sync::{LazyLock, OnceLock};
use std::time::{Instant, SystemTime};

use parking_lot::Mutex;
use serde_json::{Value, json};

use super::output::Output;
use crate::device::{Device, Direction, Stream};
use crate::mapping::FrontEnd;
use crate::mapping::Requester;
use crate::mapping::tool::{Kinds, Scope, Tool, ToolEvent, Transfer, Verdict};
use copresent_setup::Settings;
use file::TraceFile;

const VERSION: u32 = 1;
/// Queues get tracks of their own, numbered above any thread.
const FIRST_QUEUE_TRACK: u64 = 1 << 30;

static START: LazyLock<(Instant, SystemTime)> =
    LazyLock::new(|| (Instant::now(), SystemTime::now()));

fn microseconds() -> f64 {
    START.0.elapsed().as_nanos() as f64 / 1000.0
}

struct QueueTrack {
    id: u64,
    /// When the queue finished the last work that we saw; the next cannot have begun earlier.
    idle_since: f64,
}

struct Writer {
    file: TraceFile,
    process: usize,
    named_threads: HashSet<u64>,
    queues: HashMap<usize, QueueTrack>,
}

enum Sink {
    Unopened,
    Open(Box<Writer>),
    Closed,
}

static SINK: Mutex<Sink> = Mutex::new(Sink::Unopened);

impl Writer {
    fn open(output: &Output) -> io::Result<Self> {
        let rank = copresent_setup::rank();
        let since_epoch = START
            .1
            .duration_since(SystemTime::UNIX_EPOCH)
            .unwrap_or_default();
        let process = rank.map_or(std::process::id() as usize, |rank| rank + 1);
        let name = rank.map_or("copresent".into(), |rank| format!("rank {rank}"));
        let first =
            json!({"ph": "M", "name": "process_name", "pid": process, "args": {"name": name}});
        let opening = format!(
            "{{\"format\":\"copresent-trace\",\"version\":{VERSION},\"rank\":{},\
             \"process\":{},\"start_unix_us\":{},\"traceEvents\":[\n{first}",
            json!(rank),
            std::process::id(),
            since_epoch.as_micros()
        );
        Ok(Self {
            file: TraceFile::create(&output.path(), opening)?,
            process,
            named_threads: HashSet::new(),
            queues: HashMap::new(),
        })
    }

    fn emit(&mut self, mut event: Value) -> io::Result<()> {
        event["pid"] = self.process.into();
        self.file.add(&event)
    }

    fn name_track(&mut self, track: u64, name: String) -> io::Result<()> {
        self.emit(json!({"ph": "M", "name": "thread_name", "tid": track, "args": {"name": name}}))
    }

    fn emit_slice(&mut self, mut slice: Value, track: u64, start: f64, end: f64) -> io::Result<()> {
        (slice["ph"], slice["tid"]) = ("X".into(), track.into());
        (slice["ts"], slice["dur"]) = (
            start.into(),
            (((end - start) * 1000.0).floor() / 1000.0).into(),
        );
        self.emit(slice)
    }

    fn thread_slice(&mut self, slice: Value, start: f64, end: f64) -> io::Result<()> {
        // SAFETY: no preconditions.
        let thread = unsafe { libc::gettid() } as u64;
        if self.named_threads.insert(thread) {
            let name = std::fs::read("/proc/thread-self/comm").unwrap_or_default();
            self.name_track(thread, String::from_utf8_lossy(&name).trim_end().into())?;
        }
        self.emit_slice(slice, thread, start, end)
    }

    fn queue_slice(
        &mut self,
        slice: Value,
        device: usize,
        stream: Stream,
        queued: f64,
        end: f64,
    ) -> io::Result<()> {
        let number = self.queues.len() as u64;
        if !self.queues.contains_key(&stream.0) {
            self.name_track(
                FIRST_QUEUE_TRACK + number,
                format!("queue {number} of device {device}"),
            )?;
        }
        let track = self.queues.entry(stream.0).or_insert(QueueTrack {
            id: FIRST_QUEUE_TRACK + number,
            idle_since: 0.0,
        });
        let start = queued.max(track.idle_since);
        track.idle_since = end.max(start);
        let (id, end) = (track.id, track.idle_since);
        self.emit_slice(slice, id, start, end)
    }
}

/// A trace that cannot be written is reported once, and the program goes on.
fn with_writer(write: impl FnOnce(&mut Writer) -> io::Result<()>) {
    let Some(output) = OUTPUT.get() else {
        return;
    };
    let mut sink = SINK.lock();
    let opened = match *sink {
        Sink::Unopened => Writer::open(output).map(|writer| *sink = Sink::Open(writer.into())),
        _ => Ok(()),
    };
    let outcome = match &mut *sink {
        Sink::Open(writer) => write(writer),
        _ => opened,
    };
    if outcome.is_err() {
        *sink = Sink::Closed;
    }
    output.warn_unless(outcome);
}

static OUTPUT: OnceLock<Output> = OnceLock::new();

struct Tracer;

pub fn tool(settings: &Settings) -> Option<Box<dyn Tool>> {
    if let Some(pattern) = &settings.trace {
        OUTPUT.get_or_init(|| Output::new(pattern));
    }
    (settings.trace.is_some() || cfg!(feature = "nvtx")).then(|| Box::new(Tracer) as _)
}

impl Tool for Tracer {
    fn wants(&self) -> Kinds {
        Kinds::COPY | Kinds::KERNEL | Kinds::WAIT | Kinds::HOST_WAIT | Kinds::HOOK | Kinds::MEMORY
    }

    fn on(&self, event: &ToolEvent) -> Option<Box<dyn Scope>> {
        Some(Box::new(match *event {
            ToolEvent::Copy(copy) => transfer(copy),
            ToolEvent::Kernel(by, ..) => kernel(by),
            ToolEvent::Wait(by) => wait(by),
            ToolEvent::HostWait(front_end) => on_thread("wait", "wait", front_end),
            ToolEvent::Hook(name) => on_thread("hook", name, FrontEnd::Api),
            ToolEvent::Memory { device, bytes } => {
                memory_in_use(device, bytes);
                return None;
            }
            _ => return None,
        }))
    }

    fn finish(&self) -> Verdict {
        if let Some(output) = OUTPUT.get().filter(|output| output.is_ours()) {
            finish(output);
        }
        Verdict::Pass
    }
}

impl Scope for Span {}

fn finish(output: &Output) {
    with_writer(|_| Ok(()));
    if let Sink::Open(mut writer) = std::mem::replace(&mut *SINK.lock(), Sink::Closed) {
        output.warn_unless(writer.file.finish());
    }
}

struct Slice {
    fields: Value,
    start: f64,
    queue: Option<(&'static Device, Stream)>,
    #[cfg(feature = "nvtx")]
    _range: nvtx::LocalRange,
}

/// Times what happens until it is dropped. Queued work is shown on its queue as well.
#[derive(Default)]
pub struct Span(Option<Box<Slice>>);

impl Span {
    fn new(
        category: &str,
        name: String,
        front_end: FrontEnd,
        mut arguments: Value,
        queue: Option<(&'static Device, Stream)>,
    ) -> Self {
        arguments["runtime"] = front_end.key().into();
        let categories = format!("{category},{}", front_end.key());
        Self(Some(Box::new(Slice {
            #[cfg(feature = "nvtx")]
            _range: nvtx::LocalRange::new(nvtx::Str::from_string_lossy(name.clone())),
            fields: json!({"cat": categories, "name": name, "args": arguments}),
            start: microseconds(),
            queue,
        })))
    }

    fn of(by: &Requester, category: &str, name: String, mut arguments: Value) -> Self {
        arguments["device"] = by.env.number().into();
        arguments["construct"] = by.origin.construct().into();
        arguments["place"] = json!(by.origin.site.known().map(|site| site.to_string()));
        Self::new(
            category,
            name,
            by.origin.front_end,
            arguments,
            by.stream.map(|stream| (by.env.device, stream)),
        )
    }
}

impl Drop for Span {
    #[inline]
    fn drop(&mut self) {
        if let Some(slice) = self.0.take().filter(|_| OUTPUT.get().is_some()) {
            slice.end();
        }
    }
}

impl Slice {
    fn end(self) {
        let (mut fields, start, end) = (self.fields, self.start, microseconds());
        if let Some((device, stream)) = self.queue {
            let on_queue = fields.clone();
            let finished = move |_: &_| {
                let end = microseconds();
                with_writer(|writer| {
                    writer.queue_slice(on_queue, device.number, stream, start, end)
                });
            };
            // Work that cannot be followed has failed, which its own operation reports.
            drop(
                device
                    .record(stream)
                    .and_then(|event| event.on_complete(finished)),
            );
            crate::exec::queue::finish_hooks_at_exit();
            fields["cat"] = "enqueue".into();
            fields["name"] =
                format!("enqueue {}", fields["name"].as_str().unwrap_or_default()).into();
        }
        with_writer(|writer| writer.thread_slice(fields, start, end));
    }
}

fn transfer(
    Transfer {
        by,
        subject,
        direction,
        bytes,
    }: Transfer,
) -> Span {
    let verb = match direction {
        Direction::ToDevice => "upload",
        Direction::ToHost => "download",
        Direction::BetweenDevices | Direction::OnHost => "copy",
    };
    let array = subject.and_then(|(entry, _)| entry.state().payload.name());
    let name = array
        .as_ref()
        .map_or(verb.into(), |array| format!("{verb} {array}"));
    Span::of(
        by,
        "transfer",
        name,
        json!({"bytes": bytes, "array": array.as_deref()}),
    )
}

pub fn kernel(by: &Requester) -> Span {
    let place = by.origin.site.place();
    Span::of(
        by,
        "kernel",
        format!("kernel {}", place.rsplit('/').next().unwrap_or_default()),
        json!({}),
    )
}

pub fn wait(by: &Requester) -> Span {
    Span::of(by, "wait", "wait".into(), json!({}))
}

pub fn on_thread(category: &str, name: &str, front_end: FrontEnd) -> Span {
    Span::new(category, name.into(), front_end, json!({}), None)
}

pub fn memory_in_use(device: usize, bytes: u64) {
    let name = format!("device {device} memory in use");
    with_writer(|writer| {
        writer
            .emit(json!({"ph": "C", "name": name, "ts": microseconds(), "args": {"bytes": bytes}}))
    });
}
