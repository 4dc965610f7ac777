//! The items of a GCC map list, and their kinds.

use copresent_table::{POINTER_BYTES, Range};

use super::Model;
use crate::error::{DecodeError, Result};
use crate::host::extent;
use crate::versions::{GCC_FORCED, GCC_KINDS, GCC_PRESENT};
use crate::{Absent, ConstructKind, Flags, MapList, Memory};

/// A list as it is passed: three arrays of one length.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Columns<'a> {
    pub addresses: &'a [usize],
    pub sizes: &'a [usize],
    pub kinds: &'a [u16],
}

impl Columns<'_> {
    /// Adds a kernel's `deviceptr` addresses, and its values that may be an `is_device_ptr`.
    #[inline]
    pub fn device_addresses(
        self,
        memory: &impl Memory,
        found: &mut impl Extend<usize>,
    ) -> Result<()> {
        for ((&address, &size), &code) in self.addresses.iter().zip(self.sizes).zip(self.kinds) {
            let value = match Kind::of(code as u8) {
                Some(Kind::DevicePointer) if size == POINTER_BYTES && address != 0 => {
                    memory.pointer(address)?
                }
                Some(Kind::DevicePointer) => address,
                Some(Kind::Value) if size == 0 => address,
                _ => continue,
            };
            found.extend(MapList::may_be_address(value).then_some(value));
        }
        Ok(())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Data(Flags, Absent),
    /// Data whose size is zero, or a pointer with no section.
    ZeroLength(Flags),
    /// The next `size` items are members of the struct at the address.
    Struct,
    /// A Fortran descriptor, whose pointers follow.
    Descriptor,
    /// A pointer variable that the kernel dereferences; the size is a bias.
    Pointer {
        /// It lies in data that the list maps.
        is_mapped: bool,
    },
    Attach,
    Detach {
        finalize: bool,
    },
    UseDevice {
        if_present: bool,
    },
    /// A variable that holds a device address, or in Fortran the address itself.
    DevicePointer,
    /// Firstprivate: libgomp's business.
    Value,
    /// The descriptor of a firstprivate array, whose data is the next item.
    PrivateDescriptor,
    PrivateData {
        alignment_bits: u8,
    },
    /// Its neighbours say all that it does.
    Unused,
}

/// The kind of each code.
static KINDS: [Option<Kind>; 256] = {
    let mut kinds = [None; 256];
    let mut rows = GCC_KINDS;
    while let [row, rest @ ..] = rows {
        let (first, last) = (*row.codes.start() as usize, *row.codes.end() as usize);
        let mut code = first;
        while code <= last {
            kinds[code] = Some(match row.kind {
                Kind::Data(flags, if_absent) if first != last => Kind::Data(
                    flags.union(Flags::from_bits_retain(code as u32 & 3)),
                    if_absent,
                ),
                kind => kind,
            });
            code += 1;
        }
        rows = rest;
    }
    kinds
};

impl Kind {
    #[inline]
    pub(super) fn of(code: u8) -> Option<Self> {
        KINDS[usize::from(code)]
    }

    #[inline]
    pub(super) fn decode(code: u8, model: Model, construct: ConstructKind) -> Result<Self> {
        let kind = Self::of(code).ok_or(DecodeError::UnknownKind {
            compiler: "GCC",
            code: code.into(),
        })?;
        Ok(match (kind, construct) {
            // `present` drops the direction, but `release` and `delete` keep their own kinds.
            (_, ConstructKind::Exit) if code == GCC_PRESENT && model == Model::OpenMp => {
                Self::Data(Flags::TO_HOST, Absent::Fail)
            }
            // It comes with each allocatable component of a variable, and must not count.
            (Self::Attach, ConstructKind::Update) => Self::Unused,
            _ if !GCC_FORCED.contains(&code) => kind,
            (Self::Data(flags, if_absent), ConstructKind::Exit) => {
                Self::Data(flags | Flags::FINALIZE, if_absent)
            }
            (Self::Data(flags, _), ConstructKind::Update) => Self::Data(flags, Absent::Fail),
            _ => kind,
        })
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Item {
    pub kind: Kind,
    pub address: usize,
    pub size: usize,
    /// Its place in the list as it was passed, which the elements of an iterator share.
    pub position: usize,
    pub is_element: bool,
    /// The item's place in the decoded list, if it has one.
    pub clause: Option<usize>,
}

impl Item {
    #[inline]
    pub fn range(&self) -> Option<Range> {
        extent(self.address, self.size)
    }

    /// For an item that names a pointer: an address in its target, given the pointer's value.
    #[inline]
    pub fn anchor(&self, value: usize) -> usize {
        value.wrapping_add(self.size)
    }

    #[inline]
    pub(super) fn is_data(&self) -> bool {
        matches!(self.kind, Kind::Data(..) | Kind::ZeroLength(_))
    }

    #[inline]
    pub(super) fn is_lone_pointer(&self) -> bool {
        self.kind == Kind::Pointer { is_mapped: false }
    }

    #[inline]
    pub fn is_link(&self) -> bool {
        matches!(self.kind, Kind::Attach | Kind::Detach { .. })
    }
}
