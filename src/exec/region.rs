//! Each thread's stacks of open regions. A region releases what was mapped in it.

use std::cell::RefCell;
use std::mem::ManuallyDrop;

use crate::mapping::FrontEnd;
use crate::mapping::{MapList, Mapped, Requester};
use crate::sys::error::Result;
use crate::sys::site::Site;
use copresent_table::Count;

#[derive(Default)]
pub struct Region {
    pub handle: u64,
    mappings: Vec<(Requester, MapList, Mapped)>,
}

/// One stack for each model that has regions, so that their lifetimes need not nest.
type Stacks = [Vec<Region>; 4];

thread_local! {
    // With no destructor it still works in exit handlers; an emptied stack frees its memory.
    static STACKS: RefCell<ManuallyDrop<Stacks>> = const {
        RefCell::new(ManuallyDrop::new([const { Vec::new() }; 4]))
    };
}

fn with_stack<R>(front_end: FrontEnd, work: impl FnOnce(&mut Vec<Region>) -> R) -> R {
    STACKS.with_borrow_mut(|stacks| work(&mut stacks[front_end as usize]))
}

pub fn push(front_end: FrontEnd, region: Region) {
    with_stack(front_end, |stack| stack.push(region));
}

pub fn pop(front_end: FrontEnd) -> Option<Region> {
    with_stack(front_end, |stack| {
        let region = stack.pop();
        if stack.is_empty() {
            stack.shrink_to_fit();
        }
        region
    })
}

/// The handles of the open regions, outermost first.
pub fn open_handles(front_end: FrontEnd) -> Vec<u64> {
    with_stack(front_end, |stack| {
        stack.iter().map(|region| region.handle).collect()
    })
}

impl Region {
    pub fn with_handle(handle: u64) -> Self {
        Self {
            handle,
            mappings: Vec::new(),
        }
    }

    pub fn map(&mut self, by: Requester, list: MapList) -> Result<&Mapped> {
        let mapped = by.enter(&list, Count::Structured)?;
        self.mappings.push((by, list, mapped));
        Ok(&self.mappings[self.mappings.len() - 1].2)
    }

    /// Innermost first. After a failure the region holds what is left. `before` sees each list.
    /// Without a site, the end counts as part of the directive that began the region.
    pub fn release(
        &mut self,
        site: Option<Site>,
        before: impl Fn(&Requester, &MapList),
    ) -> Result<()> {
        while let Some((by, list, mapped)) = self.mappings.last_mut() {
            by.origin.site = site.unwrap_or(by.origin.site);
            before(by, list);
            by.leave(list, mapped)?;
            self.mappings.pop();
        }
        Ok(())
    }
}
