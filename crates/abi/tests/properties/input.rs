//! Draws values from a fuzzer's bytes. Most are plausible, so that a list's items meet each other.

use arbitrary::Unstructured;
use copresent_abi::ConstructKind;

use super::process::Process;

pub const WORD: usize = size_of::<usize>();
/// Where the process has memory. The second block ends with the address space.
pub const BLOCKS: [usize; 2] = [0x10000, usize::MAX - BLOCK_BYTES + 1];
const BLOCK_BYTES: usize = 1024;

pub struct Input<'a>(Unstructured<'a>);

impl<'a> Input<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(Unstructured::new(bytes))
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.0.choose_index(limit).unwrap_or(0)
    }

    pub fn one_of<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    pub fn is_rare(&mut self) -> bool {
        self.below(64) == 63
    }

    /// Any word at all, with a liking for the edges.
    pub fn wild(&mut self) -> usize {
        let edge = self.one_of(&[0, usize::MAX / 2, usize::MAX]);
        match self.below(3) {
            0 => edge.wrapping_add(self.below(64)),
            1 => edge.wrapping_sub(self.below(256) * WORD),
            _ => self.0.arbitrary().unwrap_or(0),
        }
    }

    pub fn address(&mut self) -> usize {
        match self.is_rare() {
            true => self.wild(),
            false => BLOCKS[0] + self.one_of(&[0, 0, 64, 128]) + self.one_of(&[0, 0, 8, 16, 48]),
        }
    }

    pub fn size(&mut self) -> usize {
        match self.is_rare() {
            true => self.wild(),
            false => self.one_of(&[0, 1, 2, 4, 8, 8, 8, 16, 17, 40, 48, 48, 64, 600]),
        }
    }

    pub fn construct(&mut self) -> ConstructKind {
        use ConstructKind::{Enter, Exit, Kernel, Update};
        self.one_of(&[Kernel, Enter, Exit, Update])
    }

    /// Up to `most` values.
    pub fn some<T>(&mut self, most: usize, mut draw: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..self.below(most + 1)).map(|_| draw(self)).collect()
    }

    /// The word of a descriptor that holds its version, and then its rank.
    pub fn version_and_rank(&mut self, versions: &[i32]) -> (usize, usize) {
        let (version, rank) = match self.is_rare() {
            true => (self.wild() as u32, self.below(256)),
            false => (self.one_of(versions) as u32, self.below(4)),
        };
        (version as usize | rank << 32, rank)
    }

    /// A process that holds some of flang's descriptors, and some pointers.
    pub fn process(&mut self) -> Process {
        let mut process = Process::default();
        for start in BLOCKS {
            process.allocate(start, BLOCK_BYTES);
        }
        self.some(4, |input| {
            let (version, _) = input.version_and_rank(&copresent_abi::versions::FLANG_DESCRIPTORS);
            process.write(input.address(), &[input.address(), input.size(), version]);
        });
        process
    }
}
