//! Turns LLVM's items into clauses.

use std::cell::OnceCell;
use std::mem::replace;

use copresent_table::{POINTER_BYTES, Range};
use smallvec::SmallVec;

use super::attached::{Array, Arrays, Home, descriptor_of};
use super::{Dialect, Item, Listed, Type, descriptors};
use crate::error::Result;
use crate::intel;
use crate::sorted::{ByAddress, Cover};
use crate::{
    Absent, Clause, ConstructKind, Flags, Host, MAX_SCALAR_BYTES, MapList, PointerClause,
    PointerFlags, Role,
};

/// What became of an item.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Clause(usize),
    /// A Fortran descriptor that is in no entry; the given item has its pointer as the base, and
    /// begins at its data. A kernel gets a copy of its own: an entry would outlive the stack frame
    /// that the descriptor is in.
    Descriptor {
        data: usize,
    },
    /// Needs no mapping.
    None,
}

#[derive(Debug)]
pub struct Decoded {
    pub list: MapList,
    pub outcomes: SmallVec<[Outcome; 16]>,
}

#[inline]
pub fn decode(listed: &Listed, construct: ConstructKind, host: &impl Host) -> Result<Decoded> {
    let mut decoder = Decoder {
        construct,
        dialect: listed.dialect,
        host,
        arrays: Arrays::find(&listed.items, host),
        outer_arrays: None,
        list: MapList::default(),
    };
    let mut outcomes = decoder.items(&listed.items, |i| listed.has_mapper(i))?;
    for (i, components) in &listed.expansions {
        let item = &listed.items[*i];
        decoder.components(components)?;
        // The mapper may leave parts out, and the item's own address is translated by the rest.
        if let Some(span) = item.span().filter(|_| construct != ConstructKind::Update) {
            outcomes[*i] = decoder.push(item, span)?;
        }
        if item.is(Type::POINTER_AND_OBJECT) {
            decoder.pointer_and_object(item, None)?;
        }
    }
    Ok(Decoded {
        list: decoder.list,
        outcomes,
    })
}

/// The members that follow a struct's combined item, with the parts of arrays that lie among them;
/// none for any other item.
fn members<'i>(items: &'i [Item], i: usize, arrays: Option<&Arrays>) -> &'i [Item] {
    let (item, rest) = (&items[i], &items[i + 1..]);
    let is_outside = |item| arrays.is_some_and(|arrays| arrays.is_outside_structs(item));
    if item.is(Type::TO | Type::FROM | Type::MEMBER_OF | Type::POINTER_AND_OBJECT | Type::ATTACH)
        || item.is(Type::LITERAL | Type::PRIVATE | intel::LOOP_NEST)
        || is_outside(item)
    {
        return &[];
    }
    let is_member = |item: &Item| item.is(Type::MEMBER_OF) && !item.is_capture();
    let run = rest.iter().take_while(|it| is_member(it) || is_outside(it));
    let last = rest[..run.count()].iter().rposition(is_member);
    &rest[..last.map_or(0, |last| last + 1)]
}

/// The addresses of the pointers that a list attaches, and of their targets.
fn linked_addresses(items: &[Item]) -> ByAddress<()> {
    items
        .iter()
        .filter(|item| item.is(Type::ATTACH | Type::POINTER_AND_OBJECT))
        .flat_map(|item| [(item.base, ()), (item.begin, ())])
        .collect()
}

struct Decoder<'a, H> {
    construct: ConstructKind,
    dialect: Dialect,
    host: &'a H,
    /// Those of the items that are being decoded.
    arrays: Option<Arrays>,
    /// Those of the list, while a mapper's components are being decoded.
    outer_arrays: Option<Arrays>,
    list: MapList,
}

impl<H: Host> Decoder<'_, H> {
    fn components(&mut self, components: &[Item]) -> Result<()> {
        self.outer_arrays = replace(&mut self.arrays, Arrays::find(components, self.host));
        self.items(components, |_| false)?;
        self.arrays = self.outer_arrays.take();
        Ok(())
    }

    #[inline]
    fn items(
        &mut self,
        items: &[Item],
        has_mapper: impl Fn(usize) -> bool,
    ) -> Result<SmallVec<[Outcome; 16]>> {
        for item in items {
            item.check_known(self.dialect)?;
            if item.is(Type::STRIDED) && self.construct != ConstructKind::Update {
                return Err(item.unknown(self.dialect));
            }
        }
        let mut outcomes = SmallVec::with_capacity(items.len());
        let linked = OnceCell::new();
        let is_linked = |range| {
            let linked = linked.get_or_init(|| linked_addresses(items));
            linked.has_any_in(range)
        };
        while let Some(item) = items.get(outcomes.len()) {
            let i = outcomes.len();
            let members = members(items, i, self.arrays.as_ref());
            if has_mapper(i) {
                outcomes.push(Outcome::None);
            } else if members.is_empty() {
                let is_scalar = self.may_be_scalar(item) && !item.range().is_some_and(is_linked);
                outcomes.push(self.single(item, is_scalar)?);
            } else {
                self.group(item, members, &has_mapper, &mut outcomes)?;
            }
        }
        Ok(outcomes)
    }

    fn push(&mut self, item: &Item, clause: Clause) -> Result<Outcome> {
        let base = if clause.role == Role::Pointer {
            clause.base
        } else {
            let mut arrays = self.arrays.iter().chain(&self.outer_arrays);
            let base = arrays.find_map(|arrays| arrays.base_of(item, self.host));
            base.map_or_else(|| item.host_base(self.host), Ok)?
        };
        Ok(Outcome::Clause(self.list.push(Clause {
            name: item.name,
            base,
            ..clause
        })))
    }

    fn data(&mut self, item: &Item, is_scalar: bool) -> Result<Outcome> {
        let clause = match item.size {
            _ if item.begin == 0 => None,
            0 if item.is(Type::PRESENT) => Some(Clause {
                flags: item.flags() - Flags::TO_DEVICE - Flags::TO_HOST,
                ..item.clause(Range::byte(item.begin)?)
            }),
            0 => Clause::pointer(item.begin, item.flags()),
            size if is_scalar => Some(
                item.clause(Range::new(item.begin, size)?)
                    .when_absent(Absent::Skip),
            ),
            size => Some(item.clause(Range::new(item.begin, size)?)),
        };
        clause.map_or(Ok(Outcome::None), |clause| self.push(item, clause))
    }

    #[inline]
    fn may_be_scalar(&self, item: &Item) -> bool {
        self.construct == ConstructKind::Kernel
            && item.size <= MAX_SCALAR_BYTES
            && item.is(Type::PARAMETER)
            && !item.is(Type::PRESENT | Type::MEMBER_OF | Type::LITERAL | Type::PRIVATE)
    }

    #[inline]
    fn single(&mut self, item: &Item, is_scalar: bool) -> Result<Outcome> {
        if item.is(Type::STRIDED | intel::LOOP_NEST) {
            return Ok(Outcome::None);
        }
        if let Some(array) = self.array_with_descriptor(item) {
            return self.descriptor(item, array);
        }
        if item.is_capture() {
            self.link(item.base, item.begin, None, PointerFlags::empty())?;
            return Ok(Outcome::None);
        }
        if item.is(Type::LITERAL | Type::PRIVATE) {
            if self.construct == ConstructKind::Kernel {
                self.list.device_addresses.extend(item.device_address());
            }
            return Ok(Outcome::None);
        }
        if item.is(Type::ATTACH) {
            return self.attach(item).map(|()| Outcome::None);
        }
        if item.is(Type::POINTER_AND_OBJECT) {
            self.pointer_and_object(item, None)?;
        }
        self.data(item, is_scalar)
    }

    fn array_with_descriptor(&self, item: &Item) -> Option<Array> {
        self.arrays.as_ref()?.with_descriptor(item)
    }

    /// A descriptor is never copied as data, since its pointer is attached.
    fn descriptor(&mut self, item: &Item, array: Array) -> Result<Outcome> {
        match (item.span(), array.home) {
            _ if item.is(Type::MEMBER_OF) => Ok(Outcome::None),
            (_, Home::Private) => Ok(Outcome::Descriptor { data: array.attach }),
            (span, _) => span.map_or(Ok(Outcome::None), |span| self.push(item, span)),
        }
    }

    fn attach(&mut self, item: &Item) -> Result<()> {
        Range::new(item.base, item.size)?;
        let array = self.arrays.as_ref().and_then(|it| it.joined_by(item));
        match array.map(|array| (array.home, array)) {
            Some((Home::Private, _)) => return Ok(()),
            Some((Home::Entry, array)) => self.carrier(array.descriptor, array.is_deleted),
            _ => {}
        }
        self.link(
            item.base,
            item.begin,
            descriptor_of(item),
            PointerFlags::COUNTED,
        )
    }

    fn carrier(&mut self, range: Range, is_deleted: bool) {
        let mut flags = Flags::empty();
        flags.set(Flags::FINALIZE, is_deleted);
        (self.list).push(Clause::new(range, flags).with_role(Role::Carrier));
    }

    fn link(
        &mut self,
        slot: usize,
        anchor: usize,
        descriptor: Option<Range>,
        flags: PointerFlags,
    ) -> Result<()> {
        if self.construct != ConstructKind::Update {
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
        self.carrier(carrier, item.is(Type::DELETE));
        self.link(item.base, item.begin, descriptor, PointerFlags::COUNTED)
    }

    fn group(
        &mut self,
        parent: &Item,
        members: &[Item],
        has_mapper: impl Fn(usize) -> bool,
        outcomes: &mut SmallVec<[Outcome; 16]>,
    ) -> Result<()> {
        let first = outcomes.len() + 1;
        let descriptors = descriptors::find(members, self.host);
        if let [(data, descriptor)] = descriptors[..]
            && Some(descriptor) == parent.range()
            && (members.iter()).all(|it| it.is(Type::MEMBER_OF) && !it.is(Type::RETURN))
            && !self.host.is_mapped(descriptor)
        {
            outcomes.push(Outcome::Descriptor { data: first + data });
            for (m, member) in members.iter().enumerate() {
                outcomes.push(if m == data && !has_mapper(first + m) {
                    // flang 22 names the descriptor alone.
                    let name = parent.name;
                    self.data(&Item { name, ..*member }, false)?
                } else {
                    Outcome::None
                });
            }
            return Ok(());
        }

        outcomes.push(match (self.array_with_descriptor(parent), parent.span()) {
            (Some(array), _) => self.descriptor(parent, array)?,
            (None, Some(span)) => self.push(parent, span)?,
            (None, None) => Outcome::None,
        });
        let in_descriptors: Cover = descriptors.iter().map(|&(_, range)| range).collect();
        let mut descriptors = descriptors.into_iter().peekable();
        for (m, member) in members.iter().enumerate() {
            let descriptor = descriptors.next_if(|&(data, _)| data == m);
            let outcome = if has_mapper(first + m) {
                Outcome::None
            } else if member.is(Type::POINTER_AND_OBJECT) {
                self.pointer_and_object(member, descriptor.map(|(_, range)| range))?;
                self.data(member, false)?
            } else if member.is(Type::MEMBER_OF) && in_descriptors.holds(member.begin) {
                Outcome::None
            } else {
                self.single(member, false)?
            };
            outcomes.push(outcome);
        }
        Ok(())
    }
}
