//! In OpenMP, gfortran maps an array's descriptor beside its data. One that stands alone is no
//! entry of ours, so what the program can see of that mapping is made up for here.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;

use crate::interpose::gcc::list::{Decoded, Item, Kind};
use crate::mapping::{Absent, Action, Clause, Flags, Requester};
use crate::sys::host;

/// The descriptors that were entered with no data, by device and address.
static ENTERED: Mutex<BTreeMap<(usize, usize), u32>> = Mutex::new(BTreeMap::new());
static ANY_ENTERED: AtomicBool = AtomicBool::new(false);

/// For an OpenMP data directive that has succeeded.
#[inline]
pub fn note(by: &Requester, items: &[Item]) {
    let key = |item: &Item| (by.env.number(), item.address);
    if by.origin.action == Action::Enter {
        let descriptors = items.iter().filter(|item| item.kind == Kind::Descriptor);
        for item in descriptors.filter(|it| it.address != 0 && host::read_pointer(it.address) == 0)
        {
            ANY_ENTERED.store(true, Ordering::Relaxed);
            *ENTERED.lock().entry(key(item)).or_default() += 1;
        }
    } else if by.origin.action == Action::Exit && ANY_ENTERED.load(Ordering::Relaxed) {
        let mut entered = ENTERED.lock();
        for item in items {
            let is_delete =
                matches!(item.kind, Kind::Data(flags, _) if flags.contains(Flags::FINALIZE));
            if let Some(count @ 2..) = entered.remove(&key(item)).filter(|_| !is_delete) {
                entered.insert(key(item), count - 1);
            }
        }
    }
}

/// A dummy argument's descriptor may lie in a mapped variable, which its exit will release.
#[inline]
pub fn count_if_mapped(by: &Requester, Decoded { items, list }: &mut Decoded) {
    let alone =
        (items.iter()).filter(|item| item.kind == Kind::Descriptor && item.clause.is_none());
    for range in alone
        .filter_map(Item::range)
        .filter(|&range| by.env.visible(range).is_some())
    {
        list.push(Clause::new(range, Flags::empty()).when_absent(Absent::Skip));
    }
}

/// From GCC 16 on, an array is `present` if its descriptor is, whatever has been allocated since.
#[inline]
pub fn accept_as_present(by: &Requester, Decoded { items, list }: &mut Decoded) {
    for pair in items
        .windows(2)
        .filter(|pair| pair[1].kind == Kind::Descriptor)
    {
        if let (Some(clause), Some(descriptor)) = (pair[0].clause, pair[1].range())
            && let clause = &mut list.clauses[clause]
            && clause.if_absent == Absent::Fail
            && (by.env.visible(descriptor).is_some()
                || ENTERED
                    .lock()
                    .contains_key(&(by.env.number(), descriptor.start())))
        {
            clause.if_absent = Absent::Create;
            clause.flags |= Flags::TO_DEVICE;
        }
    }
}
