//! The timeline, in the JSON that Perfetto opens. `docs/report.md` describes the format.
//!
//! Events go to the file as they happen, so tracing needs one buffer however long the run.

mod file;
mod tracks;

use std::io;
use std::sync::{LazyLock, OnceLock};
use std::time::Instant;

use copresent_formats::trace::{self, Arguments, Construct, ENDING, Slice};
use copresent_setup::{Settings, unix_microseconds};
use parking_lot::Mutex;

use self::tracks::Tracks;
use super::output::Output;
use crate::device::{Device, Direction, Stream};
use crate::mapping::tool::{Ending, Kinds, Scope, Tool, ToolEvent, Transfer, Verdict};
use crate::mapping::{FrontEnd, Requester};

static START: LazyLock<(Instant, u64)> = LazyLock::new(|| (Instant::now(), unix_microseconds()));

fn microseconds() -> f64 {
    START.0.elapsed().as_nanos() as f64 / 1000.0
}

enum Sink {
    Unopened,
    Open(Box<Tracks>),
    Closed,
}

static OUTPUT: OnceLock<Output> = OnceLock::new();
static SINK: Mutex<Sink> = Mutex::new(Sink::Unopened);

/// A trace that cannot be written is reported once, and the program goes on.
fn with_tracks(write: impl FnOnce(&mut Tracks) -> io::Result<()>) {
    let Some(output) = OUTPUT.get() else {
        return;
    };
    let mut sink = SINK.lock();
    let opened = match *sink {
        Sink::Unopened => Tracks::open(output).map(|tracks| *sink = Sink::Open(tracks.into())),
        _ => Ok(()),
    };
    let outcome = match &mut *sink {
        Sink::Open(tracks) => write(tracks),
        _ => opened,
    };
    if outcome.is_err() {
        *sink = Sink::Closed;
    }
    output.warn_unless(outcome);
}

struct Tracer;

pub fn tool(settings: &Settings) -> Option<Box<dyn Tool>> {
    if let Some(pattern) = &settings.trace {
        OUTPUT.get_or_init(|| Output::new(pattern, |output| tracks::opening(output) + ENDING));
    }
    (settings.trace.is_some() || cfg!(feature = "nvtx")).then(|| Box::new(Tracer) as _)
}

impl Tool for Tracer {
    fn wants(&self) -> Kinds {
        let work = Kinds::COPY | Kinds::KERNEL | Kinds::WAIT | Kinds::HOST_WAIT | Kinds::HOOK;
        // Entries get their names when some tool wants to hear of them.
        work | Kinds::MEMORY | Kinds::CREATED
    }

    fn begin(&self) {
        with_tracks(|_| Ok(()));
    }

    fn on(&self, event: &ToolEvent) -> Option<Box<dyn Scope>> {
        Some(Box::new(match *event {
            ToolEvent::Copy(copy) => transfer(copy),
            ToolEvent::Kernel(by, ..) => kernel(by),
            ToolEvent::Wait(by) => Span::of(by, "wait", "wait".into(), None),
            ToolEvent::HostWait(front_end) => Span::on_thread("wait", "wait", front_end),
            ToolEvent::Hook(name) => Span::on_thread("hook", name, FrontEnd::Api),
            ToolEvent::Memory { device, bytes } => {
                with_tracks(|tracks| tracks.memory_in_use(device, bytes, microseconds()));
                return None;
            }
            _ => return None,
        }))
    }

    fn finish(&self, ending: Ending) -> Verdict {
        if let Some(output) = OUTPUT.get().filter(|output| output.is_due()) {
            self.begin();
            let sink = std::mem::replace(&mut *SINK.lock(), Sink::Closed);
            if let Sink::Open(tracks) = sink {
                output.warn_unless(tracks.finish(ending));
            }
        }
        Verdict::Pass
    }
}

/// Times what happens until it is dropped. Queued work is shown on its queue as well.
struct Span {
    slice: Slice,
    start: f64,
    queue: Option<(&'static Device, Stream)>,
    #[cfg(feature = "nvtx")]
    _range: nvtx::LocalRange,
}

impl Scope for Span {}

impl Span {
    fn new(category: &str, name: String, args: Arguments) -> Self {
        let cat = format!("{category},{}", args.runtime);
        Self {
            #[cfg(feature = "nvtx")]
            _range: nvtx::LocalRange::new(nvtx::Str::from_string_lossy(name.clone())),
            slice: Slice { cat, name, args },
            start: microseconds(),
            queue: None,
        }
    }

    fn on_thread(category: &str, name: &str, front_end: FrontEnd) -> Self {
        let args = Arguments {
            runtime: front_end.key(),
            construct: None,
            transfer: None,
        };
        Self::new(category, name.into(), args)
    }

    fn of(by: &Requester, category: &str, name: String, transfer: Option<trace::Transfer>) -> Self {
        let construct = Some(Construct {
            device: by.env.number() as u64,
            construct: by.origin.construct(),
            place: by.origin.site.known_place(),
        });
        let runtime = by.origin.front_end.key();
        let mut span = Self::new(
            category,
            name,
            Arguments {
                runtime,
                construct,
                transfer,
            },
        );
        span.queue = by.stream.map(|stream| (by.env.device, stream));
        span
    }
}

impl Drop for Span {
    fn drop(&mut self) {
        if OUTPUT.get().is_none() {
            return;
        }
        let (start, end) = (self.start, microseconds());
        if let Some((device, stream)) = self.queue {
            let slice = self.slice.clone();
            let finished = move |_: &_| {
                let end = microseconds();
                with_tracks(|tracks| tracks.on_queue(&slice, (device.number, stream), start, end));
            };
            // Work that cannot be followed has failed, which its own operation reports.
            drop(
                device
                    .record(stream)
                    .and_then(|event| event.on_complete(finished)),
            );
            crate::exec::queue::finish_hooks_at_exit();
            self.slice.cat = "enqueue".into();
            self.slice.name.insert_str(0, "enqueue ");
        }
        with_tracks(|tracks| tracks.on_thread(&self.slice, start, end));
    }
}

fn transfer(copy: Transfer) -> Span {
    let verb = match copy.direction {
        Direction::ToDevice => "upload",
        Direction::ToHost => "download",
        Direction::BetweenDevices | Direction::OnHost => "copy",
    };
    let array = copy
        .subject
        .and_then(|(entry, _)| entry.state().payload.title());
    let name = array
        .as_ref()
        .map_or(verb.into(), |array| format!("{verb} {array}"));
    let transfer = trace::Transfer {
        bytes: copy.bytes as u64,
        array: array.as_deref().map(String::from),
    };
    Span::of(copy.by, "transfer", name, Some(transfer))
}

fn kernel(by: &Requester) -> Span {
    let place = by.origin.site.place();
    let file_and_line = place.rsplit('/').next().unwrap_or_default();
    Span::of(by, "kernel", format!("kernel {file_and_line}"), None)
}
