//! The operations on a fake device, whose queues move only when the host waits for them.

mod counting;
mod failures;
mod ordering;
mod pointers;

use copresent_table::{Attachment, Count, Counts, Hazards, POINTER_BYTES, Range};

use super::*;
use crate::device::Stream;
use crate::device::fake::Fake;
use crate::sys::error::Result;
use crate::sys::host;
use FrontEnd::{Api, GccOpenMp, LlvmOpenMp, OpenAcc};

const WORDS: usize = 64;
const TO: Flags = Flags::TO_DEVICE;
const FROM: Flags = Flags::TO_HOST;
const NO_COPY: Flags = Flags::empty();

/// Host memory whose words all hold `value`.
fn array(value: usize) -> Range {
    let words = Box::leak(Box::new([value; WORDS]));
    Range::new(words.as_mut_ptr() as usize, size_of_val(words)).unwrap()
}

fn words(array: Range, first: usize, count: usize) -> Range {
    Range::new(array.start() + first * POINTER_BYTES, count * POINTER_BYTES).unwrap()
}

fn halves(array: Range) -> (Range, Range) {
    (
        words(array, 0, WORDS / 2),
        words(array, WORDS / 2, WORDS / 2),
    )
}

fn store(address: usize, value: usize) {
    // SAFETY: tests pass words of their arrays, or of the fake device's memory.
    unsafe { (address as *mut usize).write(value) }
}

fn list(clauses: &[(Range, Flags)]) -> MapList {
    let mut list = MapList::default();
    for &(range, flags) in clauses {
        list.push(Clause::new(range, flags));
    }
    list
}

/// Gives the last clause a role.
fn as_role(mut list: MapList, role: Role) -> MapList {
    list.clauses.last_mut().unwrap().role = role;
    list
}

/// Says what becomes of the last clause if its data is absent.
fn if_absent(mut list: MapList, rule: Absent) -> MapList {
    list.clauses.last_mut().unwrap().if_absent = rule;
    list
}

/// Adds an attach or a detach of the pointer in a holder's first word.
fn linking(mut list: MapList, holder: Range) -> MapList {
    list.links.push(PointerClause {
        slot: words(holder, 0, 1),
        anchor: host::read_pointer(holder.start()),
        descriptor: None,
        flags: PointerFlags::COUNTED,
    });
    list
}

/// A host array, and another whose first word points to it.
fn holder_and_target() -> (Range, Range) {
    let (holder, target) = (array(0), array(7));
    store(holder.start(), target.start());
    (holder, target)
}

#[derive(Clone, Copy)]
struct Scene {
    env: &'static DeviceTable,
    fake: &'static Fake,
    front_end: FrontEnd,
    stream: Option<Stream>,
}

impl Scene {
    fn new() -> Self {
        Self::ordering_by_entry(false)
    }

    fn ordering_by_entry(by_entry: bool) -> Self {
        let (device, fake) = Fake::open();
        let host_work = Box::leak(Box::<Hazards<_>>::default());
        Self {
            env: Box::leak(Box::new(DeviceTable::new(device, host_work, by_entry))),
            fake,
            front_end: OpenAcc,
            stream: None,
        }
    }

    /// The same table, for another front end's synchronous constructs.
    fn by(self, front_end: FrontEnd) -> Self {
        Self {
            front_end,
            stream: None,
            ..self
        }
    }

    fn on_new_queue(self) -> Self {
        let stream = Some(self.env.device.backend.create_stream().unwrap());
        Self { stream, ..self }
    }

    fn turn<R>(self, action: Action, step: impl FnOnce(&mut Turn) -> R) -> R {
        let by = Requester {
            env: self.env,
            origin: Origin::new(self.front_end, action, 0),
            stream: self.stream,
        };
        step(&mut Turn::new(&by))
    }

    fn try_enter(self, list: &MapList) -> Result<()> {
        self.turn(Action::Enter, |turn| {
            turn.enter(list, Count::Dynamic).map(drop)
        })
    }

    fn try_exit(self, list: &MapList) -> Result<()> {
        self.turn(Action::Exit, |turn| turn.exit(list))
    }

    fn try_update(self, list: &MapList) -> Result<()> {
        self.turn(Action::Update, |turn| turn.update(list))
    }

    fn enter(self, range: Range, flags: Flags) {
        self.try_enter(&list(&[(range, flags)])).unwrap();
    }

    fn exit(self, range: Range, flags: Flags) {
        self.try_exit(&list(&[(range, flags)])).unwrap();
    }

    fn update(self, range: Range, flags: Flags) {
        self.try_update(&list(&[(range, flags)])).unwrap();
    }

    fn attach(self, holder: Range) {
        self.try_enter(&linking(list(&[]), holder)).unwrap();
    }

    fn detach(self, holder: Range) {
        self.try_exit(&linking(list(&[]), holder)).unwrap();
    }

    /// Runs or queues `body` as a kernel.
    fn launch(self, list: &MapList, body: impl FnOnce() + Send + 'static) {
        self.turn(Action::Kernel, |turn| {
            let mapped = turn.enter(list, Count::Structured).unwrap();
            match self.stream {
                Some(stream) => self
                    .env
                    .device
                    .backend
                    .call(stream, Box::new(body))
                    .unwrap(),
                None => body(),
            }
            turn.note_kernel(list, &mapped, None);
            turn.end_structured(list, &mapped).unwrap();
        });
    }

    fn kernel(self, range: Range) {
        self.launch(&list(&[(range, NO_COPY)]), || ());
    }

    /// Whether the scene's queue has work that nobody has waited for.
    fn is_busy(self) -> bool {
        self.fake.queued(self.stream.unwrap()) != 0
    }

    fn is_present(self, range: Range) -> bool {
        self.env.visible(range).is_some()
    }

    fn device_address(self, range: Range) -> usize {
        self.env
            .visible(range)
            .unwrap()
            .device_address(range.start())
    }

    /// The first word of the range's device copy.
    fn on_device(self, range: Range) -> usize {
        host::read_pointer(self.device_address(range))
    }

    /// Every entry's extent, counts, pointers and referrers, and the bytes in use. No entry may be
    /// claimed.
    fn state(self) -> (Vec<EntryState>, u64) {
        let describe = |entry: &std::sync::Arc<Entry>| {
            let state = entry.settled().unwrap();
            let pointers = &state.attachments;
            (
                entry.host,
                state.counts,
                pointers.iter().collect(),
                pointers.referrers().collect(),
            )
        };
        let entries = self.env.table.entries().iter().map(describe).collect();
        (entries, self.env.device.usage().bytes_in_use)
    }
}

type EntryState = (Range, Counts, Vec<(usize, Attachment)>, Vec<usize>);
