//! Reads a list's items, with one for each element of an iterator.

use std::collections::BTreeSet;

use copresent_table::{POINTER_BYTES, Range};
use smallvec::SmallVec;

use super::{Columns, Item, Kind, Model};
use crate::error::{DecodeError, Result};
use crate::host::word;
use crate::versions::{GCC_FIRSTPRIVATE, GCC_ITERATOR_SIZE};
use crate::{ConstructKind, Memory};

pub type Items = SmallVec<[Item; 12]>;

/// In a copy of a list, the address of the attach that ends a firstprivate array.
pub const PRIVATE_ARRAY_MARK: usize = 1;

const ELEMENT_BYTES: usize = 2 * POINTER_BYTES;

/// The position of each iterator, and its table: a count, then each element's address and size.
pub type Iterators = Vec<(usize, Range)>;

impl Columns<'_> {
    /// A pointer's size is a bias, which is -1 for `p[-1:n]` too, so a pointer is an iterator only
    /// if it has as many elements as some data.
    pub fn iterators(self, memory: &impl Memory) -> Result<Iterators> {
        let kind = |i: usize| Kind::of(self.kinds[i] as u8);
        let marked = (0..self.kinds.len()).filter(|&i| {
            let is_marked = self.sizes[i] == GCC_ITERATOR_SIZE.value && self.addresses[i] != 0;
            is_marked && !matches!(kind(i), Some(Kind::Struct | Kind::Value))
        });
        let count = |i: usize| memory.pointer(self.addresses[i]);
        let is_data = |&i: &usize| matches!(kind(i), Some(Kind::Data(..) | Kind::ZeroLength(_)));
        let counts: BTreeSet<_> =
            (marked.clone().filter(is_data).map(count)).collect::<Result<_>>()?;
        let mut found = Vec::new();
        for i in marked.filter(|_| !counts.is_empty()) {
            if let Some(count) = counts.get(&count(i)?) {
                let bytes = count
                    .saturating_mul(ELEMENT_BYTES)
                    .saturating_add(POINTER_BYTES);
                found.push((i, Range::new(self.addresses[i], bytes)?));
            }
        }
        Ok(found)
    }

    /// From GCC 13 on, a firstprivate Fortran array is its descriptor, its data, and an attach that
    /// names the descriptor's place in the list itself. Whether the item is such an attach.
    #[inline]
    pub fn ends_private_array(self, i: usize, memory: &impl Memory) -> bool {
        let Some(first) = i.checked_sub(2) else {
            return false;
        };
        let kind = |offset: usize| self.kinds[first + offset] as u8;
        if [kind(0), kind(1)] != [GCC_FIRSTPRIVATE; 2] || Kind::of(kind(2)) != Some(Kind::Attach) {
            return false;
        }
        let [descriptor, data, place] = [0, 1, 2].map(|offset| self.addresses[first + offset]);
        let leads = |from: usize, to: usize| from != 0 && memory.pointer(from) == Ok(to);
        place == PRIVATE_ARRAY_MARK
            || (self.sizes[first] >= POINTER_BYTES
                && leads(place, descriptor)
                && (descriptor == 0 || leads(descriptor, data)))
    }
}

#[inline]
pub(super) fn read_items(
    given: Columns,
    (model, construct): (Model, ConstructKind),
    memory: &impl Memory,
    items: &mut Items,
) -> Result<()> {
    let mut may_iterate = false;
    for i in 0..given.kinds.len() {
        let size = given.sizes[i];
        may_iterate |= size == GCC_ITERATOR_SIZE.value;
        items.push(Item {
            kind: Kind::decode(given.kinds[i] as u8, model, construct)?,
            address: given.addresses[i],
            size,
            position: i,
            is_element: false,
            clause: None,
        });
    }
    if model == Model::OpenMp && construct == ConstructKind::Kernel {
        find_private_arrays(given, memory, items);
    }
    match may_iterate && model == Model::OpenMp {
        true => expand(given, memory, items),
        false => Ok(()),
    }
}

#[inline]
fn find_private_arrays(given: Columns, memory: &impl Memory, items: &mut [Item]) {
    for i in 0..items.len() {
        if given.ends_private_array(i, memory) {
            items[i - 2].kind = Kind::PrivateDescriptor;
            items[i - 1].kind = Kind::PrivateData {
                alignment_bits: (given.kinds[i - 1] >> 8) as u8,
            };
            items[i].kind = Kind::Unused;
        }
    }
}

#[cold]
fn expand(given: Columns, memory: &impl Memory, items: &mut Items) -> Result<()> {
    let mut iterators = given.iterators(memory)?.into_iter().peekable();
    if iterators.peek().is_none() {
        return Ok(());
    }
    let listed = std::mem::take(items);
    // Where each listed item starts now.
    let mut starts = Vec::with_capacity(listed.len() + 1);
    for item in &listed {
        starts.push(items.len());
        let Some((_, table)) = iterators.next_if(|&(position, _)| position == item.position) else {
            // GCC 16.2 gives the pointer to the rows an iterator's size in place of its bias.
            let is_marked = item.is_link() && item.size == GCC_ITERATOR_SIZE.value;
            let size = if is_marked { 0 } else { item.size };
            items.push(Item { size, ..*item });
            continue;
        };
        let elements = &memory.read(table.start(), table.len())?[POINTER_BYTES..];
        let element = |address, size| Item {
            address,
            size,
            is_element: true,
            ..*item
        };
        let rows = elements.chunks_exact(ELEMENT_BYTES);
        items.extend(rows.map(|row| element(word(row, 0), word(row, 1))));
        // A kernel has an argument even for an iterator over nothing.
        items.extend(elements.is_empty().then(|| element(0, 0)));
    }
    starts.push(items.len());
    for header in listed.iter().filter(|item| item.kind == Kind::Struct) {
        let members = &starts[header.position + 1..];
        let end = members.get(header.size);
        items[starts[header.position]].size = end.ok_or(DecodeError::TruncatedStruct)? - members[0];
    }
    Ok(())
}
