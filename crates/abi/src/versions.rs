//! Which release of a compiler passes what. Whatever has no row here is refused by name.
//!
//! A row's release is the first supported one that has it. The recorded lists in `tests/` check
//! that no compiler passes a row of a later release.

use std::ops::RangeInclusive;

use crate::gcc::Kind;
use crate::intel;
use crate::llvm::{KernelArguments, Type};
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

pub(crate) const GCC_PRESENT: u8 = 0x06;
/// A pointer to an empty section, and its attach.
pub(crate) const GCC_TO_EMPTY_SECTION: [u8; 2] = [0x1e, 0x52];
pub const GCC_FIRSTPRIVATE: u8 = 0x0c;
/// The kind whose address is itself the kernel's argument.
pub const GCC_BY_VALUE: u8 = 0x0d;

/// The values here and below are those of GCC's `include/gomp-constants.h`.
pub const GCC_KINDS: &[GccKinds] = &[
    // `alloc`, `to`, `from` and `tofrom`.
    gcc(12, 0x00..=0x03, data(NONE)),
    gcc(12, 0x04..=0x04, Kind::Pointer { is_mapped: false }),
    gcc(12, 0x05..=0x05, Kind::Descriptor),
    // `present`, which OpenMP has from GCC 14 on.
    gcc(
        12,
        GCC_PRESENT..=GCC_PRESENT,
        Kind::Data(NONE, Absent::Fail),
    ),
    // `delete`.
    gcc(12, 0x07..=0x07, data(Flags::FINALIZE)),
    gcc(12, 0x08..=0x08, Kind::DevicePointer),
    // `no_create`.
    gcc(12, 0x0b..=0x0b, Kind::Data(NONE, Absent::Skip)),
    // `firstprivate`, by address and by value.
    gcc(12, GCC_FIRSTPRIVATE..=GCC_BY_VALUE, Kind::Value),
    gcc(12, 0x0e..=0x0e, Kind::UseDevice { if_present: false }),
    gcc(12, 0x0f..=0x0f, Kind::ZeroLength(NONE)),
    gcc(12, 0x10..=0x10, Kind::UseDevice { if_present: true }),
    gcc(12, 0x11..=0x13, data(Flags::ALWAYS)),
    // `release`.
    gcc(12, 0x17..=0x17, data(NONE)),
    gcc(12, 0x1c..=0x1c, Kind::Struct),
    gcc(12, 0x1d..=0x1d, Kind::Pointer { is_mapped: true }),
    // A pointer to an empty section.
    gcc(12, 0x1e..=0x1e, Kind::Pointer { is_mapped: false }),
    gcc(12, 0x1f..=0x1f, Kind::ZeroLength(Flags::FINALIZE)),
    gcc(12, 0x50..=0x50, Kind::Attach),
    gcc(12, 0x51..=0x51, Kind::Detach { finalize: false }),
    // The pointer to an empty section.
    gcc(12, 0x52..=0x52, Kind::Attach),
    // Members of an element whose index is a variable.
    gcc(14, 0x5c..=0x5c, Kind::Struct),
    gcc(12, 0x60..=0x63, data(Flags::IMPLICIT)),
    gcc(12, GCC_FORCED, data(NONE)),
    // `always, present`, and an update's `present`.
    gcc(14, 0x95..=0x97, Kind::Data(Flags::ALWAYS, Absent::Fail)),
    gcc(12, 0xd1..=0xd1, Kind::Detach { finalize: true }),
    // Implicit and forced.
    gcc(12, 0xe0..=0xe3, data(Flags::IMPLICIT)),
];

pub struct GccConstant<T> {
    pub value: T,
    pub since: u32,
}

const fn since<T>(since: u32, value: T) -> GccConstant<T> {
    GccConstant { value, since }
}

/// The size of an item that stands for the elements of an iterator.
pub const GCC_ITERATOR_SIZE: GccConstant<usize> = since(16, usize::MAX);

pub const GCC_ACC_IF_FALSE: GccConstant<u32> = since(12, 1);
pub const GCC_ACC_SELF: GccConstant<u32> = since(14, 2);
pub const GCC_OMP_NOWAIT: GccConstant<u32> = since(12, 1);
pub const GCC_OMP_EXIT_DATA: GccConstant<u32> = since(12, 2);

pub const GCC_INITIAL_DEVICE: GccConstant<i32> = since(13, -1);
pub const GCC_INVALID_DEVICE: GccConstant<i32> = since(13, -4);
pub const GCC_DEFAULT_DEVICE: GccConstant<i32> = since(16, -5);

/// In an image's `requires` mask: `unified_address`, and the mark of a file with a `target`.
pub const GCC_HARMLESS_REQUIREMENTS: GccConstant<u32> = since(13, 0x10 | 0x200);
/// With these libgomp maps nothing, or finds the host's data by the device's addresses.
pub const GCC_OWN_TABLE_REQUIREMENTS: &[(GccConstant<u32>, &str)] = &[
    (since(13, 0x20), "unified_shared_memory"),
    (since(13, 0x80), "reverse_offload"),
    (since(15, 0x400), "self_maps"),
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

const fn arguments(since: u32, number: u32) -> KernelArgumentsVersion {
    KernelArgumentsVersion {
        number,
        bytes: size_of::<KernelArguments>(),
        since,
    }
}

/// They differ in where the kernel gets its launch environment, which libomptarget fills in:
/// nowhere in 2, in front of the list in 3, and from 4 on in a last item that has no value.
pub const KERNEL_ARGUMENTS: &[KernelArgumentsVersion] = &[
    arguments(19, 2),
    arguments(19, 3),
    arguments(23, 4),
    arguments(23, 5),
];

/// LLVM's own version 1 is shorter, and older than any release that is supported.
pub const IFX_KERNEL_ARGUMENTS: &[KernelArgumentsVersion] = &[arguments(2026, 1)];

pub const IFX_TYPES: Type = Type::all()
    .difference(Type::STRIDED)
    .union(intel::LOOP_NEST)
    .union(intel::ZEROED)
    .union(intel::HOST_MEMORY)
    .union(intel::FOR_EACH_TEAM);

/// The flags of a directive's launch: `nowait`, from LLVM 22 the fallback of `dyn_groupprivate`,
/// and from LLVM 23 the exact grid of `ompx_bare`.
pub const LAUNCH_FLAGS: u64 = KernelArguments::NOWAIT | 0xc | 0x40;

/// The versions in flang's descriptors: flang 19's, then that of later releases.
pub const FLANG_DESCRIPTORS: [i32; 2] = [20180515, 20240719];
/// The version in the descriptor that gfortran passes to a `bind(c)` routine.
pub const GFORTRAN_C_DESCRIPTOR: i32 = 1;
/// The version in the descriptor that gfortran keeps for an allocatable or a pointer.
pub const GFORTRAN_OWN_DESCRIPTOR: i32 = 0;
