//! The items of an LLVM map list, and their types.

use bitflags::bitflags;
use copresent_table::{POINTER_BYTES, Range};
use smallvec::SmallVec;

use super::Dialect;
use crate::error::{DecodeError, Result};
use crate::host::extent;
use crate::{Absent, Clause, Flags, MapList, Memory, Role, SourceName};

bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Type: u64 {
        const TO = 0x1;
        const FROM = 0x2;
        const ALWAYS = 0x4;
        const DELETE = 0x8;
        /// The base is the address of a pointer to the data.
        const POINTER_AND_OBJECT = 0x10;
        const PARAMETER = 0x20;
        const RETURN = 0x40;
        const PRIVATE = 0x80;
        const LITERAL = 0x100;
        const IMPLICIT = 0x200;
        const CLOSE = 0x400;
        const PRESENT = 0x1000;
        const HOLD = 0x2000;
        /// The base is the address of a pointer or descriptor, and the size is that one's.
        const ATTACH = 0x4000;
        const NULL_IF_ABSENT = 0x8000;
        const STRIDED = 1 << 44;
        /// The parent's position, plus one.
        const MEMBER_OF = 0xffff << 48;
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Item {
    pub base: usize,
    pub begin: usize,
    pub size: usize,
    pub kind: Type,
    pub name: Option<SourceName>,
}

impl Item {
    #[inline]
    pub fn is(&self, kind: Type) -> bool {
        self.kind.intersects(kind)
    }

    #[inline]
    pub fn range(&self) -> Option<Range> {
        extent(self.begin, self.size)
    }

    /// A variable that a lambda captures, whose pointer in the lambda must be translated.
    #[inline]
    pub fn is_capture(&self) -> bool {
        self.kind
            .contains(Type::POINTER_AND_OBJECT | Type::LITERAL | Type::IMPLICIT)
    }

    /// Whether the item's base is itself the kernel's argument.
    #[inline]
    pub fn is_value(&self) -> bool {
        self.is(Type::LITERAL) && !self.is_capture()
    }

    /// `is_device_ptr` looks like any other value.
    #[inline]
    pub fn device_address(&self) -> Option<usize> {
        let is_word = self.is_value() && self.size == POINTER_BYTES;
        (is_word && MapList::may_be_address(self.base)).then_some(self.base)
    }

    #[inline]
    pub fn flags(&self) -> Flags {
        const PAIRS: [(Type, Flags); 7] = [
            (Type::HOLD, Flags::STRUCTURED),
            (Type::TO, Flags::TO_DEVICE),
            (Type::FROM, Flags::TO_HOST),
            (Type::ALWAYS, Flags::ALWAYS),
            (Type::DELETE, Flags::FINALIZE),
            (Type::IMPLICIT, Flags::IMPLICIT),
            (Type::RETURN, Flags::ESCAPES),
        ];
        PAIRS
            .iter()
            .filter(|(kind, _)| self.is(*kind))
            .fold(Flags::empty(), |flags, (_, flag)| flags | *flag)
    }

    /// Some data, with the item's direction and modifiers.
    #[inline]
    pub fn clause(&self, range: Range) -> Clause {
        Clause::new(range, self.flags()).when_absent(match self.is(Type::PRESENT) {
            true => Absent::Fail,
            false => Absent::Create,
        })
    }

    /// The item as the span of its members.
    pub(super) fn span(&self) -> Option<Clause> {
        Some(Clause {
            role: Role::Span,
            flags: Flags::empty(),
            ..self.clause(self.range()?)
        })
    }

    /// Where the item's array starts on the host.
    #[inline]
    pub fn host_base(&self, memory: &impl Memory) -> Result<usize> {
        match self.is(Type::POINTER_AND_OBJECT) {
            true => memory.pointer(self.base),
            false => Ok(self.base),
        }
    }

    #[inline]
    pub fn check_known(&self, dialect: Dialect) -> Result<()> {
        match dialect.types().contains(self.kind) {
            true => Ok(()),
            false => Err(self.unknown(dialect)),
        }
    }

    #[cold]
    pub(super) fn unknown(&self, dialect: Dialect) -> DecodeError {
        DecodeError::UnknownKind {
            compiler: dialect.compiler(),
            code: self.kind.bits(),
        }
    }
}

pub type Items = SmallVec<[Item; 16]>;

/// A list whose user-defined mappers have been run.
#[derive(Clone, Debug, Default)]
pub struct Listed {
    pub dialect: Dialect,
    pub items: Items,
    /// The position of each item that has a mapper, in order, and the items that it stands for.
    pub expansions: Vec<(usize, Vec<Item>)>,
}

impl Listed {
    /// Takes what the last item's mapper has made of it.
    pub fn expand_last(&mut self, mut components: Vec<Item>) {
        let last = self.items.last().expect("a mapper belongs to an item");
        // A mapper passes on the direction alone, but modifiers apply to all that it maps.
        let inherited = last.kind & (Type::ALWAYS | Type::DELETE);
        for component in &mut components {
            component.kind |= inherited;
        }
        self.expansions.push((self.items.len() - 1, components));
    }

    #[inline]
    pub(super) fn has_mapper(&self, i: usize) -> bool {
        let found = self.expansions.binary_search_by_key(&i, |(item, _)| *item);
        found.is_ok()
    }

    /// For an exit. The end of `target data` passes the same arrays as its start, which has
    /// replaced the base of each `use_device` item by a device address.
    pub fn restore_bases(&mut self) {
        let mut previous: Option<Item> = None;
        for item in self.items.iter_mut() {
            // flang lists a descriptor's pointer just before its data.
            let slot = previous
                .replace(*item)
                .filter(|slot| slot.is(Type::MEMBER_OF) && slot.size == POINTER_BYTES);
            match slot.filter(|_| item.is(Type::POINTER_AND_OBJECT)) {
                _ if !item.is(Type::RETURN) => {}
                Some(slot) => item.base = slot.begin,
                None => (item.base, item.kind) = (item.begin, item.kind - Type::POINTER_AND_OBJECT),
            }
        }
    }
}
