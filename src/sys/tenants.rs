//! Which loaded object an address belonged to. Libraries that are unloaded leave theirs to others,
//! so an address that is kept is stamped with the number of the last unload there.

use std::cell::Cell;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::SystemTime;

use copresent_setup::{file_of, find_in_objects};
use copresent_table::Range;
use parking_lot::RwLock;

/// No object is loaded above these bits. The top bit is left to the stamp's users.
const ADDRESS_BITS: u32 = 48;
const STAMPS: usize = (1 << (usize::BITS - 1 - ADDRESS_BITS)) - 1;
/// No two objects share so few bytes.
const GRAIN_BITS: u32 = 12;

#[derive(Clone)]
pub struct Tenant {
    pub file: PathBuf,
    /// What was added to the addresses in the file.
    pub base: usize,
    pub memory: Range,
    /// When it was last known to be loaded.
    pub seen: SystemTime,
}

static UNLOADED: RwLock<Vec<Tenant>> = RwLock::new(Vec::new());
static UNLOADS: AtomicUsize = AtomicUsize::new(0);

pub fn live_at(address: usize) -> Option<Tenant> {
    find_in_objects(|object| {
        object.segments().find(|at| at.contains(&address))?;
        let (first, last) = (object.segments().next()?, object.segments().last()?);
        Some(Tenant {
            file: file_of(object.path()).into(),
            base: object.base(),
            memory: Range::between(first.start, last.end)?,
            seen: SystemTime::now(),
        })
    })
}

pub fn note_unload(tenant: Tenant) {
    let mut unloaded = UNLOADED.write();
    unloaded.push(tenant);
    UNLOADS.store(unloaded.len(), Ordering::Release);
}

/// An address in a loaded object, told apart from the same address in earlier and later ones.
/// Stamping twice changes nothing.
#[inline]
pub fn stamp(address: usize) -> usize {
    match UNLOADS.load(Ordering::Acquire) {
        0 => address,
        unloads => address | last_unload_at(address, unloads) << ADDRESS_BITS,
    }
}

pub fn without_stamp(stamped: usize) -> usize {
    stamped & ((1 << ADDRESS_BITS) - 1)
}

#[derive(Clone, Copy)]
struct Memo {
    grain: usize,
    unloads: usize,
    stamp: usize,
}

const BLANK: Memo = Memo {
    grain: 0,
    unloads: 0,
    stamp: 0,
};

#[inline(never)]
fn last_unload_at(address: usize, unloads: usize) -> usize {
    thread_local! {
        static MEMOS: [Cell<Memo>; 61] = const { [const { Cell::new(BLANK) }; 61] };
    }
    if address != without_stamp(address) {
        return 0;
    }
    let grain = address >> GRAIN_BITS;
    MEMOS.with(|memos| {
        let slot = &memos[grain % memos.len()];
        let known = Some(slot.get()).filter(|memo| memo.grain == grain);
        let known = known.unwrap_or(BLANK);
        if known.unloads == unloads {
            return known.stamp;
        }
        let held_it = |tenant: &Tenant| {
            let Tenant { memory, .. } = tenant;
            (memory.start() >> GRAIN_BITS..=memory.last() >> GRAIN_BITS).contains(&grain)
        };
        let since = UNLOADED.read()[known.unloads..unloads]
            .iter()
            .rposition(held_it);
        let stamp = since.map_or(known.stamp, |at| (known.unloads + at) % STAMPS + 1);
        slot.set(Memo {
            grain,
            unloads,
            stamp,
        });
        stamp
    })
}

/// Whether an object has ever been unloaded at an address.
pub fn has_changed_hands(stamped: usize) -> bool {
    let address = without_stamp(stamped);
    stamp(address) != address
}

/// The object that held an address when it was stamped.
pub fn of(stamped: usize) -> Option<Tenant> {
    let address = without_stamp(stamped);
    let unloaded = UNLOADED.read();
    let mut since = unloaded.iter().skip(stamped >> ADDRESS_BITS);
    let gone = since.find(|tenant| tenant.memory.holds(address)).cloned();
    drop(unloaded);
    gone.or_else(|| live_at(address))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_traced_to_the_object_that_had_it_then() {
        let (address, elsewhere) = (0x5_0010, 0x9_0010);
        let unload = |file: &str, base| {
            let memory = Range::new(base, 0x2000).unwrap();
            let (file, seen) = (file.into(), SystemTime::now());
            note_unload(Tenant {
                file,
                base,
                memory,
                seen,
            });
        };
        let first = stamp(address);
        unload("first", 0x5_0000);
        let second = stamp(address);
        unload("other", 0x7_0000);
        assert_eq!((stamp(address), stamp(second)), (second, second));
        unload("second", 0x4_f000);
        let third = stamp(address);

        let file = |stamped| of(stamped).map(|tenant| tenant.file);
        assert_eq!(file(first), Some("first".into()));
        assert_eq!(file(second), Some("second".into()));
        assert_eq!(file(third), None);
        assert_eq!(without_stamp(third), address);
        assert!(has_changed_hands(first) && !has_changed_hands(elsewhere));
        assert_eq!(stamp(elsewhere), elsewhere);
    }
}
