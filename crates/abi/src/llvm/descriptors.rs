//! Finds flang's descriptors among a struct's members.
//!
//! Before release 23, flang lists a descriptor, parts of it, and then its data, whose pointer comes first in it.
//! flang 22 empties the first item, and lists what follows the pointer as the next.

use copresent_table::{POINTER_BYTES, Range};
use smallvec::SmallVec;

use super::{Item, Type};
use crate::Memory;
use crate::fortran::{MIN_DESCRIPTOR_BYTES, is_flang_descriptor};
use crate::host::extent;
use crate::sorted::ByAddress;

/// More than the largest rank needs, with a derived type's description.
const MAX_DESCRIPTOR_BYTES: usize = 512;

/// The position of each member that is a descriptor's data, in order, and that descriptor.
pub(super) fn find(members: &[Item], memory: &impl Memory) -> SmallVec<[(usize, Range); 2]> {
    let pointers = || (0..members.len()).filter(|&m| members[m].is(Type::POINTER_AND_OBJECT));
    let plain = || {
        let is_plain = |member: &&Item| {
            member.is(Type::MEMBER_OF) && !member.is(Type::POINTER_AND_OBJECT | Type::ATTACH)
        };
        members.iter().filter(is_plain)
    };
    if pointers().next().is_none() {
        return SmallVec::new();
    }
    let emptied: ByAddress<()> = plain()
        .filter(|member| member.size == 0)
        .map(|member| (member.begin, ()))
        .collect();
    let with_pointer = |rest: Range| {
        let start = rest.start().wrapping_sub(POINTER_BYTES);
        emptied.first_at(start)?;
        extent(start, POINTER_BYTES + rest.len())
    };
    let candidates: ByAddress<Range> = plain()
        .filter_map(Item::range)
        .flat_map(|part| [Some(part), with_pointer(part)])
        .flatten()
        .filter(|range| (MIN_DESCRIPTOR_BYTES..=MAX_DESCRIPTOR_BYTES).contains(&range.len()))
        .map(|range| (range.start(), range))
        .collect();
    pointers()
        .filter_map(|m| Some((m, *candidates.first_at(members[m].base)?)))
        .filter(|&(_, range)| is_flang_descriptor(range, memory))
        .collect()
}
