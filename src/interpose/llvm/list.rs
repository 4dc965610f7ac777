//! Decodes LLVM's map lists.

use smallvec::SmallVec;

use crate::ffi::descriptor::is_flang_descriptor;
use crate::interpose::gcc::list::MAX_SCALAR_BYTES;
use crate::interpose::llvm::items::{Item, Listed, Type};
use crate::mapping::Action;
use crate::mapping::{Clause, Flags, MapList, PointerClause, PointerFlags, Requester, SourceName};
use crate::sys::error::Result;
use crate::sys::host;
use copresent_table::section::{Axis, Shape};
use copresent_table::{POINTER_BYTES, Range};

/// What became of an item.
#[derive(Clone, Copy)]
pub enum Role {
    Clause(usize),
    /// One of flang's descriptors that is in no entry, and whose data is the given item. A kernel
    /// gets a copy of its own: an entry would outlive the stack frame that the descriptor is in.
    Descriptor {
        data: usize,
    },
    /// Needs no mapping.
    None,
}

pub struct Decoded {
    pub list: MapList,
    pub roles: SmallVec<[Role; 16]>,
}

#[inline]
pub fn decode(by: &Requester, listed: &Listed) -> Result<Decoded> {
    let mut decoder = Decoder {
        by,
        list: MapList {
            once_per_entry: true,
            ..MapList::default()
        },
    };
    let mut roles = decoder.items(&listed.items, |i| {
        listed.expansions.iter().any(|(mapped, _)| *mapped == i)
    })?;
    for (i, components) in &listed.expansions {
        let item = &listed.items[*i];
        decoder.items(components, |_| false)?;
        // The mapper may leave parts out, and the item's own address is translated by the rest.
        if let Some(range) = item.range().filter(|_| by.origin.action != Action::Update) {
            let modifiers = flags_of(item) & Flags::PRESENT;
            roles[*i] =
                Role::Clause(decoder.push(item, Clause::new(range, Flags::SPAN | modifiers)));
        }
        if item.is(Type::POINTER_AND_OBJECT) {
            decoder.pointer_and_object(item, None)?;
        }
    }
    Ok(Decoded {
        list: decoder.list,
        roles,
    })
}

#[inline]
pub fn flags_of(item: &Item) -> Flags {
    const PAIRS: [(Type, Flags); 8] = [
        (Type::HOLD, Flags::STRUCTURED),
        (Type::TO, Flags::TO_DEVICE),
        (Type::FROM, Flags::TO_HOST),
        (Type::ALWAYS, Flags::ALWAYS),
        (Type::DELETE, Flags::FINALIZE),
        (Type::PRESENT, Flags::PRESENT),
        (Type::IMPLICIT, Flags::IMPLICIT),
        (Type::RETURN, Flags::ESCAPES),
    ];
    PAIRS
        .iter()
        .filter(|(kind, _)| item.is(*kind))
        .fold(Flags::empty(), |flags, (_, flag)| flags | *flag)
}

/// Where the item's array starts on the host.
pub fn host_base(item: &Item) -> usize {
    if item.is(Type::POINTER_AND_OBJECT) {
        host::read_pointer(item.base)
    } else {
        item.base
    }
}

/// The members that follow a struct's combined item; none for any other item.
fn members(items: &[Item], i: usize) -> &[Item] {
    let (item, rest) = (&items[i], &items[i + 1..]);
    if item.is(Type::TO | Type::FROM | Type::MEMBER_OF | Type::POINTER_AND_OBJECT | Type::ATTACH) {
        return &[];
    }
    &rest[..rest
        .iter()
        .take_while(|member| member.is(Type::MEMBER_OF) && !member.is_capture())
        .count()]
}

struct Decoder<'a> {
    by: &'a Requester,
    list: MapList,
}

impl Decoder<'_> {
    #[inline]
    fn items(
        &mut self,
        items: &[Item],
        has_mapper: impl Fn(usize) -> bool,
    ) -> Result<SmallVec<[Role; 16]>> {
        let mut roles = SmallVec::with_capacity(items.len());
        while let Some(item) = items.get(roles.len()) {
            let i = roles.len();
            let members = members(items, i);
            if has_mapper(i) || item.is(Type::STRIDED) {
                roles.push(Role::None);
            } else if members.is_empty() {
                roles.push(self.single(items, i)?);
            } else {
                self.group(item, members, &has_mapper, &mut roles)?;
            }
        }
        Ok(roles)
    }

    fn push(&mut self, item: &Item, clause: Clause) -> usize {
        // SAFETY: LLVM's names are static C strings.
        let name = unsafe { SourceName::new(item.name) };
        let base = if clause.has(Flags::POINTER | Flags::CARRIER) {
            clause.base
        } else {
            host_base(item)
        };
        self.list.push(Clause {
            name,
            base,
            ..clause
        })
    }

    fn data(&mut self, item: &Item, extra: Flags) -> Result<Role> {
        let flags = flags_of(item) | extra;
        let clause = match item.size {
            _ if item.begin == 0 => None,
            0 if item.is(Type::PRESENT) => Some(Clause::new(
                Range::byte(item.begin)?,
                flags - Flags::TO_DEVICE - Flags::TO_HOST,
            )),
            0 => Clause::pointer(item.begin, flags),
            size => Some(Clause::new(Range::new(item.begin, size)?, flags)),
        };
        Ok(clause.map_or(Role::None, |clause| Role::Clause(self.push(item, clause))))
    }

    #[inline]
    fn single(&mut self, items: &[Item], i: usize) -> Result<Role> {
        let item = &items[i];
        if item.is_capture() {
            self.link(item.base, item.begin, None, PointerFlags::empty())?;
            return Ok(Role::None);
        }
        if item.is(Type::LITERAL | Type::PRIVATE) {
            return Ok(Role::None);
        }
        if item.is(Type::ATTACH) {
            let descriptor = Range::between(item.base, item.base + item.size)
                .filter(|range| range.len() > POINTER_BYTES);
            self.link(item.base, item.begin, descriptor, PointerFlags::COUNTED)?;
            return Ok(Role::None);
        }
        if item.is(Type::POINTER_AND_OBJECT) {
            self.pointer_and_object(item, None)?;
        }
        let is_linked = || {
            let holds = |address| item.range().is_some_and(|range| range.holds(address));
            items.iter().any(|other| {
                other.is(Type::ATTACH | Type::POINTER_AND_OBJECT)
                    && (holds(other.base) || holds(other.begin))
            })
        };
        let is_scalar = self.by.origin.action == Action::Kernel
            && item.size <= MAX_SCALAR_BYTES
            && item.is(Type::PARAMETER)
            && !item.is(Type::PRESENT | Type::MEMBER_OF)
            && !is_linked();
        self.data(
            item,
            if is_scalar {
                Flags::IF_PRESENT
            } else {
                Flags::empty()
            },
        )
    }

    fn link(
        &mut self,
        slot: usize,
        anchor: usize,
        descriptor: Option<Range>,
        flags: PointerFlags,
    ) -> Result<()> {
        if self.by.origin.action != Action::Update {
            self.list.links.push(PointerClause {
                slot: Range::new(slot, POINTER_BYTES)?,
                anchor,
                descriptor,
                flags,
            });
        }
        Ok(())
    }

    /// The pointer of a pointer-and-object item, which needs a place on the device.
    fn pointer_and_object(&mut self, item: &Item, descriptor: Option<Range>) -> Result<()> {
        let carrier = descriptor.map_or_else(|| Range::new(item.base, POINTER_BYTES), Ok)?;
        self.list.push(Clause::new(
            carrier,
            Flags::CARRIER | (flags_of(item) & Flags::FINALIZE),
        ));
        self.link(item.base, item.begin, descriptor, PointerFlags::COUNTED)
    }

    fn group(
        &mut self,
        parent: &Item,
        members: &[Item],
        has_mapper: impl Fn(usize) -> bool,
        roles: &mut SmallVec<[Role; 16]>,
    ) -> Result<()> {
        let first = roles.len() + 1;
        let plain = || {
            members
                .iter()
                .filter(|member| !member.is(Type::POINTER_AND_OBJECT | Type::ATTACH))
        };
        // flang lists a descriptor, parts of it, and then its data, whose pointer comes first in it.
        // flang 22 empties the first item, and lists what follows the pointer as the next.
        let descriptor_of = |pointer: &Item| {
            let mut candidates = plain()
                .filter(|member| {
                    [0, POINTER_BYTES].contains(&member.begin.wrapping_sub(pointer.base))
                })
                .filter_map(|member| Range::between(pointer.base, member.range()?.end()));
            candidates
                .find(|&range| pointer.is(Type::POINTER_AND_OBJECT) && is_flang_descriptor(range))
        };
        let is_fortran = plain().any(|member| match member.range() {
            Some(range) => range.len() <= 512 && is_flang_descriptor(range),
            None => member.is(Type::ALWAYS),
        });
        let descriptors: SmallVec<[(usize, Range); 2]> = match is_fortran {
            true => members
                .iter()
                .enumerate()
                .filter_map(|(m, member)| Some((m, descriptor_of(member)?)))
                .collect(),
            false => SmallVec::new(),
        };

        if let [(data, descriptor)] = descriptors[..]
            && Some(descriptor) == parent.range()
            && !members.iter().any(|member| member.is(Type::RETURN))
            && self.by.env.table.overlapping(descriptor).is_empty()
        {
            roles.push(Role::Descriptor { data: first + data });
            for (m, member) in members.iter().enumerate() {
                roles.push(if m == data && !has_mapper(first + m) {
                    self.data(member, Flags::empty())?
                } else {
                    Role::None
                });
            }
            return Ok(());
        }

        let span = parent
            .range()
            .map(|range| Clause::new(range, Flags::SPAN | (flags_of(parent) & Flags::PRESENT)));
        roles.push(span.map_or(Role::None, |span| Role::Clause(self.push(parent, span))));
        for (m, member) in members.iter().enumerate() {
            let is_descriptor = descriptors
                .iter()
                .any(|(_, descriptor)| descriptor.holds(member.begin));
            let role = if has_mapper(first + m) {
                Role::None
            } else if member.is(Type::POINTER_AND_OBJECT) {
                let descriptor = descriptors
                    .iter()
                    .find(|(data, _)| *data == m)
                    .map(|(_, descriptor)| *descriptor);
                self.pointer_and_object(member, descriptor)?;
                self.data(member, Flags::empty())?
            } else if is_descriptor {
                Role::None
            } else {
                self.single(members, m)?
            };
            roles.push(role);
        }
        Ok(())
    }
}

/// The block of a strided `target update`: its first address and its shape.
///
/// # Safety
/// The item must have the `STRIDED` type.
pub unsafe fn strided_block(item: &Item) -> Result<Option<(usize, Shape)>> {
    #[repr(C)]
    struct Dimension {
        offset: usize,
        count: usize,
        stride_bytes: usize,
    }
    // SAFETY: such an item points to `size` dimensions, slowest first; the last is the element.
    let dimensions =
        unsafe { std::slice::from_raw_parts(item.begin as *const Dimension, item.size) };
    let Some((element, dimensions)) = dimensions.split_last() else {
        return Ok(None);
    };
    let axes: Vec<_> = dimensions
        .iter()
        .rev()
        .map(|dimension| Axis::alike(dimension.count, dimension.stride_bytes))
        .collect();
    // An offset counts elements, but a stride includes the section's step. Only in the last
    // dimension can the step be told from the element's size.
    let units = dimensions
        .iter()
        .rev()
        .skip(1)
        .map(|dimension| dimension.stride_bytes);
    let units = std::iter::once(element.stride_bytes).chain(units);
    let offsets = dimensions
        .iter()
        .rev()
        .zip(units)
        .map(|(dimension, unit)| dimension.offset * unit);
    let start = item.base + offsets.sum::<usize>();
    Ok(Shape::new(element.count * element.stride_bytes, &axes)?.map(|shape| (start, shape)))
}
