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
    transfers: u64,
    bytes: u64,
    /// The first few: what moved where, and who moved it.
    named: Vec<(String, Origin)>,
}

/// Innermost last.
static STRETCHES: Mutex<Vec<Stretch>> = Mutex::new(Vec::new());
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
    STRETCHES.lock().push(Stretch {
        thread,
        transfers: 0,
        bytes: 0,
        named: Vec::new(),
    });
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
        label(entry.state().payload.name().as_deref(), range)
    });
    for stretch in STRETCHES.lock().iter_mut() {
        stretch.transfers += 1;
        stretch.bytes += bytes as u64;
        if stretch.named.len() < MAX_NAMED_TRANSFERS {
            stretch
                .named
                .push((format!("{what} to the {side}"), by.origin));
        }
    }
}

pub fn end(site: Site) -> Result<()> {
    let mut stretches = STRETCHES.lock();
    let Some(position) = stretches
        .iter()
        .rposition(|stretch| stretch.thread == thread::current().id())
    else {
        fail!(
            Invalid,
            "this thread has no copresent_assert_no_transfers_begin to end"
        );
    };
    let Stretch {
        transfers,
        bytes,
        named,
        ..
    } = stretches.remove(position);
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
         try: map these arrays before it begins"
    );
    Err(failure.at(site))
}
