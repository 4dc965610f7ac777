//! What the recordings of descriptors do not show.

use copresent_abi::fortran::{Array, ArrayError, is_empty_array, is_flang_descriptor};
use copresent_abi::versions::FLANG_DESCRIPTORS;
use copresent_table::{Invalid, Range};

use crate::properties::process::Process;
use crate::record::Record;
use crate::recorded::recordings;

const AT: usize = 0x1000;
const DATA: usize = 0x8000;

/// A C descriptor of four-byte elements, with an extent and a stride for each dimension.
fn descriptor(base: usize, version: i32, dimensions: &[[isize; 2]]) -> Process {
    let mut words = vec![base, 4, version as usize | dimensions.len() << 32];
    for &[extent, stride] in dimensions {
        words.extend([1, extent as usize, stride as usize]);
    }
    let mut process = Process::default();
    process.allocate(AT, size_of_val(&words[..]));
    process.write(AT, &words);
    process
}

fn contiguous(base: usize, dimensions: &[[isize; 2]]) -> Result<Option<Range>, ArrayError> {
    let array = Array::read(AT, &descriptor(base, 1, dimensions))?;
    array.map(|array| array.contiguous()).transpose()
}

#[test]
fn a_descriptor_that_is_not_understood_is_refused() {
    let read = |at, version| Array::read(at, &descriptor(DATA, version, &[]));
    assert_eq!(read(0, 1), Err(ArrayError::NoDescriptor));
    for version in [0, 2, 20250101] {
        assert_eq!(read(AT, version), Err(ArrayError::UnknownVersion(version)));
    }
    assert_eq!(contiguous(DATA, &[[1, 4]; 16]), Err(ArrayError::Rank(16)));
    assert_eq!(
        contiguous(DATA, &[[1, 4]; 15]),
        Ok(Range::between(DATA, DATA + 4))
    );
}

#[test]
fn a_section_says_why_it_is_not_contiguous() {
    let strided = ArrayError::Strided {
        piece_bytes: 8,
        stride_bytes: 16,
    };
    assert_eq!(contiguous(DATA, &[[2, 4], [3, 16]]), Err(strided));
    assert_eq!(
        contiguous(DATA, &[[2, 4], [3, -8]]),
        Err(ArrayError::Reversed)
    );
    assert_eq!(
        contiguous(DATA, &[[1, -4]]),
        Ok(Range::between(DATA, DATA + 4))
    );
}

#[test]
fn only_an_empty_array_may_have_no_address() {
    assert_eq!(contiguous(0, &[[2, 4]]), Err(ArrayError::Unallocated));
    assert_eq!(contiguous(0, &[[0, 4]]), Ok(None));
}

#[test]
fn an_empty_dimension_outweighs_an_assumed_size() {
    assert_eq!(
        contiguous(DATA, &[[2, 4], [-1, 8]]),
        Err(ArrayError::AssumedSize)
    );
    assert_eq!(contiguous(DATA, &[[0, 4], [-1, 8]]), Ok(None));
    assert_eq!(contiguous(DATA, &[[-1, 4], [-1, 8]]), Ok(None));
    assert_eq!(contiguous(DATA, &[[2, 4], [-2, 8]]), Ok(None));
}

#[test]
fn an_array_outside_the_address_space_is_refused() {
    for dimension in [[isize::MAX, 4], [3, isize::MIN], [2, -0x9000]] {
        assert_eq!(
            contiguous(DATA, &[dimension]),
            Err(Invalid::SectionOverflow.into())
        );
    }
}

#[test]
fn flangs_descriptor_is_known_by_its_version_and_size() {
    let is_flangs = |version, bytes| {
        let data = Range::new(AT, bytes).unwrap();
        is_flang_descriptor(data, &descriptor(DATA, version, &[[2, 4]]))
    };
    assert!(FLANG_DESCRIPTORS.iter().all(|&it| is_flangs(it, 48)));
    assert!(!is_flangs(FLANG_DESCRIPTORS[0], 47) && !is_flangs(1, 48));
}

#[test]
fn each_compilers_own_descriptor_shows_an_empty_array() {
    let mut empty_ones = 0;
    for text in recordings().iter().flat_map(|it| it.records()) {
        for (name, expected) in [("empty", true), ("v", false)] {
            if text.contains(&format!("word {name} heap")) {
                let mut record = Record::parse(text);
                let start = record.value(name);
                let is_empty = |it| is_empty_array(Range::new(start, it).unwrap(), &record.process);
                assert_eq!(is_empty(64), expected, "{text}");
                assert!(!is_empty(40), "the bounds lie beyond the data: {text}");
                empty_ones += usize::from(expected);
            }
        }
    }
    assert!(empty_ones >= 4);
}
