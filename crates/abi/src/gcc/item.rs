//! The items of a GCC map list, and their kinds.

use copresent_table::Range;

use crate::Flags;

/// A list as it is passed: three arrays of one length.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Columns<'a> {
    pub addresses: &'a [usize],
    pub sizes: &'a [usize],
    pub kinds: &'a [u16],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Data(Flags),
    /// Data whose size is zero, or a pointer with no section.
    ZeroLength(Flags),
    /// The next `size` items are members of the struct at the address.
    Struct,
    /// A Fortran descriptor, whose pointers follow.
    Descriptor,
    /// A pointer variable that the kernel dereferences; the size is a bias.
    Pointer,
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
}

impl Kind {
    #[inline]
    pub(super) fn decode(code: u16) -> Option<Self> {
        const IMPLICIT: u8 = 0x60;
        const SPECIAL_BITS: u8 = 0x7c;
        let code = code as u8;
        let direction = Flags::from_bits_truncate(u32::from(code & 3));
        if code & SPECIAL_BITS == IMPLICIT {
            return Some(Self::Data(direction | Flags::IMPLICIT));
        }
        Some(match code {
            0..=3 | 0x80..=0x83 => Self::Data(direction),
            4 | 29 | 30 => Self::Pointer,
            5 => Self::Descriptor,
            6 => Self::Data(Flags::PRESENT),
            7 => Self::Data(Flags::FINALIZE),
            8 => Self::DevicePointer,
            11 => Self::Data(Flags::IF_PRESENT),
            12 | 13 => Self::Value,
            14 | 16 => Self::UseDevice {
                if_present: code == 16,
            },
            15 => Self::ZeroLength(Flags::empty()),
            17..=19 => Self::Data(direction | Flags::ALWAYS),
            23 => Self::Data(Flags::empty()),
            28 => Self::Struct,
            31 => Self::ZeroLength(Flags::FINALIZE),
            0x50 | 0x52 => Self::Attach,
            0x51 | 0xd1 => Self::Detach {
                finalize: code == 0xd1,
            },
            // OpenMP's `present`, from GCC 14 on, without and with `always`.
            0x84 => Self::Data(Flags::PRESENT),
            0x91..=0x93 => Self::Data(direction | Flags::ALWAYS | Flags::PRESENT),
            _ => return None,
        })
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Item {
    pub kind: Kind,
    pub address: usize,
    pub size: usize,
    /// The item's place in the decoded list, if it has one.
    pub clause: Option<usize>,
}

impl Item {
    #[inline]
    pub fn range(&self) -> Option<Range> {
        Range::between(self.address, self.address.wrapping_add(self.size))
    }

    /// For an item that names a pointer: an address in its target, given the pointer's value.
    #[inline]
    pub fn anchor(&self, value: usize) -> usize {
        value.wrapping_add(self.size)
    }

    #[inline]
    pub(super) fn is_link(&self) -> bool {
        matches!(self.kind, Kind::Attach | Kind::Detach { .. })
    }
}
