//! What keeps an entry alive.

use crate::invalid::{Invalid, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Count {
    /// Open regions and running kernels.
    Structured,
    /// Enters without their exit.
    Dynamic,
    /// Open regions that an exit may end early, as OpenMP has one count for both.
    Region,
    /// The part of the dynamic count that shutting down its model takes away.
    Revocable,
    Share,
    Hold,
    /// Mappings of a pointer member's target that needed a device copy of the pointer, and made
    /// this entry for it.
    Carrier,
}

/// Only the structured, dynamic and region counts are references, which decide when data is
/// copied. The others merely keep the entry.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts([u32; 7]);

impl Counts {
    #[inline]
    pub fn get(self, count: Count) -> u32 {
        self.0[count as usize]
    }

    #[inline]
    pub fn set(&mut self, count: Count, value: u32) {
        self.0[count as usize] = value;
    }

    #[inline]
    pub fn raise(&mut self, count: Count) -> Result<()> {
        let raised = self.get(count).checked_add(1);
        self.set(count, raised.ok_or(Invalid::CountOverflow)?);
        Ok(())
    }

    /// Stops at zero; `finalize` goes straight there.
    #[inline]
    pub fn lower(&mut self, count: Count, finalize: bool) {
        let lowered = if finalize {
            0
        } else {
            self.get(count).saturating_sub(1)
        };
        self.set(count, lowered);
    }

    #[inline]
    pub fn is_referenced(self) -> bool {
        self.get(Count::Structured) | self.get(Count::Dynamic) | self.get(Count::Region) != 0
    }

    /// Open regions of either kind, and running kernels.
    pub fn scoped(self) -> u32 {
        self.get(Count::Structured)
            .saturating_add(self.get(Count::Region))
    }

    /// Adds back what fell between two moments.
    pub fn restore(&mut self, before: Self, after: Self) {
        for (i, count) in self.0.iter_mut().enumerate() {
            *count = count.saturating_add(before.0[i] - after.0[i]);
        }
    }

    #[inline]
    pub fn is_zero(&self) -> bool {
        self.0.iter().fold(0, |any, count| any | count) == 0
    }

    /// Whether the entry exists only to hold attached pointers.
    pub fn only_carries(mut self) -> bool {
        let carries = self.get(Count::Carrier) != 0;
        self.set(Count::Carrier, 0);
        carries && self.is_zero()
    }
}
