//! What the recordings of images do not show.

use copresent_abi::DecodeError;
use copresent_abi::gcc::image_variables;
use copresent_abi::llvm::Image;

use crate::properties::process::Process;

const TABLE: usize = 0x1000;
const NAME: usize = 0x7000;

fn image(entries: &[usize]) -> Process {
    let (mut process, start) = (Process::default(), TABLE + 32);
    process.allocate(TABLE, 32 + size_of_val(entries));
    process.write(TABLE, &[0, 0, start, start + size_of_val(entries)]);
    process.write(start, entries);
    process
}

/// Each variable's address and size.
fn llvm_variables(entries: &[usize]) -> Result<Vec<(usize, usize)>, DecodeError> {
    let variables = Image::read(TABLE, &image(entries))?.variables;
    Ok(Vec::from_iter(
        variables.iter().map(|it| (it.host.start(), it.host.len())),
    ))
}

fn newer(version: usize, kind: usize, flags: usize, address: usize) -> [usize; 7] {
    [
        0,
        version | kind << 16 | flags << 32,
        address,
        NAME,
        16,
        0,
        0,
    ]
}

#[test]
fn gcc_marks_a_link_variable_in_its_size() {
    let process = image(&[0x8000, 16, 0x9000, 8 | 1 << 63, 0xa000, 0]);
    let variables = image_variables(TABLE, &process).unwrap();
    let found = variables
        .iter()
        .map(|it| (it.host.start(), it.host.len(), it.is_link));
    assert_eq!(
        Vec::from_iter(found),
        [(0x8000, 16, false), (0x9000, 8, true)]
    );
}

#[test]
fn an_image_may_have_no_entries() {
    assert_eq!(image_variables(TABLE, &image(&[])), Ok(vec![]));
    assert_eq!(Image::read(TABLE, &image(&[])), Ok(Image::default()));
}

#[test]
fn llvm_19_may_start_with_its_requirements() {
    let entries = |required: usize| [0, NAME, 0, 0x10 | required << 32, 0x8000, NAME, 16, 0];
    assert_eq!(llvm_variables(&entries(8)), Ok(vec![(0x8000, 16)]));
    let shares_memory = |it| {
        Image::read(TABLE, &image(&entries(it)))
            .unwrap()
            .shares_memory
    };
    assert!(shares_memory(8) && !shares_memory(4));
}

#[test]
fn an_indirect_function_and_another_languages_variable_are_left_out() {
    const CUDA: usize = 2;
    let entries = [
        newer(1, CUDA, 0x40, 0x8000),
        newer(1, 1, 8, 0x9000),
        newer(1, 1, 0, 0xa000),
    ];
    assert_eq!(
        llvm_variables(entries.as_flattened()),
        Ok(vec![(0xa000, 16)])
    );
}

#[test]
fn entries_that_are_not_understood_are_refused() {
    let refusal = |entries: &[usize]| llvm_variables(entries).unwrap_err().to_string();
    assert_eq!(
        refusal(&newer(2, 1, 0, 0x8000)),
        "unknown version 0x2 in a device image's entry"
    );
    assert_eq!(
        refusal(&newer(1, 1, 0x40, 0x8000)),
        "unknown flags 0x40 in a device image's entry"
    );
    let longer = [&newer(1, 1, 0, 0x8000)[..], &[0]].concat();
    assert_eq!(
        refusal(&longer),
        "unknown size 0x8 in a device image's entry"
    );
}
