//! What happens just before and after a kernel, on the thread that runs it.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;

use super::mode::{self, IN_KERNEL, Mode, ON_HOST};
use super::pairs::Pair;
use super::registry;
use super::shadow::{self, PENDING};
use super::waits::{self, Position, Writes};
use crate::device::event::Event;
use crate::mapping::tool::Scope;
use crate::mapping::{Absent, Flags, FrontEnd, MapList, Mapped, Origin, Requester};

/// Of a kernel's writes to one array. Later ones go unrecorded.
const MAX_STRETCHES: usize = 4096;

pub struct Launch {
    number: u64,
    pub origin: Origin,
    parts: Vec<Part>,
    done: Arc<Event>,
}

struct Part {
    pair: Arc<Pair>,
    /// Kept if the kernel is queued.
    writes: Option<Arc<Writes>>,
    /// Queued work that the kernel does not wait for.
    overtaken: Vec<Arc<Writes>>,
}

static RUNNING: Mutex<BTreeMap<u64, Arc<Launch>>> = Mutex::new(BTreeMap::new());

impl Launch {
    /// GCC's and hand-written kernels are ordinary functions, whereas LLVM's have an object of their own.
    fn runs_host_code(&self) -> bool {
        matches!(
            self.origin.front_end,
            FrontEnd::OpenAcc | FrontEnd::GccOpenMp | FrontEnd::Api
        )
    }

    fn mark_overtaken(&self, off: u8, on: u8) {
        for Part {
            pair, overtaken, ..
        } in &self.parts
        {
            let stretches = overtaken.iter().flat_map(|it| it.offsets.lock().clone());
            stretches.for_each(|offsets| shadow::change(pair.on_device(&offsets), off, on));
        }
    }

    fn start(self: &Arc<Self>) {
        for Part { pair, .. } in &self.parts {
            let state = &mut *pair.state.lock();
            if state.running_kernels == 0 {
                if !pair.is_shared() {
                    pair.after_device_writes(state, |_| ());
                }
                pair.after_host_writes(state);
            }
            state.is_contended = state.running_kernels > 0;
            state.running_kernels += 1;
        }
        self.mark_overtaken(0, PENDING);
        RUNNING.lock().insert(self.number, self.clone());
        if self.runs_host_code() {
            let own = Mode {
                launch: self.number,
                ..IN_KERNEL
            };
            // libgomp starts threads for each OpenMP kernel, which end with it.
            let has_threads = self.origin.front_end == FrontEnd::GccOpenMp;
            mode::prepare(own, if has_threads { own } else { ON_HOST });
        }
    }

    fn end(&self) {
        mode::switch(false);
        RUNNING.lock().remove(&self.number);
        self.mark_overtaken(PENDING, 0);
        for Part { pair, writes, .. } in &self.parts {
            let state = &mut *pair.state.lock();
            let (mut stretches, mut has_written) = (Vec::<Range<usize>>::new(), false);
            pair.after_device_writes(state, |offsets| {
                has_written = true;
                if writes.is_some() && stretches.len() < MAX_STRETCHES {
                    stretches.push(offsets);
                }
            });
            if has_written {
                state.story.writer = Some(self.origin);
            }
            if let Some(writes) = writes.as_ref().filter(|_| !state.is_contended) {
                *writes.offsets.lock() = stretches;
            }
            state.running_kernels -= 1;
        }
        self.done.complete(Ok(()));
    }

    /// The queued work that wrote a device address, if this kernel has not waited for it.
    pub fn overtaken_at(&self, address: usize) -> Option<Origin> {
        let part = self.part_at(address)?;
        let offset = address - part.pair.device.start;
        let wrote_it = |it: &&Arc<Writes>| it.offsets.lock().iter().any(|it| it.contains(&offset));
        part.overtaken.iter().rfind(wrote_it).map(|it| it.origin)
    }

    fn part_at(&self, address: usize) -> Option<&Part> {
        (self.parts.iter()).find(|part| part.pair.device.contains(&address))
    }

    /// The table may have let a pair go while its kernel is still queued.
    pub fn pair_at(&self, address: usize) -> Option<Arc<Pair>> {
        self.part_at(address).map(|part| part.pair.clone())
    }
}

/// The kernel that this thread is running. LLVM's threads do not say, so there it is a guess.
pub fn current(is_in_image: bool, address: usize) -> Option<Arc<Launch>> {
    let running = RUNNING.lock();
    if !is_in_image {
        return running.get(&mode::current().launch).cloned();
    }
    let mut llvms = running.values().filter(|launch| !launch.runs_host_code());
    let holder = llvms.clone().find(|it| it.part_at(address).is_some());
    holder.or(llvms.next_back()).cloned()
}

pub fn begin(by: &Requester, list: &MapList, mapped: &Mapped) -> Box<dyn Scope> {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    let on_device = |&address: &usize| registry::on_device(address);
    let reached = by.env.with_targets(mapped.entries().cloned().collect());
    let named = reached.iter().filter_map(|entry| {
        let pair = registry::of(entry)?;
        pair.state.lock().is_exposed |= entry.address_is_exposed();
        Some(pair)
    });
    let mut pairs: Vec<_> = named
        .chain(list.device_addresses.iter().filter_map(on_device))
        .collect();
    pairs.extend(registry::globals());
    pairs.sort_by_key(|pair| pair.device.start);
    pairs.dedup_by_key(|pair| pair.device.start);

    let overtaken: Vec<_> = pairs.iter().map(|it| waits::overtaken(by, it)).collect();
    let (position, done) = (waits::take_position(by), Event::manual());
    let part = |(pair, overtaken): (Arc<Pair>, _)| {
        let writes = position.map(|position: Position| {
            Arc::new(Writes {
                origin: by.origin,
                position,
                done: done.clone(),
                offsets: Mutex::default(),
            })
        });
        (writes.iter()).for_each(|writes| waits::note_writes(&pair, writes.clone()));
        Part {
            pair,
            writes,
            overtaken,
        }
    };
    let launch = Arc::new(Launch {
        number: NEXT.fetch_add(1, Ordering::Relaxed),
        origin: by.origin,
        parts: pairs.into_iter().zip(overtaken).map(part).collect(),
        done,
    });
    // The runtime itself brings back scalars that are in no entry.
    for (i, clause) in list.clauses.iter().enumerate() {
        if clause.has(Flags::TO_HOST)
            && clause.if_absent == Absent::Skip
            && mapped.entry(i).is_none()
        {
            waits::expect_arrival(by, clause.range.start()..clause.range.end());
        }
    }
    mode::mark_callers_frames();
    let starting = launch.clone();
    in_order(by, move || starting.start());
    Box::new(Launching(*by, launch))
}

/// Now, or when the requester's queue gets there.
pub fn in_order(by: &Requester, work: impl FnOnce() + Send + 'static) {
    match by.stream {
        None => work(),
        // The CPU device takes any work.
        Some(stream) => drop(by.env.device.backend.call(stream, Box::new(work))),
    }
}

struct Launching(Requester, Arc<Launch>);

impl Scope for Launching {}

impl Drop for Launching {
    fn drop(&mut self) {
        let launch = self.1.clone();
        in_order(&self.0, move || launch.end());
        waits::arrivals_are_queued(&self.0);
    }
}
