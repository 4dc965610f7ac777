//! The two copies of a mapped array. A write only clears its own marks; before and after each kernel,
//! those that were cleared make the other copy's bytes old.

use std::ops::Range;
use std::sync::Arc;

use copresent_table::Owner;
use parking_lot::Mutex;

use super::registry;
use super::shadow::{self, ATTACHED, DEVICE_OLD, HOST_OLD, PENDING, STATE, UNWRITTEN, WATCHED};
use super::waits::Writes;
use crate::mapping::{Entry, Origin, label};
use crate::sys::allowance::Allowance;
use crate::sys::pages;
use crate::sys::site::Site;
use crate::sys::variables::Variable;
use crate::tools::findings::{Kind, Severity, report, report_as};

/// What new device memory is filled with.
pub const POISON: u8 = 0xfb;
const COMPARED_BYTES: usize = 4096;
const MAX_EARLY_READS: usize = 16;

/// In blocks of `COMPARED_BYTES`.
static COMPARING: Allowance = Allowance::new();

/// The process's memory. The callers know that it is there.
pub fn bytes(range: Range<usize>) -> &'static [u8] {
    // SAFETY: it is a side of a live pair, or an access that the program is about to make.
    unsafe { std::slice::from_raw_parts(range.start as *const u8, range.len()) }
}

/// What messages say of a pair, also after it has gone.
#[derive(Clone, Default)]
pub struct Story {
    pub title: Option<Arc<str>>,
    pub variable: Option<Arc<Variable>>,
    pub mapped_by: Option<Origin>,
    /// The last kernel that changed it.
    pub writer: Option<Origin>,
    pub downloaded_by: Option<Origin>,
    pub removed_by: Option<Origin>,
}

impl Story {
    pub fn describe(&self, host: &Range<usize>) -> String {
        let range = copresent_table::Range::between(host.start, host.end);
        let label = label(self.title.as_deref(), range.expect("no pair is empty"));
        match self.mapped_by {
            Some(origin) => format!("{label}, mapped by {origin}"),
            None => format!("{label}, a declared global"),
        }
    }
}

/// A read of an old copy that correct programs make too. It is a fault if the newer bytes never
/// follow.
pub struct EarlyRead {
    /// `Stale` for a kernel's, and `StaleHost` for the host's.
    pub kind: Kind,
    pub offset: usize,
    pub site: Site,
    pub element: String,
}

#[derive(Default)]
pub struct State {
    pub story: Story,
    /// For each byte, its value when it was last copied, or on the side that has become old. A
    /// write by code that is not checked clears no mark, but shows against this.
    pub known: Vec<u8>,
    /// The clock of `shadow` when each side was last looked at.
    seen: [u32; 2],
    pub early_reads: Vec<EarlyRead>,
    pub uploads_late: bool,
    /// An update may have named it without our knowing.
    pub is_in_doubt: bool,
    /// The program has its device address, and may give that to code that is not checked.
    pub is_exposed: bool,
    pub running_kernels: usize,
    /// Whether kernels have run on it side by side, so that their writes cannot be told apart.
    pub is_contended: bool,
    pub queued_writes: Vec<Arc<Writes>>,
}

pub struct Pair {
    pub host: Range<usize>,
    /// For a global of GCC's, that is the host's variable itself.
    pub device: Range<usize>,
    pub state: Mutex<State>,
}

impl Pair {
    pub fn new(host: Range<usize>, device_start: usize) -> Self {
        let state = State {
            known: vec![0; host.len()],
            seen: [shadow::tables()
                .clock
                .load(std::sync::atomic::Ordering::Relaxed); 2],
            ..State::default()
        };
        Self {
            device: device_start..device_start + host.len(),
            host,
            state: Mutex::new(state),
        }
    }

    pub fn name_after(&self, entry: &Entry) {
        let (title, variable) = {
            let data = &entry.state().payload;
            (data.title(), data.variable())
        };
        let story = &mut self.state.lock().story;
        (story.title, story.variable) = (title, variable);
        story.mapped_by = (entry.owner != Owner::Image).then(|| entry.origin());
    }

    pub fn is_shared(&self) -> bool {
        self.host == self.device
    }

    pub fn on_host(&self, offsets: &Range<usize>) -> Range<usize> {
        self.host.start + offsets.start..self.host.start + offsets.end
    }

    pub fn on_device(&self, offsets: &Range<usize>) -> Range<usize> {
        self.device.start + offsets.start..self.device.start + offsets.end
    }

    /// False if the program has freed it while it is mapped, or uses its address only as a key.
    pub fn has_host_memory(&self) -> bool {
        [self.host.start, self.host.end - 1]
            .iter()
            .all(|&end| pages::try_to_read(end, &mut [0]))
    }

    /// The offsets in which the side that starts at `start` has been written since the last look.
    fn written(&self, start: usize, seen: &mut u32) -> impl Iterator<Item = Range<usize>> + use<> {
        let parts = shadow::written_since(start..start + self.host.len(), seen).into_iter();
        let runs = parts.flat_map(|part| shadow::runs(part, STATE & !PENDING | ATTACHED, 0));
        runs.map(move |run| run.start - start..run.end - start)
    }

    /// Makes the host's copy old where the device's has been written, and tells `visit` where.
    pub fn after_device_writes(&self, state: &mut State, mut visit: impl FnMut(Range<usize>)) {
        let mut has_host_memory = None;
        for offsets in self.written(self.device.start, &mut state.seen[1]) {
            let host = self.on_host(&offsets);
            if !self.is_shared() {
                shadow::change(self.on_device(&offsets), 0, WATCHED);
            }
            for fresh in shadow::runs(host, HOST_OLD, 0) {
                if !*has_host_memory.get_or_insert_with(|| self.has_host_memory()) {
                    break;
                }
                if !self.is_shared() {
                    let known = &mut state.known[fresh.start - self.host.start..];
                    known[..fresh.len()].copy_from_slice(bytes(fresh.clone()));
                }
                shadow::change(fresh, WATCHED, HOST_OLD);
            }
            visit(offsets);
        }
    }

    /// The reverse, before a kernel.
    pub fn after_host_writes(&self, state: &mut State) {
        self.look_for_unchecked_writes(state);
        for offsets in self.written(self.host.start, &mut state.seen[0]) {
            let device = self.on_device(&offsets);
            if self.is_shared() {
                shadow::change(device, 0, DEVICE_OLD);
                continue;
            }
            for fresh in shadow::runs(device, WATCHED | ATTACHED, WATCHED) {
                let known = &mut state.known[fresh.start - self.device.start..];
                known[..fresh.len()].copy_from_slice(bytes(fresh.clone()));
                shadow::change(fresh, WATCHED, DEVICE_OLD);
            }
        }
    }

    /// Such as those of `MPI_Recv`. Many kernels on large arrays take turns at this.
    fn look_for_unchecked_writes(&self, state: &State) {
        let first = shadow::first_with(self.host.clone(), WATCHED);
        let Some(first) = first.filter(|_| COMPARING.earn() && self.has_host_memory()) else {
            return;
        };
        COMPARING.spend(self.host.len() / COMPARED_BYTES);
        let known =
            |range: &Range<usize>| &state.known[range.start - self.host.start..][..range.len()];
        for run in shadow::runs(first..self.host.end, WATCHED, WATCHED) {
            let pieces = |range: Range<usize>, bytes: usize| {
                let starts = range.clone().step_by(bytes);
                starts.map(move |start| start..range.end.min(start + bytes))
            };
            let differs = |piece: &Range<usize>| bytes(piece.clone()) != known(piece);
            let blocks = pieces(run, COMPARED_BYTES).filter(differs);
            let words = blocks.flat_map(|block| pieces(block, 8)).filter(differs);
            words.for_each(shadow::note_write);
        }
    }

    pub fn uploaded(&self, offsets: Range<usize>) {
        let mut state = self.state.lock();
        let device = self.on_device(&offsets);
        state.story.removed_by = None;
        self.agree(&mut state, &offsets);
        shadow::change(device, DEVICE_OLD | UNWRITTEN, WATCHED);
        let unanswered = Self::answer_early_reads(&mut state, &offsets, Kind::Stale);
        drop(state);
        self.report_early_reads(unanswered);
    }

    /// Before an upload. A program may mean to start again from the host's values.
    pub fn look_for_overwritten_results(&self, offsets: Range<usize>, upload: Origin) {
        let (host, state) = (self.on_host(&offsets), self.state.lock());
        let is_lost = |at: usize| {
            let (old, offset) = (bytes(at..host.end.min(at + 8)), at - self.host.start);
            old.iter().any(|&byte| byte != POISON)
                && state.known[offset..].starts_with(old)
                && bytes(self.on_device(&(offset..offset + old.len()))) != old
        };
        let is_lost = shadow::first_with(host.clone(), HOST_OLD).is_some_and(is_lost);
        let story = state.story.clone();
        drop(state);
        if let Some(writer) = story.writer.filter(|_| is_lost && !self.is_shared()) {
            report_as(Severity::Warning, Kind::Dropped, upload.site, || {
                let removal = story
                    .removed_by
                    .map(|it| format!(", and the {it} removed it"));
                format!(
                    "{upload} uploads an old host copy of {}\n  the {writer} had changed it{}\n  \
                     try: copy those results back first, if a later kernel needs them",
                    story.describe(&self.host),
                    removal.unwrap_or_default()
                )
            });
        }
    }

    fn agree(&self, state: &mut State, offsets: &Range<usize>) {
        state.known[offsets.clone()].copy_from_slice(bytes(self.on_device(offsets)));
        shadow::change(self.on_host(offsets), HOST_OLD | DEVICE_OLD, WATCHED);
    }

    pub fn downloaded(&self, offsets: Range<usize>) {
        let mut state = self.state.lock();
        self.agree(&mut state, &offsets);
        let device = self.on_device(&offsets);
        for run in shadow::runs(device.clone(), UNWRITTEN, 0) {
            shadow::change(run, DEVICE_OLD, WATCHED);
        }
        // The host now has bytes that nobody wrote, which is harmless until it reads them.
        for run in shadow::runs(device, UNWRITTEN, UNWRITTEN) {
            let start = run.start - self.device.start;
            shadow::change(self.on_host(&(start..start + run.len())), WATCHED, HOST_OLD);
        }
        let unanswered = Self::answer_early_reads(&mut state, &offsets, Kind::StaleHost);
        drop(state);
        self.report_early_reads(unanswered);
    }

    /// After a copy that brings what reads of one kind lacked. Returns those of the other kind,
    /// whose newer bytes it has overwritten.
    fn answer_early_reads(state: &mut State, offsets: &Range<usize>, kind: Kind) -> Vec<EarlyRead> {
        let reads = (state.early_reads).extract_if(.., |it| offsets.contains(&it.offset));
        let (answered, others): (Vec<_>, _) = reads.partition(|read| read.kind == kind);
        state.uploads_late |= kind == Kind::Stale && !answered.is_empty();
        others
    }

    pub fn doubt_old_marks(&self) {
        let state = &mut *self.state.lock();
        self.after_host_writes(state);
        state.is_in_doubt = shadow::first_with(self.host.clone(), HOST_OLD | DEVICE_OLD).is_some();
        state.early_reads.clear();
    }

    /// A compiler makes several instructions of one statement.
    pub fn has_early_read_at(&self, site: Site) -> bool {
        let sites: Vec<_> = self
            .state
            .lock()
            .early_reads
            .iter()
            .map(|it| it.site)
            .collect();
        sites.iter().any(|other| other.place() == site.place())
    }

    pub fn note_early_read(&self, read: EarlyRead) {
        let mut state = self.state.lock();
        let is_excused = read.kind == Kind::Stale && (state.uploads_late || state.is_exposed);
        if !is_excused && !state.is_in_doubt && state.early_reads.len() < MAX_EARLY_READS {
            state.early_reads.push(read);
        }
    }

    pub fn report_early_reads(&self, reads: Vec<EarlyRead>) {
        for EarlyRead {
            kind,
            site,
            element,
            ..
        } in reads
        {
            let whole = self.state.lock().story.describe(&self.host);
            report(kind, site, || match kind {
                Kind::Stale => format!(
                    "the host's change to {element}, which a kernel reads at {site}, was never \
                     uploaded\n  it is in {whole}\n  try: update the device after the host writes it"
                ),
                _ => format!(
                    "a kernel's change to {element}, which the host reads at {site}, was never \
                     copied back\n  it is in {whole}\n  try: update the host before the read"
                ),
            });
        }
    }
}

/// After the last queued work on it.
impl Drop for Pair {
    fn drop(&mut self) {
        let mut state = std::mem::take(self.state.get_mut());
        self.after_device_writes(&mut state, |_| ());
        shadow::change(self.device.clone(), WATCHED | DEVICE_OLD | ATTACHED, 0);
        shadow::change(self.host.clone(), WATCHED, 0);
        self.state.get_mut().story = state.story.clone();
        self.report_early_reads(std::mem::take(&mut state.early_reads));
        match self.is_shared() {
            true => shadow::change(self.host.clone(), HOST_OLD, 0),
            false => registry::keep_lost_results(self, state),
        }
    }
}
