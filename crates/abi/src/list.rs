//! A map list that belongs to no compiler.

use std::ffi::{CStr, c_char};
use std::num::NonZeroUsize;
use std::sync::Arc;

use bitflags::bitflags;
use smallvec::SmallVec;

use copresent_table::{Count, Range};

/// What a list is for. The same item means different things to different directives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConstructKind {
    Kernel,
    /// An `enter data`, or the start of a data region.
    Enter,
    Exit,
    Update,
}

/// Why a clause is in its list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Data,
    /// Covers members of a struct, which must keep their layout. It is not counted itself.
    Span,
    /// Needed only so that a pointer in it can be attached. It is no reference to its struct.
    Carrier,
    /// One byte that stands for wherever a pointer points.
    Pointer,
}

/// What becomes of a clause whose data is not on the device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Absent {
    /// An exit or an update creates nothing, and skips it.
    Create,
    Fail,
    Skip,
}

bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Flags: u32 {
        // The first four have the header's values.
        const TO_DEVICE = 1;
        const TO_HOST = 2;
        const ALWAYS = 4;
        const FINALIZE = 16;
        /// The compiler added it, so it may use whatever part of the range is present.
        const IMPLICIT = 1 << 6;
        /// The program gets to see the device address.
        const ESCAPES = 1 << 7;
        /// Moves the structured count, even in a dynamic enter or exit.
        const STRUCTURED = 1 << 8;
        /// On an exit's carrier: the release of a struct that has no other member looks the same.
        const MAY_BE_STRUCT = 1 << 12;
        /// The kernel is declared not to write the range.
        const READ_ONLY = 1 << 13;
    }
}

/// A name as LLVM passes it: `;name;file;line;column;;`.
#[derive(Clone, Copy, Debug)]
pub struct SourceName(NonZeroUsize);

impl SourceName {
    /// # Safety
    /// `text` must be null, or NUL-terminated and valid while the list is in use.
    #[inline]
    pub unsafe fn new(text: usize) -> Option<Self> {
        NonZeroUsize::new(text).map(Self)
    }

    #[inline]
    pub fn address(self) -> usize {
        self.0.get()
    }

    pub fn parse(self) -> Option<Arc<str>> {
        // SAFETY: see `new`.
        let text = unsafe { CStr::from_ptr(self.0.get() as *const c_char) }.to_string_lossy();
        let mut fields = text.split(';').skip(1);
        let (first, second) = (fields.next()?, fields.next()?);
        // flang puts the file first before release 23, and no Fortran name has a dot.
        let name = if second.contains('.') { first } else { second };
        let is_fortran = (second.rsplit_once('.')).is_some_and(|it| it.1.starts_with(['f', 'F']));
        let name = match is_fortran {
            true => crate::intel::source_name(name),
            false => name.into(),
        };
        (!["", "unknown"].contains(&&*name)).then(|| name.into())
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Clause {
    pub range: Range,
    pub role: Role,
    pub if_absent: Absent,
    pub flags: Flags,
    /// Where the array starts, if the range is a section of it.
    pub base: usize,
    pub name: Option<SourceName>,
}

impl Clause {
    /// Data, which is created if it is absent.
    #[inline]
    pub fn new(range: Range, flags: Flags) -> Self {
        Self {
            range,
            role: Role::Data,
            if_absent: Absent::Create,
            flags,
            base: range.start(),
            name: None,
        }
    }

    /// Stands for whatever is mapped at an address, which is nothing at null.
    #[inline]
    pub fn pointer(address: usize, flags: Flags) -> Option<Self> {
        let range = Range::between(address, address.wrapping_add(1))?;
        let clause = Self::new(range, flags - Flags::TO_DEVICE - Flags::TO_HOST);
        Some(clause.with_role(Role::Pointer).when_absent(Absent::Skip))
    }

    #[inline]
    pub fn with_role(self, role: Role) -> Self {
        Self { role, ..self }
    }

    #[inline]
    pub fn when_absent(self, if_absent: Absent) -> Self {
        Self { if_absent, ..self }
    }

    /// Whether it stands for a use of the data, rather than for a place that other clauses need.
    #[inline]
    pub fn is_reference(&self) -> bool {
        matches!(self.role, Role::Data | Role::Pointer)
    }

    #[inline]
    pub fn has(&self, flags: Flags) -> bool {
        self.flags.intersects(flags)
    }

    /// The count that a reference by this clause moves, in an operation on `count`.
    #[inline]
    pub fn count(&self, count: Count) -> Count {
        if self.has(Flags::STRUCTURED) {
            Count::Structured
        } else {
            count
        }
    }

    /// Address order, with a range before those inside it.
    #[inline]
    pub fn order(&self) -> impl Ord + use<> {
        (
            self.range.start(),
            std::cmp::Reverse(self.range.end()),
            self.role != Role::Span,
            self.role == Role::Carrier || self.if_absent == Absent::Skip,
        )
    }
}

bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct PointerFlags: u8 {
        const NEEDS_POINTER = 1;
        const NEEDS_TARGET = 2;
        /// Moves the attach count.
        const COUNTED = 4;
        const FINALIZE = 8;
        /// As OpenMP 5.0 has it for the pointer to an empty section.
        const NULL_IF_ABSENT = 16;
    }
}

/// A pointer whose device copy should point at the device copy of its target.
#[derive(Clone, Copy, Debug)]
pub struct PointerClause {
    /// The pointer itself.
    pub slot: Range,
    /// An address in the target. The pointer's value may lie outside a mapped section.
    pub anchor: usize,
    /// The Fortran descriptor that the pointer is in, whose bounds travel with it.
    pub descriptor: Option<Range>,
    pub flags: PointerFlags,
}

impl PointerClause {
    /// The pointer, with its descriptor if it has one.
    #[inline]
    pub fn extent(&self) -> Range {
        self.descriptor.unwrap_or(self.slot)
    }

    #[inline]
    pub fn is_counted(&self) -> bool {
        self.flags.contains(PointerFlags::COUNTED)
    }
}

#[derive(Debug, Default)]
pub struct MapList {
    pub clauses: SmallVec<[Clause; 8]>,
    pub links: SmallVec<[PointerClause; 2]>,
    /// Device addresses that a kernel is handed, whose memory it uses with no clause: GCC's
    /// `deviceptr`, and LLVM's values that may be an `is_device_ptr`.
    pub device_addresses: SmallVec<[usize; 8]>,
}

impl MapList {
    /// Whether a word that a kernel gets by value can be an address. That rules out small counts
    /// and nearly all floating-point numbers: no process has memory below 4 KiB or above 57 bits.
    #[inline]
    pub fn may_be_address(value: usize) -> bool {
        (1 << 12..1 << 57).contains(&value)
    }

    #[inline]
    pub fn of(clause: Clause) -> Self {
        let mut list = Self::default();
        list.push(clause);
        list
    }

    /// Returns the clause's position.
    #[inline(always)]
    pub fn push(&mut self, clause: Clause) -> usize {
        self.clauses.push(clause);
        self.clauses.len() - 1
    }
}
