//! Address ranges that are known to be neither empty, null nor overflowing.

use std::fmt;

use crate::invalid::{Invalid, Result};

pub const POINTER_BYTES: usize = size_of::<usize>();

/// Half-open: `start..end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Range {
    start: usize,
    end: usize,
}

impl Range {
    /// `None` for zero bytes, which every mapping call accepts and ignores.
    #[inline]
    pub fn unless_empty(start: usize, bytes: usize) -> Result<Option<Self>> {
        (bytes != 0).then(|| Self::new(start, bytes)).transpose()
    }

    /// Zero bytes stand for the one address.
    #[inline]
    pub fn new(start: usize, bytes: usize) -> Result<Self> {
        match start.checked_add(bytes.max(1)) {
            Some(end) if start != 0 && bytes <= isize::MAX as usize => Ok(Self { start, end }),
            _ => Self::refuse(start, bytes),
        }
    }

    #[cold]
    fn refuse(start: usize, bytes: usize) -> Result<Self> {
        Err(match start {
            0 => Invalid::Null,
            _ => Invalid::Overflow { start, bytes },
        })
    }

    #[inline]
    pub fn byte(address: usize) -> Result<Self> {
        Self::new(address, 1)
    }

    #[inline]
    pub fn start(self) -> usize {
        self.start
    }

    #[inline]
    pub fn end(self) -> usize {
        self.end
    }

    #[inline]
    pub fn last(self) -> usize {
        self.end - 1
    }

    #[expect(clippy::len_without_is_empty, reason = "a range is never empty")]
    #[inline]
    pub fn len(self) -> usize {
        self.end - self.start
    }

    #[inline]
    pub fn holds(self, address: usize) -> bool {
        self.start <= address && address < self.end
    }

    #[inline]
    pub fn contains(self, other: Self) -> bool {
        self.start <= other.start && other.end <= self.end
    }

    #[inline]
    pub fn overlaps(self, other: Self) -> bool {
        self.intersection(other).is_some()
    }

    #[inline]
    pub fn intersection(self, other: Self) -> Option<Self> {
        Self::between(self.start.max(other.start), self.end.min(other.end))
    }

    /// The smallest range that contains both.
    pub fn hull(self, other: Self) -> Self {
        Self {
            start: self.start.min(other.start),
            end: self.end.max(other.end),
        }
    }

    /// How this range meets, and sticks out of, one that it overlaps.
    pub fn describe_overlap(self, other: Self) -> String {
        let overlap = self
            .intersection(other)
            .map(|overlap| format!("the overlap is {overlap}"));
        let early = other
            .start
            .checked_sub(self.start)
            .filter(|&bytes| bytes > 0);
        let late = self.end.checked_sub(other.end).filter(|&bytes| bytes > 0);
        let early = early.map(|bytes| format!("the range starts {bytes} bytes before it"));
        let late = late.map(|bytes| format!("the range overruns it by {bytes} bytes"));
        [overlap, early, late]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join("; ")
    }

    #[inline]
    pub fn between(start: usize, end: usize) -> Option<Self> {
        (start != 0 && start < end).then_some(Self { start, end })
    }
}

impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let plural = if self.len() == 1 { "" } else { "s" };
        write!(
            f,
            "[{:#x}, {:#x}) ({} byte{plural})",
            self.start,
            self.end,
            self.len()
        )
    }
}
