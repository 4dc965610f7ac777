use copresent_abi::gcc::image_variables;
use copresent_abi::llvm::Image;

use super::input::{BLOCKS, Input, WORD};
use super::{Outcomes, outcomes};

/// An entry of LLVM 19, or of a later one.
fn entry(input: &mut Input, is_newer: bool) -> Vec<usize> {
    let (address, size) = (input.address(), input.size());
    let flags = input.one_of(&[0, 0, 1, 8, 0x10]);
    let mut words = match is_newer {
        true => vec![0, 0x1_0001 | flags << 32, address, 1, size, 8, 0],
        false => vec![address, 1, size, flags | 8 << 32],
    };
    if input.is_rare() {
        let position = input.below(words.len());
        words[position] = input.wild();
    }
    words
}

pub fn check(bytes: &[u8]) -> Outcomes {
    let input = &mut Input::new(bytes);
    let (mut process, is_newer) = (input.process(), input.below(2) == 1);
    let entries = input.some(8, |input| entry(input, is_newer)).concat();
    let (table, mut start) = (BLOCKS[0], BLOCKS[0] + 4 * WORD);
    process.write(start, &entries);
    let mut end = start + entries.len() * WORD;
    if input.is_rare() {
        (start, end) = (input.address(), input.address());
    }
    process.write(table, &[0, 0, start, end]);

    let (gcc, llvm) = (
        image_variables(table, &process),
        Image::read(table, &process),
    );
    let bytes = end.saturating_sub(start);
    process.assert_read_only(&[(table, 4 * WORD), (start, bytes)]);
    assert!(process.calls() <= 4);
    let is_refused = llvm.is_err();
    let (gcc, llvm) = (gcc.unwrap_or_default(), llvm.unwrap_or_default());
    assert!(gcc.len() <= bytes / (2 * WORD) && llvm.variables.len() <= bytes / (4 * WORD));
    let mut ranges = (gcc.iter().map(|it| it.host)).chain(llvm.variables.iter().map(|it| it.host));
    assert!(ranges.all(|range| isize::try_from(range.len()).is_ok()));
    outcomes([
        ("GCC's", !gcc.is_empty()),
        ("LLVM's", !llvm.variables.is_empty()),
        ("shared memory", llvm.shares_memory),
        ("refused", is_refused),
    ])
}
