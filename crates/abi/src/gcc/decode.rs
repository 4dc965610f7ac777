//! Turns GCC's items into clauses.

use copresent_table::{POINTER_BYTES, Range};
use smallvec::SmallVec;

use super::attached::Attached;
use super::{Columns, Item, Kind};
use crate::error::{DecodeError, Result};
use crate::{
    Absent, Clause, ConstructKind, Flags, MAX_SCALAR_BYTES, MapList, Memory, PointerClause,
    PointerFlags, Role,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Model {
    OpenAcc,
    OpenMp,
}

#[derive(Debug, Default)]
pub struct Decoded {
    pub items: SmallVec<[Item; 12]>,
    pub list: MapList,
}

/// Fills an empty `decoded` in place: moving its kilobyte would show in the smallest updates.
pub fn decode(
    given: Columns,
    model: Model,
    construct: ConstructKind,
    memory: &impl Memory,
    decoded: &mut Decoded,
) -> Result<()> {
    let Decoded { items, list } = decoded;
    for i in 0..given.kinds.len() {
        let (address, size, code) = (given.addresses[i], given.sizes[i], given.kinds[i]);
        items.push(Item {
            kind: Kind::decode(code as u8, construct)?,
            address,
            size,
            clause: None,
        });
    }
    if construct == ConstructKind::Kernel {
        given.device_addresses(memory, &mut list.device_addresses)?;
    }
    let mut decoder = Decoder {
        model,
        construct,
        memory,
        attached: Attached::of(items),
        items,
        list,
        members_left: 0,
        descriptor: None,
    };
    for i in 0..given.kinds.len() {
        let item = decoder.items[i];
        // An optional argument that is not there has a null address.
        if item.address != 0 {
            decoder.items[i].clause = decoder.item(i)?.map(|clause| decoder.list.push(clause));
        }
        decoder.members_left = decoder.members_left.saturating_sub(1);
        match item.kind {
            Kind::Descriptor => decoder.descriptor = item.range(),
            Kind::Pointer => {}
            _ => decoder.descriptor = None,
        }
    }
    Ok(())
}

struct Decoder<'a, M> {
    model: Model,
    construct: ConstructKind,
    memory: &'a M,
    items: &'a mut [Item],
    list: &'a mut MapList,
    attached: Option<Attached>,
    /// Above zero inside a struct's group.
    members_left: usize,
    /// The descriptor that only pointers have followed so far.
    descriptor: Option<Range>,
}

impl<M: Memory> Decoder<'_, M> {
    #[inline]
    fn item(&mut self, i: usize) -> Result<Option<Clause>> {
        let item = self.items[i];
        Ok(match item.kind {
            Kind::Data(flags, if_absent) if item.size != 0 => {
                let clause = Clause::new(Range::new(item.address, item.size)?, flags);
                Some(self.in_context(i, clause.when_absent(if_absent)))
            }
            // OpenACC counts nothing for an empty section; OpenMP counts what it points into.
            Kind::Data(..) if self.construct != ConstructKind::Kernel => None,
            Kind::ZeroLength(_)
                if self.model == Model::OpenAcc && self.construct != ConstructKind::Kernel =>
            {
                None
            }
            Kind::Data(flags, _) | Kind::ZeroLength(flags) => Clause::pointer(item.address, flags),
            Kind::UseDevice { if_present } => {
                let required = !if_present && self.model == Model::OpenAcc;
                Clause::pointer(item.address, Flags::ESCAPES).map(|clause| match required {
                    true => clause.with_role(Role::Data).when_absent(Absent::Fail),
                    false => clause,
                })
            }
            Kind::Struct => self.span(i)?,
            Kind::Pointer | Kind::Attach | Kind::Detach { .. } => {
                self.link(i)?;
                None
            }
            Kind::Descriptor | Kind::DevicePointer | Kind::Value => None,
        })
    }

    /// Adds what the item's neighbours say about it.
    #[inline]
    fn in_context(&mut self, i: usize, clause: Clause) -> Clause {
        if clause.if_absent != Absent::Create {
            return clause;
        }
        if (clause.flags - Flags::FINALIZE).is_empty() && self.carries_pointer(i) {
            return clause.with_role(Role::Carrier);
        }
        let is_scalar = self.construct == ConstructKind::Kernel
            && self.items[i].size <= MAX_SCALAR_BYTES
            && self.members_left == 0
            && !self.is_linked(i);
        match is_scalar {
            true => clause.when_absent(Absent::Skip),
            false => clause,
        }
    }

    /// Whether the item is a pointer's target, or holds a pointer that gets attached.
    fn is_linked(&self, i: usize) -> bool {
        let next = self.items.get(i + 1);
        next.is_some_and(|next| next.is_link() || next.kind == Kind::Descriptor)
            || (self.attached.as_ref().zip(self.items[i].range()))
                .is_some_and(|(attached, range)| attached.has_slot_in(range))
    }

    /// An exit lists a struct's members with no header.
    #[inline]
    fn carries_pointer(&mut self, i: usize) -> bool {
        (self.members_left > 0 || self.construct == ConstructKind::Exit)
            && (self.attached.as_mut())
                .is_some_and(|attached| attached.take_carrier(&self.items[i], i))
    }

    fn span(&mut self, i: usize) -> Result<Option<Clause>> {
        if self.members_left > 0 {
            return Err(DecodeError::NestedStruct);
        }
        let header = self.items[i];
        let Some(members) = self
            .items
            .get(i + 1..)
            .and_then(|rest| rest.get(..header.size))
        else {
            return Err(DecodeError::TruncatedStruct);
        };
        self.members_left = header.size + 1;
        let span = members.iter().filter_map(Item::range).reduce(Range::hull);
        let Some(span) = span else { return Ok(None) };
        let span = Range::new(span.start(), span.len())?;
        Ok(Some(
            Clause::new(span, Flags::empty()).with_role(Role::Span),
        ))
    }

    fn link(&mut self, i: usize) -> Result<()> {
        let item = self.items[i];
        let is_openacc = self.model == Model::OpenAcc;
        let mut flags = PointerFlags::empty();
        match item.kind {
            Kind::Pointer if self.construct == ConstructKind::Exit => return Ok(()),
            Kind::Pointer => {}
            _ => {
                flags = PointerFlags::COUNTED;
                flags.set(
                    PointerFlags::FINALIZE,
                    item.kind == Kind::Detach { finalize: true },
                );
                // Only a bare `attach` insists: a descriptor that stands alone is never an entry,
                // and data that comes with its pointer is mapped whether its struct is or not.
                let is_bare = i == 0 || self.items[i - 1].is_link();
                if is_openacc && is_bare && item.kind == Kind::Attach {
                    flags |= PointerFlags::NEEDS_POINTER | PointerFlags::NEEDS_TARGET;
                }
            }
        }
        let slot = Range::new(item.address, POINTER_BYTES)?;
        self.list.links.push(PointerClause {
            slot,
            anchor: item.anchor(self.memory.pointer(item.address)?),
            descriptor: self.descriptor.filter(|range| range.contains(slot)),
            flags,
        });
        Ok(())
    }
}
