//! The pointers that a list attaches or detaches, which tell what its other items are for.
//!
//! GCC 12 puts each link right after its target. Later releases put a kernel's links last, and a
//! descriptor among its struct's members, so the items are matched by address.

use copresent_table::{POINTER_BYTES, Range};
use smallvec::SmallVec;

use super::{Item, Kind};
use crate::error::Result;
use crate::fortran::may_be_gfortran_descriptor;
use crate::sorted::ByAddress;
use crate::{Flags, Memory};

/// For `s.p[0:n]`, GCC adds the pointer, or its descriptor, as a member of `s` with no copy.
struct Carrier {
    slot: usize,
    /// The position of the item that attaches it.
    link: usize,
    /// From GCC 14 on, an exit does not say which items are descriptors.
    descriptor_bytes: Option<usize>,
    is_null: bool,
    /// What the carrier must copy itself, where no attach may write the pointer.
    copy: Flags,
    is_taken: bool,
}

pub(super) struct Attached {
    slots: ByAddress<()>,
    /// An address in each pointer's target.
    anchors: ByAddress<()>,
    /// Those of the pointers that are null, or name no data.
    nulls: ByAddress<()>,
    /// The position of each item that a pointer can lead to.
    data: ByAddress<usize>,
    descriptors: ByAddress<Option<Range>>,
    /// By slot, then by link.
    carriers: SmallVec<[Carrier; 2]>,
}

/// Whether the item is a pointer that lies in mapped data.
fn is_in_data(item: &Item) -> bool {
    item.address != 0 && (item.is_link() || item.kind == Kind::Pointer { is_mapped: true })
}

/// Whether the item is a mapped pointer whose section has no length.
pub(super) fn follows_empty_section(items: &[Item], i: usize) -> bool {
    items[i].kind == Kind::Pointer { is_mapped: true }
        && (items[..i].last()).is_some_and(|target| matches!(target.kind, Kind::ZeroLength(_)))
}

impl Attached {
    /// `None` for the usual list, which has no such pointer.
    #[inline]
    pub fn of(items: &[Item], is_kernel: bool, memory: &impl Memory) -> Result<Option<Self>> {
        let gather = || Self::gather(items, is_kernel, memory);
        items.iter().any(is_in_data).then(gather).transpose()
    }

    fn gather(items: &[Item], is_kernel: bool, memory: &impl Memory) -> Result<Self> {
        let all = || items.iter().enumerate();
        let is_target = |item: &Item| item.is_data() || item.is_lone_pointer();
        let data: ByAddress<usize> = (all().filter(|(_, item)| is_target(item)))
            .map(|(i, item)| (item.address, i))
            .collect();
        let descriptors: ByAddress<_> = (items.iter().filter(|item| item.kind == Kind::Descriptor))
            .map(|item| (item.address, item.range()))
            .collect();
        let mut nulls = SmallVec::<[_; 4]>::new();
        let (mut anchors, mut carriers) = (SmallVec::<[_; 4]>::new(), SmallVec::<[_; 2]>::new());
        for (i, item) in all().filter(|(_, item)| is_in_data(item)) {
            let descriptor = descriptors.first_at(item.address).copied().flatten();
            // A deferred directive's own pointer variable may be gone, and then decides nothing.
            if !is_kernel && descriptor.is_none() && data.first_at(item.address).is_none() {
                continue;
            }
            let value = memory.pointer(item.address)?;
            nulls.extend(
                (value == 0 || follows_empty_section(items, i)).then_some((item.address, ())),
            );
            anchors.push((item.anchor(value), ()));
            let previous = (items[..i].iter().rev().take(2)).find(|it| it.kind != Kind::Descriptor);
            let named = data.first_at(item.anchor(value)).map(|&at| &items[at]);
            let target = named.or(previous.filter(|it| it.is_data()));
            if let Some(target) = target.filter(|it| item.is_link() && it.address != item.address) {
                carriers.push(Carrier {
                    slot: item.address,
                    link: i,
                    descriptor_bytes: descriptor.map(Range::len),
                    is_null: value == 0,
                    copy: match target.kind {
                        Kind::Pointer { .. } => Flags::empty(),
                        Kind::ZeroLength(_) if value != 0 => Flags::TO_DEVICE,
                        _ if value == 0 || target.size == 0 => Flags::TO_DEVICE | Flags::ALWAYS,
                        _ => Flags::empty(),
                    },
                    is_taken: false,
                });
            }
        }
        carriers.sort_unstable_by_key(|carrier| (carrier.slot, carrier.link));
        Ok(Self {
            slots: (items
                .iter()
                .filter(|it| is_in_data(it))
                .map(|it| (it.address, ())))
            .collect(),
            anchors: anchors.into_iter().collect(),
            nulls: nulls.into_iter().collect(),
            data,
            descriptors,
            carriers,
        })
    }

    /// Whether the range holds one of the pointers, or is the target of one.
    pub fn touches(&self, range: Range) -> bool {
        self.slots.has_any_in(range) || self.anchors.has_any_in(range)
    }

    /// Whether the item is a pointer that another leads to: in C++, a reference to it.
    pub fn leads_to_pointer(&self, item: &Item) -> bool {
        item.is_lone_pointer() && self.anchors.first_at(item.address).is_some()
    }

    pub fn may_lead_nowhere(&self, item: &Item) -> bool {
        item.size == POINTER_BYTES && self.nulls.first_at(item.address).is_some()
    }

    pub fn has_data_at(&self, address: usize) -> bool {
        self.data.first_at(address).is_some()
    }

    pub fn has_carrier_at(&self, slot: usize) -> bool {
        (self.carriers.binary_search_by_key(&slot, |it| it.slot)).is_ok()
    }

    pub fn descriptor_at(&self, slot: usize) -> Option<Range> {
        *self.descriptors.first_at(slot)?
    }

    /// If the item at a position is the carrier of a later pointer: the flags that it adds. Only
    /// the first such item is taken, since a struct of one pointer may have its own clause too.
    pub fn take_carrier(
        &mut self,
        (position, item): (usize, &Item),
        is_exit: bool,
        memory: &impl Memory,
    ) -> Option<Flags> {
        let end = (self.carriers).partition_point(|carrier| carrier.slot <= item.address);
        let carrier = self.carriers[..end].last_mut()?;
        let fits = || match carrier.descriptor_bytes {
            Some(bytes) => item.size == bytes,
            None if item.size == POINTER_BYTES || !matches!(item.kind, Kind::Data(..)) => true,
            None => item.range().is_some_and(|range| {
                is_exit && may_be_gfortran_descriptor(range, carrier.is_null, memory)
            }),
        };
        if carrier.slot != item.address || carrier.link <= position || carrier.is_taken || !fits() {
            return None;
        }
        carrier.is_taken = true;
        Some(match carrier.descriptor_bytes {
            _ if !is_exit => carrier.copy,
            Some(_) => Flags::empty(),
            None => Flags::MAY_BE_STRUCT,
        })
    }
}
