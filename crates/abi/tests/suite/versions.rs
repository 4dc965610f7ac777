//! The tables of `versions.rs`, against each other and against the recordings.

use copresent_abi::DecodeError;
use copresent_abi::llvm::{Dialect, KernelArguments, Type};
use copresent_abi::versions::{GCC_ITERATOR_SIZE, GCC_KINDS, LLVM_TYPES};

use crate::printed::decoded;
use crate::properties::process::Process;
use crate::record::Record;
use crate::recorded::recordings;

#[test]
fn a_gcc_kind_has_one_row_or_is_refused_by_its_code() {
    for code in 0..=u8::MAX {
        let rows = GCC_KINDS.iter().filter(|row| row.codes.contains(&code));
        // The high byte is an alignment.
        let lines = decoded(&format!("openmp enter\nitem 0x03{code:02x} a 0"));
        match rows.count() {
            0 => assert_eq!(lines, [format!("refused: unknown map kind {code:#04x}")]),
            1 => assert!(!lines.concat().contains("refused"), "{lines:?}"),
            _ => panic!("{code:#x} has several rows"),
        }
    }
}

#[test]
fn an_llvm_bit_has_one_row_or_is_refused_by_its_code() {
    for bit in (0..64).map(|shift| 1_u64 << shift) {
        let rows = LLVM_TYPES.iter().filter(|row| row.bits.bits() & bit != 0);
        let rows = rows.count();
        assert_eq!(
            rows,
            usize::from(Type::from_bits(bit).is_some()),
            "{bit:#x}"
        );
        for list in ["item", "item 0x1 a a 8\npart"] {
            let lines = decoded(&format!("llvm update\n{list} {bit:#x} a a 0"));
            let refusal = format!("refused: unknown map kind {bit:#04x}");
            assert_eq!(lines == [refusal], rows == 0, "{bit:#x}: {lines:?}");
        }
    }
}

#[test]
fn no_compiler_passes_what_a_later_release_brought() {
    for recording in recordings() {
        let is_due = |since: u32| since <= recording.release;
        for text in recording.records() {
            let record = Record::parse(text);
            for (code, _, size) in record.gcc {
                assert!(size != GCC_ITERATOR_SIZE.value || is_due(GCC_ITERATOR_SIZE.since));
                let row = GCC_KINDS.iter().find(|it| it.codes.contains(&(code as u8)));
                assert!(row.is_some_and(|row| is_due(row.since)), "{text}");
            }
            let due = LLVM_TYPES.iter().filter(|row| is_due(row.since));
            let due: Type = match record.llvm.dialect {
                Dialect::Llvm => due.map(|row| row.bits).collect(),
                Dialect::Intel => Dialect::Intel.types(),
            };
            let parts = record.llvm.expansions.iter().flat_map(|(_, parts)| parts);
            let mut items = record.llvm.items.iter().chain(parts);
            assert!(items.all(|item| due.contains(item.kind)), "{text}");
            if let [_, _, version] = &record.title[..] {
                let row = (record.llvm.dialect.kernel_arguments().iter())
                    .find(|it| it.number.to_string() == *version);
                assert!(row.is_some_and(|row| is_due(row.since)), "{text}");
            }
        }
    }
}

const ADDRESS: usize = 0x1000;

/// Arguments of three items, whose later words each hold their own position.
fn kernel_arguments(version: u32, bytes: usize) -> Process {
    let mut process = Process::default();
    process.allocate(ADDRESS, bytes);
    process.write(ADDRESS, &Vec::from_iter(0..32));
    process.write(ADDRESS, &[version as usize | 3 << 32]);
    process
}

#[test]
fn kernel_arguments_are_read_to_the_size_of_their_version() {
    let rows = |dialect: Dialect| {
        dialect
            .kernel_arguments()
            .iter()
            .map(move |row| (dialect, row))
    };
    for (dialect, row) in rows(Dialect::Llvm).chain(rows(Dialect::Intel)) {
        let process = kernel_arguments(row.number, row.bytes);
        let read = KernelArguments::read(ADDRESS, dialect, &process).unwrap();
        assert_eq!((read.version, read.count), (row.number, 3));
        let arrays = (read.arrays.bases as usize, read.arrays.mappers as usize);
        assert_eq!((arrays, read.trip_count, read.flags), ((1, 6), 7, 8));
        assert_eq!((read.teams, read.threads), ([9, 0, 10], [0, 11, 0]));
        assert_eq!(read.dynamic_memory, 12);
    }
}

#[test]
fn kernel_arguments_of_another_version_are_refused_unread() {
    let llvm = [0, 1, 6, u32::MAX].map(|version| (Dialect::Llvm, "LLVM", version));
    let intel = [0, 2, 5].map(|version| (Dialect::Intel, "ifx", version));
    for (dialect, compiler, version) in llvm.into_iter().chain(intel) {
        let process = kernel_arguments(version, 256);
        let refusal = KernelArguments::read(ADDRESS, dialect, &process).unwrap_err();
        assert_eq!(
            refusal,
            DecodeError::UnknownKernelArguments { compiler, version }
        );
        process.assert_read_only(&[(ADDRESS, 4)]);
    }
}

#[test]
fn an_unknown_launch_flag_is_refused_unless_the_launch_has_no_list() {
    let read = |flags: usize| {
        let mut process = kernel_arguments(5, 104);
        process.write(ADDRESS + 64, &[flags]);
        KernelArguments::read(ADDRESS, Dialect::Llvm, &process).map(|read| read.has_list())
    };
    let (compiler, flags) = ("LLVM", 0x20);
    assert_eq!(
        read(0x21),
        Err(DecodeError::UnknownLaunchFlags { compiler, flags })
    );
    assert_eq!((read(0x4d), read(0x22)), (Ok(true), Ok(false)));
}

#[test]
fn a_bit_of_one_vendor_is_refused_from_the_other() {
    for (vendor, bit) in [("llvm", 0x800), ("llvm", 0x200_0000), ("ifx", 1_u64 << 44)] {
        let lines = decoded(&format!("{vendor} update\nitem {bit:#x} a a 0"));
        assert_eq!(lines, [format!("refused: unknown map kind {bit:#04x}")]);
    }
}
