//! Finds the arrays that flang 23 and ifx list in three parts: the descriptor, the data, and an
//! `ATTACH` item that joins them. The parts come in any order, and among a struct's members.

use copresent_table::{POINTER_BYTES, Range};
use smallvec::SmallVec;

use super::{Item, Type};
use crate::host::extent;
use crate::sorted::ByAddress;
use crate::{Host, Memory};

/// The descriptor of an `ATTACH` item that has more than a pointer.
#[inline]
pub(super) fn descriptor_of(item: &Item) -> Option<Range> {
    let is_attach = item.is(Type::ATTACH) && !item.is(Type::PRIVATE | Type::LITERAL);
    extent(item.base, item.size).filter(|range| is_attach && range.len() > POINTER_BYTES)
}

fn is_mapped_data(item: &Item) -> bool {
    !item.is(Type::ATTACH
        | Type::PRIVATE
        | Type::LITERAL
        | Type::POINTER_AND_OBJECT
        | Type::STRIDED)
}

/// Where a descriptor is to be on the device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Home {
    /// The list does not map it.
    Unlisted,
    Entry,
    /// It is a variable of its own that is in no entry, so a kernel gets a copy.
    Private,
}

#[derive(Clone, Copy)]
pub(super) struct Array {
    pub descriptor: Range,
    /// The position of its `ATTACH` item.
    pub attach: usize,
    pub home: Home,
    /// Whether its data is deleted, whatever its count.
    pub is_deleted: bool,
}

pub(super) struct Arrays {
    arrays: SmallVec<[Array; 4]>,
    by_descriptor: ByAddress<usize>,
    by_data: ByAddress<usize>,
}

impl Arrays {
    /// `None` for a list with no such array.
    #[inline]
    pub fn find(items: &[Item], host: &impl Host) -> Option<Self> {
        let has_any = items.iter().any(|item| descriptor_of(item).is_some());
        has_any.then(|| Self::gather(items, host))
    }

    fn gather(items: &[Item], host: &impl Host) -> Self {
        let array = |(attach, item)| {
            Some(Array {
                descriptor: descriptor_of(item)?,
                attach,
                home: Home::Unlisted,
                is_deleted: false,
            })
        };
        let arrays: SmallVec<[_; 4]> = items.iter().enumerate().filter_map(array).collect();
        let by = |address: fn(&Item) -> usize| {
            let addresses = arrays.iter().map(|array| address(&items[array.attach]));
            addresses.zip(0..).collect()
        };
        let mut found = Self {
            by_descriptor: by(|item| item.base),
            by_data: by(|item| item.begin),
            arrays,
        };
        // A struct that starts with the descriptor, or `use_device_addr`, needs it in an entry.
        let in_entries: ByAddress<()> = (items.iter())
            .filter(|item| is_mapped_data(item))
            .filter(|item| {
                let is_whole = !item.is(Type::MEMBER_OF) && item.range().is_some();
                item.is(Type::RETURN) || is_whole && found.described_by(item).is_none()
            })
            .map(|item| (item.begin, ()))
            .collect();
        for item in items {
            if let Some(position) = found.described_by(item) {
                let array = &mut found.arrays[position];
                let is_variable =
                    !item.is(Type::MEMBER_OF) && !in_entries.has_any_in(array.descriptor);
                if is_variable && !host.is_mapped(array.descriptor) {
                    array.home = Home::Private;
                } else if array.home == Home::Unlisted {
                    array.home = Home::Entry;
                }
            } else if let Some(position) = found.filled_by(item) {
                found.arrays[position].is_deleted |= item.is(Type::DELETE);
            }
        }
        found
    }

    fn described_by(&self, item: &Item) -> Option<usize> {
        let position = *self.by_descriptor.first_at(item.begin)?;
        let is_whole = item.range() == Some(self.arrays[position].descriptor);
        (is_whole && is_mapped_data(item)).then_some(position)
    }

    fn filled_by(&self, item: &Item) -> Option<usize> {
        let position = *self.by_data.first_at(item.begin)?;
        (is_mapped_data(item) && !item.is(Type::MEMBER_OF)).then_some(position)
    }

    /// The array whose descriptor the item is.
    pub fn with_descriptor(&self, item: &Item) -> Option<Array> {
        Some(self.arrays[self.described_by(item)?])
    }

    /// The array that an `ATTACH` item joins.
    pub fn joined_by(&self, item: &Item) -> Option<Array> {
        let array = self.arrays[*self.by_descriptor.first_at(item.base)?];
        (descriptor_of(item) == Some(array.descriptor)).then_some(array)
    }

    /// Whether the item is an array's data or its `ATTACH`, which are no members of any struct.
    pub fn is_outside_structs(&self, item: &Item) -> bool {
        self.filled_by(item).is_some() || descriptor_of(item).is_some()
    }

    /// Where the array starts, if the item is its data. flang gives the descriptor's address.
    pub fn base_of(&self, item: &Item, memory: &impl Memory) -> Option<usize> {
        let array = self.arrays[self.filled_by(item)?];
        memory.pointer(array.descriptor.start()).ok()
    }
}
