//! Each thread's stacks of open regions. A region releases what was mapped in it.

use std::cell::RefCell;
use std::mem::ManuallyDrop;

use super::{MapList, Mapped, Operation};
use crate::error::Result;
use crate::origin::{Model, Site};
use crate::table::Count;

#[derive(Default)]
pub struct Region {
    pub handle: u64,
    mappings: Vec<(Operation, MapList, Mapped)>,
}

/// One stack for each model that has regions, so that their lifetimes need not nest.
type Stacks = [Vec<Region>; 4];

thread_local! {
    // With no destructor it still works in exit handlers; an emptied stack frees its memory.
    static STACKS: RefCell<ManuallyDrop<Stacks>> = const {
        RefCell::new(ManuallyDrop::new([const { Vec::new() }; 4]))
    };
}

fn with_stack<R>(model: Model, work: impl FnOnce(&mut Vec<Region>) -> R) -> R {
    STACKS.with_borrow_mut(|stacks| work(&mut stacks[model as usize]))
}

pub fn push(model: Model, region: Region) {
    with_stack(model, |stack| stack.push(region));
}

pub fn pop(model: Model) -> Option<Region> {
    with_stack(model, |stack| {
        let region = stack.pop();
        if stack.is_empty() {
            stack.shrink_to_fit();
        }
        region
    })
}

/// The handles of the open regions, outermost first.
pub fn open_handles(model: Model) -> Vec<u64> {
    with_stack(model, |stack| {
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

    pub fn map(&mut self, op: Operation, list: MapList) -> Result<&Mapped> {
        let mapped = op.enter(&list, Count::Structured)?;
        self.mappings.push((op, list, mapped));
        Ok(&self.mappings[self.mappings.len() - 1].2)
    }

    /// Innermost first. After a failure the region holds what is left. `before` sees each list.
    /// Without a site, the end counts as part of the directive that began the region.
    pub fn release(
        &mut self,
        site: Option<Site>,
        before: impl Fn(&Operation, &MapList),
    ) -> Result<()> {
        while let Some((op, list, mapped)) = self.mappings.last_mut() {
            op.origin.site = site.unwrap_or(op.origin.site);
            before(op, list);
            op.leave(list, mapped)?;
            self.mappings.pop();
        }
        Ok(())
    }
}
