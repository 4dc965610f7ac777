use copresent_abi::Memory;
use copresent_abi::fortran::{Array, is_empty_array, is_flang_descriptor};
use copresent_abi::versions::{FLANG_DESCRIPTORS, GFORTRAN_C_DESCRIPTOR, GFORTRAN_OWN_DESCRIPTOR};
use copresent_table::Range;

use super::Outcomes;
use super::input::{Input, WORD};

const VERSIONS: [i32; 4] = [
    GFORTRAN_C_DESCRIPTOR,
    FLANG_DESCRIPTORS[0],
    FLANG_DESCRIPTORS[1],
    GFORTRAN_OWN_DESCRIPTOR,
];

fn signed(input: &mut Input) -> usize {
    match input.below(8) {
        7 => input.size().wrapping_neg(),
        _ => input.size(),
    }
}

pub fn check(bytes: &[u8]) -> Outcomes {
    let input = &mut Input::new(bytes);
    let (mut process, address) = (input.process(), input.address());
    let (version, rank) = input.version_and_rank(&VERSIONS);
    let mut words = vec![input.address(), input.size(), version];
    if input.below(8) == 7 {
        // gfortran's own layout.
        words.insert(1, signed(input));
        words.push(input.size());
    }
    words.extend((0..3 * rank.min(16)).map(|_| signed(input)));
    process.write(address, &words);

    if input.below(4) == 3 {
        let Ok(data) = Range::new(address, input.below(16) * WORD) else {
            return vec![];
        };
        let is_empty = is_empty_array(data, &process);
        let is_flangs = is_flang_descriptor(data, &process);
        process.assert_read_only(&[(data.start(), data.len())]);
        assert!(process.calls() <= 5);
        return super::outcomes([("seen empty", is_empty), ("flang's", is_flangs)]);
    }

    let result = Array::read(address, &process);
    assert!(process.calls() <= 2);
    let word = |i: usize| process.pointer(address.wrapping_add(i * WORD)).unwrap_or(0);
    let rank = word(2) >> 32 & 0xff;
    process.assert_read_only(&[
        (address, 3 * WORD * (1 + rank)),
        (address.wrapping_add(2 * WORD), WORD),
    ]);
    let dimensions: Vec<_> = (1..=rank)
        .map(|d| [1, 2].map(|field| word(3 * d + field) as isize as i128))
        .collect();
    let (base, element) = (word(0) as i128, word(1) as i128);
    match result {
        // The same again, in arithmetic that cannot overflow.
        Ok(Some(array)) => {
            let reaches = || dimensions.iter().map(|[count, step]| (count - 1) * step);
            let start = base + reaches().filter(|reach| *reach < 0).sum::<i128>();
            let end = base + reaches().filter(|reach| *reach > 0).sum::<i128>() + element;
            let bytes = (dimensions.iter()).fold(element, |bytes, [count, _]| bytes * count);
            let range = array.shape.source_range(array.start).unwrap();
            assert_eq!((range.start() as i128, range.end() as i128), (start, end));
            assert_eq!(array.shape.bytes() as i128, bytes);
            let Ok(contiguous) = array.contiguous() else {
                return vec!["strided"];
            };
            assert_eq!((contiguous, start, end - start), (range, base, bytes));
            vec!["contiguous"]
        }
        Ok(None) => {
            assert!(element == 0 || dimensions.iter().any(|[count, _]| *count <= 0));
            vec!["empty"]
        }
        Err(_) => vec!["refused"],
    }
}
