//! Keeps a search that may be long, such as that of a deep stack, linear in the program's own work.

use std::sync::atomic::{AtomicIsize, Ordering};

const STEPS_PER_OCCASION: isize = 64;
/// A small program is searched at every occasion.
const FIRST_STEPS: isize = 1 << 15;

pub struct Allowance(AtomicIsize);

impl Allowance {
    pub const fn new() -> Self {
        Self::starting_with(FIRST_STEPS)
    }

    pub const fn starting_with(steps: isize) -> Self {
        Self(AtomicIsize::new(steps))
    }

    /// Counts an occasion, and tells whether a search may start. One that starts may finish.
    pub fn earn(&self) -> bool {
        self.0.fetch_add(STEPS_PER_OCCASION, Ordering::Relaxed) + STEPS_PER_OCCASION > 0
    }

    pub fn spend(&self, steps: usize) {
        self.0.fetch_sub(steps as isize, Ordering::Relaxed);
    }
}

#[test]
fn long_searches_are_thinned_out_and_short_ones_are_not() {
    let searches = |steps| {
        let allowance = Allowance::new();
        let searched = (0..100_000).filter(|_| allowance.earn());
        searched.inspect(|_| allowance.spend(steps)).count()
    };
    assert_eq!(searches(64), 100_000);
    assert_eq!(searches(100_000), 65);
}
