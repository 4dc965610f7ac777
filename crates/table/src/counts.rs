//! What keeps an entry alive.

use crate::invalid::{Invalid, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Count {
    /// Open regions and running kernels.
    Structured,
    /// Enters without their exit.
    Dynamic,
    Share,
    Hold,
    /// Mappings of a pointer member's target that needed a device copy of the pointer, and made
    /// this entry for it.
    Carrier,
}

/// Only the structured and dynamic counts are references, which decide when data is copied. The
/// others merely keep the entry.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts([u32; 5]);

impl Counts {
    pub fn get(self, count: Count) -> u32 {
        self.0[count as usize]
    }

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
    pub fn lower(&mut self, count: Count, finalize: bool) {
        let lowered = if finalize {
            0
        } else {
            self.get(count).saturating_sub(1)
        };
        self.set(count, lowered);
    }

    pub fn is_referenced(self) -> bool {
        self.get(Count::Structured) != 0 || self.get(Count::Dynamic) != 0
    }

    pub fn is_zero(self) -> bool {
        self == Self::default()
    }

    /// Whether the entry exists only to hold attached pointers.
    pub fn only_carries(mut self) -> bool {
        let carries = self.get(Count::Carrier) != 0;
        self.set(Count::Carrier, 0);
        carries && self.is_zero()
    }
}
