//! Assertions that a stretch of code moves no arrays.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::{self, ThreadId};

use parking_lot::Mutex;

use crate::device::Direction;
use crate::mapping::Origin;
use crate::mapping::label;
use crate::mapping::tool::{self, Kinds, Scope, Tool, ToolEvent, Transfer};
use crate::sys::error::{Result, error, fail};
use crate::sys::site::Site;

const MAX_NAMED_TRANSFERS: usize = 8;

struct Stretch {
    thread: ThreadId,
    before: Moved,
    /// The first few: what moved where, and who moved it.
    named: Vec<(String, Origin)>,
}

#[derive(Clone, Copy)]
struct Moved {
    transfers: u64,
    bytes: u64,
}

struct Stretches {
    /// Innermost last.
    open: Vec<Stretch>,
    /// While any was open.
    moved: Moved,
}

static STRETCHES: Mutex<Stretches> = Mutex::new(Stretches {
    open: Vec::new(),
    moved: Moved {
        transfers: 0,
        bytes: 0,
    },
});
static OPEN: AtomicUsize = AtomicUsize::new(0);

struct NoTransfers;

pub fn tool() -> Option<Box<dyn Tool>> {
    Some(Box::new(NoTransfers))
}

impl Tool for NoTransfers {
    fn wants(&self) -> Kinds {
        match OPEN.load(Ordering::Relaxed) {
            0 => Kinds::empty(),
            _ => Kinds::COPY,
        }
    }

    fn follows_forks(&self) -> bool {
        true
    }

    fn on(&self, event: &ToolEvent) -> Option<Box<dyn Scope>> {
        if let ToolEvent::Copy(copy) = *event {
            transfer(copy);
        }
        None
    }
}

pub fn begin() {
    let thread = thread::current().id();
    let mut stretches = STRETCHES.lock();
    let before = stretches.moved;
    stretches.open.push(Stretch {
        thread,
        before,
        named: Vec::new(),
    });
    drop(stretches);
    OPEN.fetch_add(1, Ordering::Relaxed);
    tool::wants_have_changed();
}

fn transfer(
    Transfer {
        by,
        subject,
        direction,
        bytes,
    }: Transfer,
) {
    let side = match direction {
        Direction::ToDevice => "device",
        Direction::ToHost => "host",
        Direction::BetweenDevices | Direction::OnHost => return,
    };
    let what = subject.map_or(format!("{bytes} bytes"), |(entry, range)| {
        label(entry.state().payload.title().as_deref(), range)
    });
    let stretches = &mut *STRETCHES.lock();
    stretches.moved.transfers += 1;
    stretches.moved.bytes += bytes as u64;
    // An older stretch has named at least as many.
    let has_room = |stretch: &&mut Stretch| stretch.named.len() < MAX_NAMED_TRANSFERS;
    for stretch in stretches.open.iter_mut().rev().take_while(has_room) {
        stretch
            .named
            .push((format!("{what} to the {side}"), by.origin));
    }
}

pub fn end(site: Site) -> Result<()> {
    let mut stretches = STRETCHES.lock();
    let Some(position) = stretches
        .open
        .iter()
        .rposition(|stretch| stretch.thread == thread::current().id())
    else {
        fail!(
            Invalid,
            "this thread has no copresent_assert_no_transfers_begin to end"
        );
    };
    let Stretch { before, named, .. } = stretches.open.remove(position);
    let transfers = stretches.moved.transfers - before.transfers;
    let bytes = stretches.moved.bytes - before.bytes;
    drop(stretches);
    OPEN.fetch_sub(1, Ordering::Relaxed);
    tool::wants_have_changed();
    if transfers == 0 {
        return Ok(());
    }
    let named: String = named
        .iter()
        .map(|(what, origin)| format!("\n  {what}, by {origin}"))
        .collect();
    let failure = error!(
        Fault,
        "the stretch that ends at {site} moved {bytes} bytes in {transfers} transfers{named}\n  \
         try: map these arrays before it begins, and move updates and `always` out of it"
    );
    Err(failure.at(site))
}
