//! The fuzz targets' checks, on the same random inputs in every run.

use std::collections::BTreeSet;

use crate::properties::{Outcomes, fortran, gcc, image, llvm};

const SEEDS: u64 = 10_000;

fn assert_reaches(check: fn(&[u8]) -> Outcomes, expected: &[&str]) {
    let mut reached = BTreeSet::new();
    for seed in 0..SEEDS {
        let mut bytes = [0; 512];
        fastrand::Rng::with_seed(seed).fill(&mut bytes);
        let outcomes = std::panic::catch_unwind(|| check(&bytes));
        reached.extend(outcomes.unwrap_or_else(|_| panic!("seed {seed} fails")));
    }
    assert_eq!(reached, expected.iter().copied().collect());
}

#[test]
fn any_list_of_gcc() {
    let expected = [
        "span",
        "carrier",
        "descriptor",
        "device address",
        "unknown",
        "refused",
    ];
    assert_reaches(gcc::check, &expected);
}

#[test]
fn any_list_of_llvm() {
    let expected = [
        "span",
        "carrier",
        "descriptor",
        "private descriptor",
        "mapper",
        "unknown",
        "refused",
    ];
    assert_reaches(llvm::check, &expected);
}

#[test]
fn any_strided_section() {
    assert_reaches(llvm::check_strided, &["block", "empty", "refused"]);
}

#[test]
fn any_descriptor() {
    let expected = [
        "contiguous",
        "strided",
        "empty",
        "refused",
        "seen empty",
        "flang's",
    ];
    assert_reaches(fortran::check, &expected);
}

#[test]
fn any_image() {
    assert_reaches(
        image::check,
        &["GCC's", "LLVM's", "shared memory", "refused"],
    );
}
