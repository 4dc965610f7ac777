//! Turns GCC's items into clauses.

use copresent_table::{POINTER_BYTES, Range};

use super::attached::{Attached, follows_empty_section};
use super::expand::read_items;
use super::{Columns, Item, Items, Kind};
use crate::error::{DecodeError, Result};
use crate::host::extent;
use crate::versions::GCC_TO_EMPTY_SECTION;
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
    pub items: Items,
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
    read_items(given, (model, construct), memory, items)?;
    if construct == ConstructKind::Kernel {
        given.device_addresses(memory, &mut list.device_addresses)?;
    }
    let mut decoder = Decoder {
        model,
        construct,
        memory,
        kinds: given.kinds,
        attached: Attached::of(items, construct == ConstructKind::Kernel, memory)?,
        items,
        list,
        members_left: 0,
        descriptor: None,
    };
    for i in 0..decoder.items.len() {
        let item = decoder.items[i];
        // An optional argument that is not there has a null address.
        if item.address != 0 {
            decoder.items[i].clause = decoder.item(i)?.map(|clause| decoder.list.push(clause));
        }
        decoder.members_left = decoder.members_left.saturating_sub(1);
        match item.kind {
            Kind::Descriptor => decoder.descriptor = item.range(),
            Kind::Pointer { .. } => {}
            _ => decoder.descriptor = None,
        }
    }
    Ok(())
}

struct Decoder<'a, M> {
    model: Model,
    construct: ConstructKind,
    memory: &'a M,
    kinds: &'a [u16],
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
        if let Some(flags) = self.carrier_flags(i) {
            return self.carrier(item, flags);
        }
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
            Kind::Pointer { .. } | Kind::Attach | Kind::Detach { .. } => {
                self.link(i)?;
                // An attach cannot lead to a kernel's private copy.
                let is_entry = self.construct == ConstructKind::Kernel && self.is_referenced(&item);
                let slot = extent(item.address, POINTER_BYTES).filter(|_| is_entry);
                slot.map(|slot| Clause::new(slot, Flags::TO_DEVICE))
            }
            Kind::Descriptor if self.members_left > 0 => {
                (item.range()).map(|range| Clause::new(range, Flags::TO_DEVICE))
            }
            Kind::Descriptor
            | Kind::DevicePointer
            | Kind::Value
            | Kind::PrivateDescriptor
            | Kind::PrivateData { .. }
            | Kind::Unused => None,
        })
    }

    /// Adds what the item's neighbours say about it.
    #[inline]
    fn in_context(&self, i: usize, mut clause: Clause) -> Clause {
        // Up to GCC 13 a scalar pointer component is only allocated, and no attach may write it.
        if self.members_left > 0
            && clause.flags.is_empty()
            && (self.attached.as_ref()).is_some_and(|it| it.may_lead_nowhere(&self.items[i]))
        {
            clause.flags = Flags::TO_DEVICE | Flags::ALWAYS;
        }
        let is_scalar = self.construct == ConstructKind::Kernel
            && clause.if_absent == Absent::Create
            && self.items[i].size <= MAX_SCALAR_BYTES
            && !self.items[i].is_element
            && self.members_left == 0
            && !self.is_linked(i);
        match is_scalar {
            true => clause.when_absent(Absent::Skip),
            false => clause,
        }
    }

    /// Whether the item is a pointer's target, or holds a pointer that gets attached.
    fn is_linked(&self, i: usize) -> bool {
        (self.items.get(i + 1))
            .is_some_and(|next| next.kind == Kind::Descriptor || self.is_referenced(next))
            || (self.attached.as_ref().zip(self.items[i].range()))
                .is_some_and(|(attached, range)| attached.touches(range))
    }

    fn is_referenced(&self, pointer: &Item) -> bool {
        (self.attached.as_ref()).is_some_and(|attached| attached.leads_to_pointer(pointer))
    }

    /// `None` unless the item is a carrier. An exit lists a struct's members with no header.
    #[inline]
    fn carrier_flags(&mut self, i: usize) -> Option<Flags> {
        let (attached, item) = (self.attached.as_mut()?, &self.items[i]);
        let (is_member, is_exit) = (self.members_left > 0, self.construct == ConstructKind::Exit);
        let own = match item.kind {
            Kind::Data(flags, Absent::Create) if item.size != 0 => flags,
            Kind::ZeroLength(flags) if self.model == Model::OpenMp => flags,
            Kind::Descriptor if is_member => Flags::empty(),
            _ => return None,
        };
        if !(is_member || is_exit) || !(own - Flags::FINALIZE).is_empty() {
            return None;
        }
        Some(own | attached.take_carrier((i, item), is_exit, self.memory)?)
    }

    /// From GCC 14 on, OpenMP's carrier may have no length. Only a kernel needs the pointer then,
    /// to reach its target.
    fn carrier(&self, item: Item, flags: Flags) -> Result<Option<Clause>> {
        let bytes = match item.kind {
            Kind::ZeroLength(_) if self.construct != ConstructKind::Kernel => return Ok(None),
            Kind::ZeroLength(_) => POINTER_BYTES,
            _ => item.size,
        };
        let clause = Clause::new(Range::new(item.address, bytes)?, flags);
        Ok(Some(clause.with_role(Role::Carrier)))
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
        let pointer = |member: &Item| {
            let slot = extent(member.address, POINTER_BYTES)?;
            let is_carrier = self.construct == ConstructKind::Kernel
                && matches!(member.kind, Kind::ZeroLength(_))
                && self.attached.as_ref()?.has_carrier_at(member.address);
            is_carrier.then_some(slot)
        };
        let ranges = members
            .iter()
            .filter_map(|it| it.range().or_else(|| pointer(it)));
        let span = ranges.reduce(Range::hull);
        let Some(span) = span else { return Ok(None) };
        let span = Range::new(span.start(), span.len())?;
        Ok(Some(
            Clause::new(span, Flags::empty()).with_role(Role::Span),
        ))
    }

    fn link(&mut self, i: usize) -> Result<()> {
        let item = self.items[i];
        if !item.is_link() && self.construct == ConstructKind::Exit {
            return Ok(());
        }
        let slot = Range::new(item.address, POINTER_BYTES)?;
        let value = self.memory.pointer(item.address)?;
        let (mut flags, mut descriptor) = (PointerFlags::empty(), self.descriptor);
        if let Some(attached) = self.attached.as_ref().filter(|_| item.is_link()) {
            flags = PointerFlags::COUNTED;
            flags.set(
                PointerFlags::FINALIZE,
                item.kind == Kind::Detach { finalize: true },
            );
            // Only a bare `attach` insists: a descriptor that stands alone is never an entry, and
            // data that comes with its pointer is mapped whether its struct is or not.
            let has_data = |previous: &Item| {
                previous.kind == Kind::Descriptor
                    || (value == 0 && previous.is_data())
                    || attached.has_data_at(item.anchor(value))
            };
            if (self.model, item.kind) == (Model::OpenAcc, Kind::Attach)
                && !self.items[..i].last().is_some_and(has_data)
            {
                flags |= PointerFlags::NEEDS_POINTER | PointerFlags::NEEDS_TARGET;
            }
            descriptor = attached.descriptor_at(item.address).or(descriptor);
        }
        let is_to_nothing = GCC_TO_EMPTY_SECTION.contains(&(self.kinds[item.position] as u8))
            || follows_empty_section(self.items, i);
        if is_to_nothing && (self.model, self.construct) == (Model::OpenMp, ConstructKind::Kernel) {
            flags |= PointerFlags::NULL_IF_ABSENT;
        }
        self.list.links.push(PointerClause {
            slot,
            anchor: item.anchor(value),
            descriptor: descriptor.filter(|range| range.contains(slot)),
            flags,
        });
        Ok(())
    }
}
