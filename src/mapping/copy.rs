//! Copies between plain addresses, and the bounds that they must keep.

use std::sync::Arc;

use copresent_table::section::StridedCopy;
use copresent_table::{Effect, Owner, Range};

use super::{DeviceTable, Entry, Turn, allocation, describe_entry, tool};
use crate::device::Direction;
use crate::sys::error::{Result, fail};

/// Where one side of a copy is: on a device, or on the host for `None`.
pub type Place = Option<&'static DeviceTable>;

impl DeviceTable {
    /// The entry whose device memory a range starts in. Fails if the range leaves memory that we have
    /// allocated.
    pub fn check_bounds(&self, range: Range) -> Result<Option<Arc<Entry>>> {
        allocation::check_bounds(range)?;
        let entry = self.table.on_device(Range::byte(range.start())?);
        if let Some(entry) = &entry
            && entry.owner == Owner::Table
            && !entry.device.contains(range)
            && !{ entry.state().payload.allocation(entry.device) }.contains(range)
        {
            fail!(
                Invalid,
                "{range} is out of bounds: it overruns the device copy {} of {}",
                entry.device,
                describe_entry(entry)
            );
        }
        Ok(entry)
    }
}

impl Turn<'_> {
    /// The requester's device does the work.
    pub fn copy(&mut self, block: &StridedCopy, to: Place, from: Place) -> Result<()> {
        let direction = match (to, from) {
            (Some(_), Some(_)) => Direction::BetweenDevices,
            (Some(_), None) => Direction::ToDevice,
            (None, Some(_)) => Direction::ToHost,
            (None, None) => Direction::OnHost,
        };
        let sides = [
            (
                to,
                block.shape.destination_range(block.destination)?,
                Effect::Write,
            ),
            (from, block.shape.source_range(block.source)?, Effect::Read),
        ];
        let mut subject = None;
        for (place, range, effect) in sides {
            let Some(env) = place else {
                allocation::check_bounds(range)?;
                self.check_host_memory(range, None)?;
                self.order_on_host(range, effect)?;
                continue;
            };
            let entry = env.check_bounds(range)?;
            self.order_copy(env, (entry.as_ref(), range), effect)?;
            subject = subject.or(entry);
        }
        let whole = subject.as_ref().map(|entry| (entry, entry.host));
        let span = self.account(whole, direction, block.shape.bytes());
        self.env
            .device
            .backend
            .copy(block, direction, self.when())?;
        drop(span);
        whole.inspect(|&(entry, range)| tool::copied(self, entry, range, direction));
        if let Some(work) = self.work_so_far()? {
            for (place, range, effect) in sides {
                let hazards = place.map_or(self.env.host_work, |env| &env.work);
                hazards.record(&work, self.queuer(), [(range, effect)]);
            }
        }
        Ok(())
    }
}
