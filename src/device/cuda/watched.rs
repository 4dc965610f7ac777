//! The host ranges whose freeing we must hear of. Every `free` in the process looks here, also the
//! driver's and our own, so a look takes no lock.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use copresent_setup::find_in_objects;
use copresent_table::Range;
use parking_lot::Mutex;

const SLOTS: usize = 128;

/// A start and an end, which is zero in a free slot.
static RANGES: [[AtomicUsize; 2]; SLOTS] = [const { [const { AtomicUsize::new(0) }; 2] }; SLOTS];
/// The slots from here on are free.
static USED: AtomicUsize = AtomicUsize::new(0);
static CHANGING: Mutex<()> = Mutex::new(());

pub struct Watch(usize);

impl Watch {
    /// `None` if there is no room, or if we would not hear.
    pub fn new(range: Range) -> Option<Self> {
        static HEARS: LazyLock<bool> =
            LazyLock::new(|| find_in_objects(|it| it.definition(c"copresent_libc_shim")).is_some());
        if !*HEARS || copresent_setup::is_on_stack(range.start()) {
            return None;
        }
        let _changing = CHANGING.lock();
        let slot = RANGES.iter().position(|[_, end]| end.load(SeqCst) == 0)?;
        RANGES[slot][0].store(range.start(), SeqCst);
        RANGES[slot][1].store(range.end(), SeqCst);
        USED.fetch_max(slot + 1, SeqCst);
        Some(Self(slot))
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let _changing = CHANGING.lock();
        RANGES[self.0][1].store(0, SeqCst);
        let last = RANGES.iter().rposition(|[_, end]| end.load(SeqCst) != 0);
        USED.store(last.map_or(0, |last| last + 1), SeqCst);
    }
}

#[inline]
pub fn overlaps(range: Range) -> bool {
    RANGES[..USED.load(SeqCst)].iter().any(|[start, end]| {
        let seen = end.load(SeqCst);
        // A slot may change hands between the loads.
        range.start() < seen && start.load(SeqCst) < range.end() && end.load(SeqCst) == seen
    })
}
