//! Which release of a compiler passes what. Whatever has no row here is refused by name.
//!
//! A row's release is the first supported one that has it. The recorded lists in `tests/` check
//! that no compiler passes a row of a later release.

use std::ops::RangeInclusive;

use crate::gcc::Kind;
use crate::llvm::Type;
use crate::{Absent, Flags};

/// The major releases whose lists the rows below cover.
pub const GCC_RELEASES: RangeInclusive<u32> = 12..=16;
pub const LLVM_RELEASES: RangeInclusive<u32> = 19..=23;
/// Intel numbers its releases by the year.
pub const INTEL_RELEASES: RangeInclusive<u32> = 2026..=2026;

pub struct GccKinds {
    /// The low byte of an item's kind; the high byte is its alignment.
    pub codes: RangeInclusive<u8>,
    /// For data with several codes, the low two bits of the code add the direction.
    pub kind: Kind,
    pub since: u32,
}

const fn gcc(since: u32, codes: RangeInclusive<u8>, kind: Kind) -> GccKinds {
    GccKinds { codes, kind, since }
}

const fn data(flags: Flags) -> Kind {
    Kind::Data(flags, Absent::Create)
}

const NONE: Flags = Flags::empty();

/// `alloc`, `to`, `from` and `tofrom` with the `force` bit, whose meaning depends on the directive.
pub(crate) const GCC_FORCED: RangeInclusive<u8> = 0x80..=0x83;

pub const GCC_KINDS: &[GccKinds] = &[
    // `alloc`, `to`, `from` and `tofrom`.
    gcc(12, 0x00..=0x03, data(NONE)),
    gcc(12, 0x04..=0x04, Kind::Pointer),
    gcc(12, 0x05..=0x05, Kind::Descriptor),
    gcc(12, 0x06..=0x06, Kind::Data(NONE, Absent::Fail)),
    // `delete`.
    gcc(12, 0x07..=0x07, data(Flags::FINALIZE)),
    gcc(12, 0x08..=0x08, Kind::DevicePointer),
    // `no_create`.
    gcc(12, 0x0b..=0x0b, Kind::Data(NONE, Absent::Skip)),
    // `firstprivate`, by address and by value.
    gcc(12, 0x0c..=0x0d, Kind::Value),
    gcc(12, 0x0e..=0x0e, Kind::UseDevice { if_present: false }),
    gcc(12, 0x0f..=0x0f, Kind::ZeroLength(NONE)),
    gcc(12, 0x10..=0x10, Kind::UseDevice { if_present: true }),
    gcc(12, 0x11..=0x13, data(Flags::ALWAYS)),
    // `release`.
    gcc(12, 0x17..=0x17, data(NONE)),
    gcc(12, 0x1c..=0x1c, Kind::Struct),
    // A pointer that is always rewritten, and one to an empty section.
    gcc(12, 0x1d..=0x1e, Kind::Pointer),
    gcc(12, 0x1f..=0x1f, Kind::ZeroLength(Flags::FINALIZE)),
    gcc(12, 0x50..=0x50, Kind::Attach),
    gcc(12, 0x51..=0x51, Kind::Detach { finalize: false }),
    // The pointer to an empty section.
    gcc(12, 0x52..=0x52, Kind::Attach),
    gcc(12, 0x60..=0x63, data(Flags::IMPLICIT)),
    gcc(12, GCC_FORCED, data(NONE)),
    gcc(12, 0xd1..=0xd1, Kind::Detach { finalize: true }),
    // Implicit and forced.
    gcc(12, 0xe0..=0xe3, data(Flags::IMPLICIT)),
];

pub struct LlvmTypes {
    pub bits: Type,
    pub since: u32,
}

const LLVM_22_TYPES: Type = Type::ATTACH.union(Type::NULL_IF_ABSENT);

/// Every bit of [`Type`].
pub const LLVM_TYPES: &[LlvmTypes] = &[
    LlvmTypes {
        bits: Type::all().difference(LLVM_22_TYPES),
        since: 19,
    },
    LlvmTypes {
        bits: LLVM_22_TYPES,
        since: 22,
    },
];

pub struct KernelArgumentsVersion {
    pub number: u32,
    /// How much of [`crate::llvm::KernelArguments`] the program's struct has.
    pub bytes: usize,
    pub since: u32,
}

pub const KERNEL_ARGUMENTS: &[KernelArgumentsVersion] = &[
    KernelArgumentsVersion {
        number: 2,
        bytes: 104,
        since: 19,
    },
    KernelArgumentsVersion {
        number: 3,
        bytes: 104,
        since: 19,
    },
];

/// The versions in flang's descriptors: flang 19's, then flang 22's.
pub const FLANG_DESCRIPTORS: [i32; 2] = [20180515, 20240719];
/// The version in the descriptor that gfortran passes to a `bind(c)` routine.
pub const GFORTRAN_C_DESCRIPTOR: i32 = 1;
/// The version in the descriptor that gfortran keeps for an allocatable or a pointer.
pub const GFORTRAN_OWN_DESCRIPTOR: i32 = 0;
