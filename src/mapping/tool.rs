//! The one stream of events that tools subscribe to. An event that no tool wants costs one load.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Arc, Once, OnceLock};

use bitflags::bitflags;
use copresent_formats::Finding;
use copresent_table::Range;
use parking_lot::Mutex;

use super::{DeviceTable, Entry, FrontEnd, MapList, Mapped, Requester};
use crate::device::{self, Direction, Stream};
use crate::sys::error::Error;
use crate::sys::site::Site;
use crate::sys::variables::{self, Effort};

/// A tool never changes the table. It may read device memory or fill blank memory, and is called with no lock held,
/// except for [`ToolEvent::HostFreed`].
pub trait Tool: Send + Sync {
    /// A tool whose answer changes calls [`wants_have_changed`].
    fn wants(&self) -> Kinds;

    /// Comes before the first event, apart from those of `free` and of libraries, which any process has.
    fn begin(&self) {}

    /// Whether it goes on in the child of a process that has used a device.
    fn follows_forks(&self) -> bool {
        false
    }

    /// A scope that is returned for a copy, kernel, wait or hook is dropped when that ends.
    fn on(&self, event: &ToolEvent) -> Option<Box<dyn Scope>>;

    /// The runtimes may have gone by now, so this calls none of them, and no driver.
    fn finish(&self, _: Ending) -> Verdict {
        Verdict::Pass
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Exit,
    /// The tool finishes on a thread of ours, while the program's may still run.
    Signal(i32),
}

impl Ending {
    pub fn signal(self) -> Option<i32> {
        match self {
            Self::Exit => None,
            Self::Signal(signal) => Some(signal),
        }
    }
}

/// What a tool does at the end of a copy, kernel, wait or hook, it does in `Drop`.
pub trait Scope {}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Pass,
    /// Turns an exit status of 0 into 1.
    Fail,
}

bitflags! {
    /// One for each variant of [`ToolEvent`].
    #[derive(Clone, Copy)]
    pub struct Kinds: u32 {
        const CREATED = 1;
        const RENAMED = 1 << 1;
        const WITHDRAWING = 1 << 2;
        const REMOVED = 1 << 3;
        const USED = 1 << 4;
        const COPY = 1 << 5;
        const COPIED = 1 << 6;
        const KERNEL = 1 << 7;
        const WAIT = 1 << 8;
        const HOST_WAIT = 1 << 9;
        const HOOK = 1 << 10;
        const MEMORY = 1 << 11;
        const REFUSED = 1 << 12;
        const HOST_FREED = 1 << 13;
        const FINDING = 1 << 14;
        const BLANK = 1 << 16;
        const UPDATED_IN_PLACE = 1 << 17;
        const UPDATE = 1 << 20;
        const HANDED_OVER = 1 << 18;
        const LIBRARY = 1 << 19;
        /// No event: each new entry's variable is looked for, whatever that costs.
        const EVERY_NAME = 1 << 15;
    }
}

#[derive(Clone, Copy)]
pub enum ToolEvent<'a> {
    Created(&'a Requester, &'a Arc<Entry>),
    /// The new entry's memory gets no upload, and no other thread can use it yet.
    Blank(&'a Requester, &'a Entry),
    Renamed(&'a Arc<Entry>),
    /// The entry is about to be taken back from the runtimes that it is lent to.
    Withdrawing(&'a DeviceTable, &'a Entry),
    /// The entry has left the table, and still has its memory.
    Removed(&'a Requester, &'a Arc<Entry>),
    /// A construct has found or made its entries.
    Used(&'a Requester, &'a MapList, &'a Mapped),
    Copy(Transfer<'a>),
    /// Host and device agree on the range, or will once the requester's stream gets there.
    Copied(&'a Requester, &'a Arc<Entry>, Range, Direction),
    /// The same for an entry whose two sides are one memory.
    UpdatedInPlace(&'a Requester, &'a Entry, Range, Direction),
    /// An update is about to copy.
    Update(&'a Requester, &'a MapList),
    /// The program has an event for the work now on the stream, and may wait for that in any way.
    HandedOver(Stream),
    /// Like the next, it comes from inside the dynamic loader.
    LibraryStarts,
    /// An address in it.
    LibraryEnds(usize),
    /// Lasts while the kernel runs, or is being queued.
    Kernel(&'a Requester, &'a MapList, &'a Mapped),
    /// A wait that we add between front ends.
    Wait(&'a Requester),
    HostWait(FrontEnd),
    Hook(&'a str),
    /// The bytes that are now in use on a device.
    Memory {
        device: usize,
        bytes: u64,
    },
    Refused(&'a Error, Refusal),
    /// Comes from inside `free`, so from anywhere, also under the table's locks.
    HostFreed {
        range: Range,
        caller: Site,
        is_realloc: bool,
    },
    /// One for each kind and source line, when the tool that found it finishes.
    Finding(&'a Finding),
}

#[derive(Clone, Copy)]
pub struct Transfer<'a> {
    pub by: &'a Requester,
    /// The entry, and the part of it that the bytes lie in.
    pub subject: Option<(&'a Arc<Entry>, Range)>,
    pub direction: Direction,
    pub bytes: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Refusal {
    /// A call returns the error.
    Returned,
    /// One of the program's own assertions does not hold.
    Assertion,
    /// A directive ends the process.
    Fatal,
}

static TOOLS: OnceLock<Vec<Box<dyn Tool>>> = OnceLock::new();
static WANTED: AtomicU32 = AtomicU32::new(0);
static BEGUN: Once = Once::new();
static IS_IN_CHILD: AtomicBool = AtomicBool::new(false);

fn tools() -> impl Iterator<Item = &'static dyn Tool> {
    let all = TOOLS.get().into_iter().flatten().map(Box::as_ref);
    all.filter(|tool| tool.follows_forks() || !IS_IN_CHILD.load(Ordering::Relaxed))
}

/// Once in a process. Tools hear of events, and finish, in this order.
pub fn subscribe(tools: Vec<Box<dyn Tool>>) {
    TOOLS.get_or_init(|| tools);
    wants_have_changed();
    if is_wanted(Kinds::MEMORY) {
        device::observe_memory(memory_in_use);
    }
}

pub fn wants_have_changed() {
    // Otherwise an older answer could be stored over a newer one.
    static ASKING: Mutex<()> = Mutex::new(());
    let _asking = ASKING.lock();
    ask_for_wants();
}

fn ask_for_wants() {
    let wanted: Kinds = tools().map(|tool| tool.wants()).collect();
    WANTED.store(wanted.bits(), Ordering::Release);
}

/// In a forked child: what the tools have seen is the parent's, and the threads that held their
/// locks are gone.
pub fn leave_to_parent() {
    IS_IN_CHILD.store(true, Ordering::Relaxed);
    ask_for_wants();
}

/// Whether this is such a child.
pub fn is_left_to_parent() -> bool {
    IS_IN_CHILD.load(Ordering::Relaxed)
}

/// Returns the worst verdict.
pub fn finish(ending: Ending) -> Verdict {
    // No tool begins after this, or is beginning now.
    BEGUN.call_once_force(|_| {});
    let verdicts = tools().map(|tool| tool.finish(ending));
    verdicts.max().unwrap_or(Verdict::Pass)
}

#[inline(always)]
fn is_wanted(kinds: Kinds) -> bool {
    WANTED.load(Ordering::Relaxed) & kinds.bits() != 0
}

/// Whether a tool keeps track of what each side of an entry holds.
#[inline]
pub fn follows_contents() -> bool {
    is_wanted(Kinds::COPIED | Kinds::UPDATE)
}

#[inline(always)]
pub fn is_on() -> bool {
    is_wanted(Kinds::all())
}

/// The scopes of one event, which end when this is dropped.
#[derive(Default)]
pub struct Span {
    _scopes: Option<Box<dyn Scope>>,
}

/// The inner comes first, and so ends first.
impl Scope for (Box<dyn Scope>, Box<dyn Scope>) {}

#[inline(always)]
fn emit<'a>(kind: Kinds, event: impl FnOnce() -> ToolEvent<'a>) -> Span {
    match is_wanted(kind) {
        true => deliver(kind, &event()),
        false => Span::default(),
    }
}

#[cold]
fn deliver(kind: Kinds, event: &ToolEvent) -> Span {
    if !kind.intersects(Kinds::HOST_FREED | Kinds::LIBRARY) && !IS_IN_CHILD.load(Ordering::Relaxed)
    {
        BEGUN.call_once_force(|_| tools().for_each(Tool::begin));
    }
    let listeners = tools().filter(|tool| tool.wants().contains(kind));
    let scopes = listeners.filter_map(|tool| tool.on(event));
    Span {
        _scopes: scopes.reduce(|outer, inner| Box::new((inner, outer))),
    }
}

#[inline]
pub fn created(by: &Requester, entry: &Arc<Entry>) {
    emit(Kinds::CREATED, || {
        find_variable(by, entry);
        ToolEvent::Created(by, entry)
    });
}

/// Now, while the routine that names the data is running.
#[cold]
fn find_variable(by: &Requester, entry: &Entry) {
    let effort = match is_wanted(Kinds::EVERY_NAME) {
        true => Effort::Full,
        false => Effort::Thrifty,
    };
    if let Some(variable) = variables::find(entry.host, by.origin.site, effort) {
        entry.state().payload.extras_mut().variable = Some(variable);
    }
}

#[inline]
pub fn blank(by: &Requester, entry: &Entry) {
    emit(Kinds::BLANK, || ToolEvent::Blank(by, entry));
}

#[inline]
pub fn renamed(entry: &Arc<Entry>) {
    emit(Kinds::RENAMED, || ToolEvent::Renamed(entry));
}

#[inline]
pub fn withdrawing(env: &DeviceTable, entry: &Entry) {
    emit(Kinds::WITHDRAWING, || ToolEvent::Withdrawing(env, entry));
}

#[inline]
pub fn removed(by: &Requester, entry: &Arc<Entry>) {
    emit(Kinds::REMOVED, || ToolEvent::Removed(by, entry));
}

#[inline]
pub fn wants_lists() -> bool {
    is_wanted(Kinds::USED)
}

#[inline]
pub fn used(by: &Requester, list: &MapList, mapped: &Mapped) {
    emit(Kinds::USED, || ToolEvent::Used(by, list, mapped));
}

#[inline]
pub fn transfer(
    by: &Requester,
    subject: Option<(&Arc<Entry>, Range)>,
    direction: Direction,
    bytes: usize,
) -> Span {
    emit(Kinds::COPY, || {
        ToolEvent::Copy(Transfer {
            by,
            subject,
            direction,
            bytes,
        })
    })
}

#[inline]
pub fn copied(by: &Requester, entry: &Arc<Entry>, range: Range, direction: Direction) {
    emit(Kinds::COPIED, || {
        ToolEvent::Copied(by, entry, range, direction)
    });
}

#[inline]
pub fn updated_in_place(by: &Requester, entry: &Entry, range: Range, direction: Direction) {
    emit(Kinds::UPDATED_IN_PLACE, || {
        ToolEvent::UpdatedInPlace(by, entry, range, direction)
    });
}

#[inline]
pub fn update(by: &Requester, list: &MapList) {
    emit(Kinds::UPDATE, || ToolEvent::Update(by, list));
}

#[inline]
pub fn handed_over(stream: Stream) {
    emit(Kinds::HANDED_OVER, || ToolEvent::HandedOver(stream));
}

pub fn library_starts() {
    emit(Kinds::LIBRARY, || ToolEvent::LibraryStarts);
}

pub fn library_ends(address: usize) {
    emit(Kinds::LIBRARY, || ToolEvent::LibraryEnds(address));
}

#[inline]
pub fn kernel(by: &Requester, list: &MapList, mapped: &Mapped) -> Span {
    emit(Kinds::KERNEL, || ToolEvent::Kernel(by, list, mapped))
}

#[inline]
pub fn wait(by: &Requester) -> Span {
    emit(Kinds::WAIT, || ToolEvent::Wait(by))
}

#[inline]
pub fn host_wait(front_end: FrontEnd) -> Span {
    emit(Kinds::HOST_WAIT, || ToolEvent::HostWait(front_end))
}

#[inline]
pub fn hook(name: &str) -> Span {
    emit(Kinds::HOOK, || ToolEvent::Hook(name))
}

fn memory_in_use(device: usize, bytes: u64) {
    emit(Kinds::MEMORY, || ToolEvent::Memory { device, bytes });
}

pub fn refused(error: &Error) {
    emit(Kinds::REFUSED, || {
        ToolEvent::Refused(error, Refusal::Returned)
    });
}

pub fn assertion_failed(error: &Error) {
    emit(Kinds::REFUSED, || {
        ToolEvent::Refused(error, Refusal::Assertion)
    });
}

pub fn fatal(error: &Error) {
    emit(Kinds::REFUSED, || ToolEvent::Refused(error, Refusal::Fatal));
}

#[inline]
pub fn host_freed(range: Range, caller: Site, is_realloc: bool) {
    emit(Kinds::HOST_FREED, || ToolEvent::HostFreed {
        range,
        caller,
        is_realloc,
    });
}

pub fn finding(finding: &Finding) {
    emit(Kinds::FINDING, || ToolEvent::Finding(finding));
}
