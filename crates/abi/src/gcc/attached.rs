//! The pointers that a list attaches or detaches, which tell what its other items are for.

use copresent_table::{POINTER_BYTES, Range};
use smallvec::SmallVec;

use super::{Item, Kind};
use crate::sorted::ByAddress;

/// For `s.p[0:n]`, GCC adds the pointer, or its descriptor, as a member of `s` with no copy.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Carrier {
    /// Its address and size.
    extent: (usize, usize),
    /// The position of the item that attaches it.
    link: usize,
    is_taken: bool,
}

pub(super) struct Attached {
    slots: ByAddress<()>,
    /// Sorted.
    carriers: SmallVec<[Carrier; 2]>,
}

impl Attached {
    /// `None` for the usual list, which has no such pointer.
    #[inline]
    pub fn of(items: &[Item]) -> Option<Self> {
        items.iter().any(Item::is_link).then(|| Self::gather(items))
    }

    fn gather(items: &[Item]) -> Self {
        let links = || (0..items.len()).filter(|&i| items[i].is_link());
        let mut carriers: SmallVec<_> = links().filter_map(|i| carrier(items, i)).collect();
        carriers.sort_unstable();
        Self {
            slots: links().map(|i| (items[i].address, ())).collect(),
            carriers,
        }
    }

    pub fn has_slot_in(&self, range: Range) -> bool {
        self.slots.has_any_in(range)
    }

    /// Whether the item at a position is the carrier of a later pointer. A struct of one pointer
    /// looks the same on exit, but then its own clause comes as well: only the first is taken.
    pub fn take_carrier(&mut self, item: &Item, position: usize) -> bool {
        let extent = (item.address, item.size);
        let end = (self.carriers).partition_point(|carrier| carrier.extent <= extent);
        self.carriers[..end].last_mut().is_some_and(|last| {
            last.extent == extent
                && last.link > position
                && !std::mem::replace(&mut last.is_taken, true)
        })
    }
}

/// The carrier that GCC adds for the link at a position, if the link follows its target.
fn carrier(items: &[Item], link: usize) -> Option<Carrier> {
    let address = items[link].address;
    let (target, size) = match &items[..link] {
        [.., target, last] if last.kind == Kind::Descriptor => (target, last.size),
        [.., target] => (target, POINTER_BYTES),
        [] => return None,
    };
    let is_data = matches!(target.kind, Kind::Data(..) | Kind::ZeroLength(_));
    (is_data && target.address != address).then_some(Carrier {
        extent: (address, size),
        link,
        is_taken: false,
    })
}
