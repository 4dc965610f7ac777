//! The blocks and threads that a schedule gives a nest, and each thread's share of it.

use smallvec::SmallVec;

use super::{GANG, MAX_LOOPS, OPEN, Schedule, VECTOR, WORKER};
use crate::sys::error::{Result, fail};

/// CUDA's, along x, y and z. The CPU device has the same, so that it finds the same faults.
const MAX_BLOCKS: [u32; 3] = [i32::MAX as u32, 65_535, 65_535];
const MAX_THREADS: [u32; 3] = [1024, 1024, 64];
const USUAL_THREADS: u32 = 256;
/// An index may pass its loop's end by a stride.
const MAX_INDEX: u64 = 1 << 61;

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Loop {
    pub begin: i64,
    pub end: i64,
}

impl Loop {
    pub fn count(self) -> u64 {
        self.end.max(self.begin).abs_diff(self.begin)
    }
}

/// `copresent_nest` of `copresent_kernel.h`.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Nest {
    pub begin: [i64; MAX_LOOPS],
    pub end: [i64; MAX_LOOPS],
    pub stride: [i64; MAX_LOOPS],
    /// How far each number of `place` moves a loop's first index.
    pub weights: [[u32; 6]; MAX_LOOPS],
    /// On the CPU device, the thread's x, y and z, and then its block's.
    pub place: [u32; 6],
}

#[derive(Clone, Copy)]
pub struct Shape {
    pub blocks: [u32; 3],
    pub threads: [u32; 3],
    pub nest: Nest,
}

impl Shape {
    pub fn is_empty(&self) -> bool {
        (self.nest.begin.iter().zip(self.nest.end)).any(|(&begin, end)| end <= begin)
    }

    /// The nest as each thread sees it.
    pub fn for_each_thread(&self, mut run: impl FnMut(&Nest)) {
        let (mut nest, sizes) = (self.nest, [self.threads, self.blocks]);
        loop {
            run(&nest);
            let mut axes = nest.place.iter_mut().zip(sizes.as_flattened());
            let advances = |(number, size): (&mut u32, &u32)| {
                *number = (*number + 1) % size;
                *number != 0
            };
            if !axes.any(advances) {
                return;
            }
        }
    }
}

impl Schedule {
    /// The loops and sizes of these kinds, for x, y and z. Neighbouring threads share the innermost
    /// loop, unless the schedule gives only outer ones lanes.
    fn axes(&self, kinds: &[usize]) -> SmallVec<[(usize, u32); 3]> {
        let has_lanes = |level: usize| self.0[level][VECTOR].is_some();
        let mut levels: SmallVec<[usize; 3]> = (0..self.0.len()).collect();
        if has_lanes(levels.len() - 1) || !has_lanes(0) {
            levels.reverse();
        }
        let of_level = |level: usize| {
            (kinds.iter()).filter_map(move |&kind| Some((level, self.0[level][kind]?)))
        };
        levels.into_iter().flat_map(of_level).collect()
    }

    /// `max_threads` is the kernel's limit for a block.
    pub fn shape(&self, loops: &[Loop], max_threads: u32) -> Result<Shape> {
        if loops.len() != self.0.len() {
            fail!(
                Invalid,
                "the schedule {self} is for {} loops, but the nest has {}",
                self.0.len(),
                loops.len()
            );
        }
        let mut nest = Nest {
            end: [1; 3],
            stride: [1; 3],
            ..Nest::default()
        };
        for (level, &Loop { begin, end }) in loops.iter().enumerate() {
            if begin.unsigned_abs().max(end.unsigned_abs()) > MAX_INDEX {
                fail!(Invalid, "the loop from {begin} to {end} goes beyond 2^61");
            }
            (nest.begin[level], nest.end[level]) = (begin, end);
        }
        // The iterations of a loop for each thread so far.
        let left = |nest: &Nest, level: usize| {
            loops[level]
                .count()
                .div_ceil(nest.stride[level] as u64)
                .max(1)
        };
        let spread = |nest: &mut Nest, level: usize, axis: usize, size: u32| {
            nest.weights[level][axis] = nest.stride[level] as u32;
            nest.stride[level] *= i64::from(size);
        };

        let (axes, mut threads) = (self.axes(&[VECTOR, WORKER]), [1; 3]);
        let fixed: u128 = axes
            .iter()
            .map(|&(_, size)| u128::from(size.max(1)))
            .product();
        if fixed > max_threads.into() {
            fail!(
                Invalid,
                "the schedule {self} gives a gang {fixed} threads, but this kernel can have {max_threads}"
            );
        }
        let mut room = (USUAL_THREADS.min(max_threads) / fixed as u32).max(1);
        for (axis, &(level, size)) in axes.iter().enumerate() {
            let is_last_open = axes[axis + 1..].iter().all(|&(_, size)| size != OPEN);
            let share = if is_last_open {
                room
            } else {
                room / if axis == 0 { 4 } else { 2 }
            };
            threads[axis] = match size {
                OPEN => left(&nest, level)
                    .next_power_of_two()
                    .min(share.clamp(1, MAX_THREADS[axis]).into()) as u32,
                size if size > MAX_THREADS[axis] => fail!(
                    Invalid,
                    "the schedule {self} has {size} lanes on its third axis, which can have {}",
                    MAX_THREADS[axis]
                ),
                size => size,
            };
            room /= if size == OPEN { threads[axis] } else { 1 };
            spread(&mut nest, level, axis, threads[axis]);
        }

        let mut blocks = [1; 3];
        for (axis, (level, size)) in self.axes(&[GANG]).into_iter().enumerate() {
            let most = MAX_BLOCKS[axis];
            blocks[axis] = match size {
                OPEN => left(&nest, level).min(most.into()) as u32,
                size if size > most => fail!(
                    Invalid,
                    "the schedule {self} has {size} gangs on a loop that can have {most}"
                ),
                size => size,
            };
            spread(&mut nest, level, 3 + axis, blocks[axis]);
        }
        Ok(Shape {
            blocks,
            threads,
            nest,
        })
    }
}
