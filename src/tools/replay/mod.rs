//! `--record` and `--compare`. Both look at the same things: each array that a kernel can reach,
//! before it if anything else has changed the array, and after it.

mod comparer;
mod recorder;
mod subjects;

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::sync::{Arc, OnceLock};

use copresent_formats::Wildcard;
use copresent_formats::recording::Transfer;
use copresent_setup::{Settings, printable, say};
use parking_lot::Mutex;

use self::comparer::Comparer;
use self::recorder::Recorder;
use self::subjects::{Subject, Subjects, View};
use super::output::is_bystander;
use crate::device::{Direction, When};
use crate::exec::queue::catch_up;
use crate::mapping::tool::{Ending, Kinds, Refusal, Scope, Tool, ToolEvent, Verdict};
use crate::mapping::{Action, Entry, MapList, Mapped, Origin, Requester};

type Result<T> = std::result::Result<T, String>;

/// One launch of a kernel.
#[derive(Clone, Copy)]
struct Launch {
    origin: Origin,
    /// Which of that kernel's launches it is, from 1.
    step: u64,
    /// Among those of all kernels, from 1.
    number: u64,
}

/// The contents that something has left in an array.
struct Change<'a> {
    subject: &'a Subject,
    view: &'a View,
}

trait Listener: Send {
    fn steps(&self) -> RangeInclusive<u64>;

    /// Whether to look at a launch in those steps. If not, it is `skipped`.
    fn selects(&self, launch: Launch) -> bool;

    fn skipped(&mut self, launch: Launch) -> Result<()>;

    /// The state before the next launch, which `by` made.
    fn input(&mut self, change: Change, by: Origin) -> Result<()>;

    /// `unchanged` has the launch's other arrays.
    fn launched(&mut self, _: Launch, changed: &[Change], unchanged: &[Change]) -> Result<()>;

    fn copied(&mut self, subject: &Subject, transfer: Transfer, by: Origin) -> Result<()>;

    fn finish(self: Box<Self>, is_cut_off: bool) -> Result<()>;
}

struct Session {
    listener: Box<dyn Listener>,
    subjects: Subjects,
    /// By place, since a compiler may make several copies of one construct.
    steps: HashMap<Arc<str>, u64>,
    launches: u64,
    /// Whether the last launch was looked at. Copies are noted only then.
    is_watching: bool,
    has_met_fatal_error: bool,
}

enum Phase {
    Unopened,
    Open(Box<Session>),
    Failed,
    Finished,
}

struct Replay {
    settings: &'static Settings,
    phase: Mutex<Phase>,
}

static REPLAY: OnceLock<Replay> = OnceLock::new();

pub fn tool(settings: &'static Settings) -> Option<Box<dyn Tool>> {
    let phase = Mutex::new(Phase::Unopened);
    (settings.record.is_some() || settings.compare.is_some())
        .then(|| Box::new(REPLAY.get_or_init(|| Replay { settings, phase })) as _)
}

fn wildcards(patterns: &[String]) -> Vec<Wildcard> {
    patterns.iter().map(|text| Wildcard::new(text)).collect()
}

fn complain(cause: &str) {
    say(format_args!("error: {}", printable(cause)));
}

impl Replay {
    fn open(&self) -> Result<Session> {
        let (settings, rank) = (self.settings, copresent_setup::rank().unwrap_or(0));
        let listener: Box<dyn Listener> = match (&settings.record, &settings.compare) {
            (Some(folder), _) => Box::new(Recorder::create(folder, rank, settings)?),
            (_, Some(folder)) => Box::new(Comparer::open(folder, rank, settings)?),
            _ => unreachable!("there is no tool without a folder"),
        };
        Ok(Session {
            listener,
            subjects: Subjects::new(wildcards(&settings.arrays)),
            steps: HashMap::new(),
            launches: 0,
            is_watching: true,
            has_met_fatal_error: false,
        })
    }

    /// A failure is reported once, and fails the run at its end.
    fn with_session<T>(&self, work: impl FnOnce(&mut Session) -> Result<T>) -> Option<T> {
        let mut phase = self.phase.lock();
        let Phase::Open(session) = &mut *phase else {
            return None;
        };
        let outcome = work(session).inspect_err(|cause| complain(cause));
        outcome.inspect_err(|_| *phase = Phase::Failed).ok()
    }
}

impl Tool for &'static Replay {
    fn wants(&self) -> Kinds {
        let entries = Kinds::CREATED | Kinds::EVERY_NAME | Kinds::BLANK | Kinds::REMOVED;
        entries | Kinds::COPIED | Kinds::KERNEL | Kinds::REFUSED
    }

    fn begin(&self) {
        let opened = self.open().inspect_err(|cause| complain(cause));
        *self.phase.lock() = opened.map_or(Phase::Failed, |it| Phase::Open(it.into()));
    }

    fn on(&self, event: &ToolEvent) -> Option<Box<dyn Scope>> {
        match *event {
            ToolEvent::Kernel(by, list, mapped) => return self.kernel(by, list, mapped),
            ToolEvent::Blank(by, entry) => {
                poison(by, entry);
                return None;
            }
            _ => {}
        }
        self.with_session(|session| {
            match *event {
                ToolEvent::Created(by, entry) => session.subjects.created(by, entry),
                ToolEvent::Removed(_, entry) => session.subjects.removed(entry),
                ToolEvent::Copied(by, entry, part, direction) => {
                    let is_upload = direction != Direction::ToHost;
                    if let Some(subject) =
                        session.subjects.at(entry).filter(|_| session.is_watching)
                    {
                        let transfer = Transfer {
                            is_upload,
                            offset: subject.array.offset + (part.start() - entry.host.start()),
                            bytes: part.len(),
                        };
                        // Of a plain copy, the event gives only the entry.
                        let transfer = match by.origin.action {
                            Action::Copy => Transfer {
                                bytes: 0,
                                ..transfer
                            },
                            _ => transfer,
                        };
                        session.listener.copied(subject, transfer, by.origin)?;
                    }
                    if is_upload {
                        session.subjects.touch(entry, by.origin);
                    }
                }
                ToolEvent::Refused(_, Refusal::Fatal) => session.has_met_fatal_error = true,
                _ => {}
            }
            Ok(())
        });
        None
    }

    fn finish(&self, ending: Ending) -> Verdict {
        // A program that has run no kernel is compared too, but leaves a recording alone.
        let is_unopened = matches!(*self.phase.lock(), Phase::Unopened);
        if is_unopened && !is_bystander() {
            match self.settings.compare {
                Some(_) => self.begin(),
                None => say("warning: nothing is recorded, as the program has used no device"),
            }
        }
        let outcome = match std::mem::replace(&mut *self.phase.lock(), Phase::Finished) {
            Phase::Open(session) => {
                let is_cut_off = ending != Ending::Exit || session.has_met_fatal_error;
                (session.listener.finish(is_cut_off)).map_err(|cause| complain(&cause))
            }
            Phase::Failed => Err(()),
            Phase::Unopened | Phase::Finished => Ok(()),
        };
        outcome.map_or(Verdict::Fail, |()| Verdict::Pass)
    }
}

/// Memory that nobody has written is then alike in both runs, and a kernel that reads it gets NaN.
fn poison(by: &Requester, entry: &Entry) {
    const CHUNK_BYTES: usize = 4 << 20;
    let (memory, backend) = (entry.device, &by.env.device.backend);
    let chunk = vec![0xff; memory.len().min(CHUNK_BYTES)];
    if catch_up(by) {
        for start in (memory.start()..memory.end()).step_by(CHUNK_BYTES) {
            let bytes = &chunk[..chunk.len().min(memory.end() - start)];
            // A device that has failed says so at the construct's own work.
            drop(backend.write(start, bytes, When::Now));
        }
    }
}

impl Replay {
    fn kernel(
        &'static self,
        by: &Requester,
        list: &MapList,
        mapped: &Mapped,
    ) -> Option<Box<dyn Scope>> {
        let reach = subjects::reach(by, list, mapped);
        let launch = self.with_session(|session| {
            session.launches += 1;
            let step = session.steps.entry(by.origin.site.place()).or_default();
            *step += 1;
            let launch = Launch {
                origin: by.origin,
                step: *step,
                number: session.launches,
            };
            let is_in_steps = session.listener.steps().contains(&launch.step);
            session.is_watching = is_in_steps;
            if is_in_steps && session.listener.selects(launch) {
                return Ok(Some(launch));
            }
            session.subjects.touch_all(&reach, by.origin);
            let noted = is_in_steps.then(|| session.listener.skipped(launch));
            noted.transpose().map(|_| None)
        })??;
        let is_settled = catch_up(by);
        let uses = self.with_session(|session| {
            let uses = session.subjects.resolve(by, reach);
            for used in uses.iter().filter(|_| is_settled) {
                if let Some((view, origin)) = session.subjects.input(by, used) {
                    let (subject, view) = (session.subjects.get(used), &view);
                    session.listener.input(Change { subject, view }, origin)?;
                }
            }
            Ok(uses)
        })?;
        Some(Box::new(Running {
            replay: self,
            by: *by,
            launch,
            uses,
            is_settled,
        }))
    }
}

struct Running {
    replay: &'static Replay,
    by: Requester,
    launch: Launch,
    uses: Vec<subjects::Use>,
    /// False if the kernel's queue waits for something that only the program can do.
    is_settled: bool,
}

impl Scope for Running {}

impl Drop for Running {
    fn drop(&mut self) {
        let (by, uses) = (&self.by, &self.uses);
        let has_ended = self.is_settled && catch_up(by);
        self.replay.with_session(|session| {
            let (subjects, listener) = (&mut session.subjects, &mut session.listener);
            if !has_ended {
                uses.iter()
                    .for_each(|used| subjects.lose_track(used, by.origin));
                return listener.skipped(self.launch);
            }
            let views: Vec<_> = (uses.iter())
                .filter_map(|used| Some((used, subjects.output(by, used)?)))
                .collect();
            let [mut changed, mut unchanged] = [Vec::new(), Vec::new()];
            for (used, (view, is_new)) in &views {
                let subject = subjects.get(used);
                if *is_new {
                    &mut changed
                } else {
                    &mut unchanged
                }
                .push(Change { subject, view });
            }
            listener.launched(self.launch, &changed, &unchanged)?;
            let mut returned = uses.iter().filter(|used| used.is_returned());
            returned.try_for_each(|used| {
                let subject = subjects.get(used);
                let transfer = Transfer {
                    is_upload: false,
                    offset: subject.array.offset,
                    bytes: subject.array.bytes,
                };
                listener.copied(subject, transfer, by.origin)
            })
        });
    }
}
