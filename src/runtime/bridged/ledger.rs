//! What a vendor's callbacks have told, until the table takes it. They come under the runtime's
//! own locks, so they only write here.

use std::collections::BTreeMap;

use copresent_table::Range;
use parking_lot::Mutex;

/// Device memory that the runtime has allocated for a host range.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Allocation {
    pub host: Range,
    pub memory: usize,
}

/// The maps are by device address, which is all that a deletion gives.
#[derive(Default)]
struct Page {
    arrived: BTreeMap<usize, Range>,
    taken: BTreeMap<usize, Range>,
    departed: Vec<Allocation>,
}

/// Has a page for each of the runtime's devices.
#[derive(Default)]
pub struct Ledger(Mutex<BTreeMap<i32, Page>>);

impl Ledger {
    pub fn note_arrival(&self, device: i32, Allocation { host, memory }: Allocation) {
        let mut pages = self.0.lock();
        pages
            .entry(device)
            .or_default()
            .arrived
            .insert(memory, host);
    }

    /// What the table has never taken leaves no trace.
    pub fn note_departure(&self, memory: usize) {
        for page in self.0.lock().values_mut() {
            page.arrived.remove(&memory);
            let taken = page.taken.remove(&memory);
            (page.departed).extend(taken.map(|host| Allocation { host, memory }));
        }
    }

    pub(super) fn note_that_all_departs(&self) {
        for page in self.0.lock().values_mut() {
            page.arrived.clear();
            let taken = std::mem::take(&mut page.taken).into_iter();
            (page.departed).extend(taken.map(|(memory, host)| Allocation { host, memory }));
        }
    }

    pub fn has_arrivals(&self, device: i32) -> bool {
        (self.0.lock().get(&device)).is_some_and(|page| !page.arrived.is_empty())
    }

    pub fn take_arrival(&self, device: i32) -> Option<Allocation> {
        let mut pages = self.0.lock();
        let page = pages.get_mut(&device)?;
        let (memory, host) = page.arrived.pop_first()?;
        page.taken.insert(memory, host);
        Some(Allocation { host, memory })
    }

    /// For an arrival that has not become an entry.
    pub fn decline(&self, device: i32, allocation: Allocation) {
        let mut pages = self.0.lock();
        (pages.entry(device).or_default().taken).remove(&allocation.memory);
    }

    pub fn take_departure(&self, device: i32) -> Option<Allocation> {
        self.0.lock().get_mut(&device)?.departed.pop()
    }

    pub fn put_departure_back(&self, device: i32, allocation: Allocation) {
        let mut pages = self.0.lock();
        pages.entry(device).or_default().departed.push(allocation);
    }
}

#[test]
fn only_what_was_taken_departs() {
    let ledger = Ledger::default();
    let [kept, passing] = [0x1000, 0x2000].map(|memory| Allocation {
        host: Range::new(memory + 0x8000, 8).unwrap(),
        memory,
    });
    ledger.note_arrival(1, kept);
    ledger.note_arrival(1, passing);
    ledger.note_departure(passing.memory);
    assert_eq!(ledger.take_arrival(0), None);
    assert_eq!(ledger.take_arrival(1), Some(kept));
    assert_eq!(ledger.take_arrival(1), None);
    assert_eq!(ledger.take_departure(1), None);

    ledger.note_departure(kept.memory);
    assert_eq!(ledger.take_departure(1), Some(kept));
    assert_eq!(ledger.take_departure(1), None);
}
