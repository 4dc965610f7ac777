//! Each thread's open regions. A region releases what was mapped in it.

use std::cell::RefCell;
use std::mem::ManuallyDrop;

use super::Construct;
use crate::mapping::{FrontEnd, MapList, Mapped, Requester};
use crate::sys::error::Result;
use crate::sys::site::Site;

#[derive(Default)]
pub struct Region {
    pub handle: u64,
    mappings: Vec<(Requester, MapList, Mapped)>,
}

/// Outermost first. Regions of different front ends need not nest.
type Open = Vec<(FrontEnd, Region)>;

thread_local! {
    // With no destructor it still works in exit handlers; an emptied list frees its memory.
    static OPEN: RefCell<ManuallyDrop<Open>> = const { RefCell::new(ManuallyDrop::new(Vec::new())) };
}

pub fn push(front_end: FrontEnd, region: Region) {
    OPEN.with_borrow_mut(|open| open.push((front_end, region)));
}

/// The front end's innermost region.
pub fn pop(front_end: FrontEnd) -> Option<Region> {
    OPEN.with_borrow_mut(|open| {
        let position = open.iter().rposition(|(owner, _)| *owner == front_end)?;
        let (_, region) = open.remove(position);
        if open.is_empty() {
            open.shrink_to_fit();
        }
        Some(region)
    })
}

/// Whether the thread has an open region of the front end for which `is_wanted(handle)` holds.
pub fn is_open(front_end: FrontEnd, is_wanted: impl Fn(u64) -> bool) -> bool {
    let matches =
        |(owner, region): &(FrontEnd, Region)| *owner == front_end && is_wanted(region.handle);
    OPEN.with_borrow(|open| open.iter().rev().any(matches))
}

impl Region {
    pub fn with_handle(handle: u64) -> Self {
        Self {
            handle,
            mappings: Vec::new(),
        }
    }

    pub fn map(&mut self, by: Requester, list: MapList) -> Result<&Mapped> {
        let mapped = Construct::new(&by, &list).open()?;
        self.mappings.push((by, list, mapped));
        Ok(&self.mappings[self.mappings.len() - 1].2)
    }

    /// Innermost first. After a failure the region holds what is left. Without a site, the end
    /// counts as part of the directive that began the region.
    pub fn release(&mut self, site: Option<Site>) -> Result<()> {
        while let Some((by, list, mapped)) = self.mappings.last_mut() {
            by.origin.site = site.unwrap_or(by.origin.site);
            Construct::new(by, list).close(mapped)?;
            self.mappings.pop();
        }
        Ok(())
    }
}
