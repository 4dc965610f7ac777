//! Decoding takes work in proportion to the list's length. valgrind counts the instructions, so
//! that a scan which asks nothing of the `Host` is noticed too.

use std::path::Path;
use std::process::Command;

use copresent_abi::{ConstructKind, gcc, llvm};

use crate::record::Record;

const REPEATS: [usize; 2] = [128, 1024];
/// Room for sorting. Quadratic work is up to 8 times as much for each item of the longer list.
const MAX_GROWTH: f64 = 1.4;

/// Each list is a first part and a part that is repeated, with `@` for an offset that falls and
/// `#` for the count.
const LISTS: [(&str, &str); 12] = [
    ("openmp kernel", "item 0x01 a@ 8"),
    (
        "openmp kernel",
        "item 0x01 n@ 8\nitem 0x01 a@ 64\nitem 0x50 s@ 0",
    ),
    (
        "openacc exit",
        "item 0x17 s@ 8\nitem 0x02 a@ 64\nitem 0x51 s@ 0",
    ),
    (
        "openacc exit",
        "item 0x17 s 8\nitem 0x02 a@ 64\nitem 0x51 s 0",
    ),
    ("openacc enter\nitem 0x1c s #", "item 0x00 s@ 8"),
    ("openacc enter\nitem 0x05 s 64", "item 0x04 s@ 0"),
    ("llvm kernel", "item 0x21 n@ n@ 8\nitem 0x4000 s@ a@ 8"),
    (
        "llvm enter",
        "item 0x0 v@ v@ 48\nitem 0x1 v@ a@ 8\nitem 0x4000 v@ a@ 48",
    ),
    ("llvm enter", "item 0x1 s@ s@ 8\npart 0x1 s@ s@ 8"),
    // One mapper, over an array of structs.
    (
        "llvm kernel\nitem 0x23 s s 64",
        "part 0x20 s@ s@ 8\npart 0x1000000000013 s@ a@ 8\npart 0x21 n@ n@ 8",
    ),
    // A struct of many pointers, and a derived type of many allocatables.
    (
        "llvm enter\nitem 0x0 s s 64",
        "item 0x1000000000001 s s@ 48\nitem 0x1000000000011 s@ a@ 8",
    ),
    (
        "llvm enter\nitem 0x0 v v 64",
        "item 0x1000000000001 v v@ 48\nitem 0x1000000000011 v@ a@ 8",
    ),
];

fn record(first: &str, repeated: &str, repeats: usize) -> Record {
    let mut text = first.replace('#', &repeats.to_string());
    for i in (0..repeats).rev() {
        text += &format!("\n{}", repeated.replace('@', &format!("+{}", 64 * i)));
    }
    let mut record = Record::parse(&text);
    let [pointers, descriptors] = ["s", "v"].map(|object| record.value(object));
    record.process.allocate(pointers, 64 * repeats);
    record.process.allocate(descriptors, 64 * repeats);
    let header = [0, 4, copresent_abi::versions::FLANG_DESCRIPTORS[0] as usize];
    (0..repeats).for_each(|i| record.process.write(descriptors + 64 * i, &header));
    record
}

/// Returns how many clauses and links there are.
#[inline(never)]
fn counted_decode(record: &Record, given: gcc::Columns, construct: ConstructKind) -> usize {
    let list = if record.title[0] == "llvm" {
        llvm::decode(&record.llvm, construct, &record.process)
            .unwrap()
            .list
    } else {
        let mut decoded = gcc::Decoded::default();
        gcc::decode(
            given,
            record.model(),
            construct,
            &record.process,
            &mut decoded,
        )
        .unwrap();
        decoded.list
    };
    list.clauses.len() + list.links.len()
}

#[test]
fn long_lists_decode_with_few_calls_of_the_host() {
    for (first, repeated) in LISTS {
        for repeats in REPEATS {
            let record = record(first, repeated, repeats);
            let decoded = record.with_columns(|it| counted_decode(&record, it, record.construct()));
            assert!(decoded >= repeats, "{repeated}");
            assert!(record.process.calls() <= 3 * repeats + 1, "{repeated}");
        }
    }
}

/// The instructions of each call of `counted_decode` in the test above.
fn instructions() -> Vec<f64> {
    let folder = tempfile::tempdir().unwrap();
    let name = format!("{}::counted_decode", module_path!());
    let output = Command::new("valgrind")
        .args(["--tool=callgrind", "--callgrind-out-file=counts"])
        .args([
            format!("--toggle-collect={name}"),
            format!("--dump-after={name}"),
        ])
        .arg(std::env::current_exe().unwrap())
        .arg("long_lists_decode_with_few_calls_of_the_host")
        .current_dir(&folder)
        .output()
        .expect("valgrind is installed");
    assert!(output.status.success(), "{output:?}");
    let total = |file: &Path| {
        let text = std::fs::read_to_string(file).unwrap();
        let total = text.lines().find_map(|line| line.strip_prefix("totals: "));
        total.unwrap().parse().unwrap()
    };
    (1..=LISTS.len() * REPEATS.len())
        .map(|call| total(&folder.path().join(format!("counts.{call}"))))
        .collect()
}

#[test]
fn instructions_grow_with_the_length() {
    let mut steep = Vec::<&(&str, &str)>::new();
    for (list, counts) in LISTS.iter().zip(instructions().chunks(REPEATS.len())) {
        let [short, long] = [0, 1].map(|i| counts[i] / REPEATS[i] as f64);
        println!("{short:.0} then {long:.0} instructions a repeat: {list:?}");
        assert!(short > 10.0, "nothing was counted");
        steep.extend((long > MAX_GROWTH * short).then_some(list));
    }
    assert!(steep.is_empty(), "{steep:#?}");
}
