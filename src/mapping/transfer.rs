//! Copies between the two sides of an entry, and between plain addresses.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::{DeviceTable, Entry, Flags, MapList, Requester, pinned};
use crate::device::Direction;
use crate::mapping::tool;
use crate::sys::error::Result;
use copresent_table::Found;
use copresent_table::Range;
use copresent_table::section::{Shape, StridedCopy};

impl Requester {
    /// Copies part of an entry, leaving attached pointers alone on both sides. Bookkeeping, such as
    /// a descriptor, is not counted as the program's data.
    pub(super) fn transfer(
        &self,
        entry: &Arc<Entry>,
        range: Range,
        direction: Direction,
        is_bookkeeping: bool,
    ) -> Result<()> {
        self.transfer_shape(
            entry,
            range,
            &Shape::contiguous(range.len()),
            direction,
            is_bookkeeping,
        )
    }

    /// `span` runs from the shape's first byte to its last.
    fn transfer_shape(
        &self,
        entry: &Arc<Entry>,
        span: Range,
        shape: &Shape,
        direction: Direction,
        is_bookkeeping: bool,
    ) -> Result<()> {
        self.wait_for_entries([entry])?;
        // Managed memory that is associated with itself, or a global on the CPU device.
        if entry.host == entry.device {
            return Ok(());
        }
        let _span =
            (!is_bookkeeping).then(|| self.account(Some((entry, span)), direction, shape.bytes()));
        let copy = |host: usize, shape: Shape| {
            let device = entry.device_address(host);
            let (destination, source) = if direction == Direction::ToDevice {
                (device, host)
            } else {
                (host, device)
            };
            self.env.device.backend.copy(
                &StridedCopy {
                    destination,
                    source,
                    shape,
                },
                direction,
                self.when(),
            )
        };
        if entry.state().attachments.is_empty() {
            copy(span.start(), shape.clone())?;
        } else {
            shape.for_each_offset(0, |offset, _| {
                let row = Range::new(span.start() + offset, shape.row_bytes())?;
                let gaps = entry.state().attachments.gaps(row);
                gaps.into_iter()
                    .try_for_each(|gap| copy(gap.start(), Shape::contiguous(gap.len())))
            })?;
        }
        tool::copied(self, entry, span, direction);
        Ok(())
    }

    fn account(
        &self,
        subject: Option<(&Arc<Entry>, Range)>,
        direction: Direction,
        bytes: usize,
    ) -> tool::Span {
        match direction {
            Direction::ToDevice => self
                .env
                .bytes_to_device
                .fetch_add(bytes as u64, Ordering::Relaxed),
            Direction::ToHost => self
                .env
                .bytes_to_host
                .fetch_add(bytes as u64, Ordering::Relaxed),
            Direction::BetweenDevices | Direction::OnHost => 0,
        };
        tool::transfer(self, subject, direction, bytes)
    }

    /// The entry for an update, unless the flags allow it to be absent and it is.
    fn updatable(&self, clause: &super::Clause) -> Result<Option<Arc<Entry>>> {
        match self.env.find_settled(clause.range) {
            Found::Inside(entry) => Ok(Some(entry)),
            Found::Partial(hits) if !hits.iter().all(|hit| hit.state().counts.only_carries()) => {
                Err(self.partial(clause.range, clause.name, &hits))
            }
            _ if clause.has(Flags::PRESENT) => Err(self.absent(clause)),
            _ => Ok(None),
        }
    }

    /// Copies each clause in the direction that it names. Links are refreshed, never counted.
    pub fn update(&self, list: &MapList) -> Result<()> {
        self.prepare()?;
        // Every clause is checked before anything moves.
        let mut found = smallvec::SmallVec::<[_; 4]>::new();
        for clause in &list.clauses {
            if clause.has(Flags::TO_DEVICE | Flags::TO_HOST)
                && let Some(entry) = self.updatable(clause)?
            {
                found.push((clause, entry));
            }
        }
        for (clause, entry) in &found {
            self.transfer(entry, clause.range, direction_of(clause.flags), false)?;
        }
        self.attach_all(list)?;
        self.mark_pending(found.iter().map(|(_, entry)| entry))
    }

    /// Updates a strided block, which lies alike on both sides.
    pub fn update_block(&self, start: usize, shape: &Shape, flags: Flags) -> Result<()> {
        self.prepare()?;
        let span = shape.source_range(start)?;
        let Some(entry) = self.updatable(&super::Clause::new(span, flags))? else {
            return Ok(());
        };
        self.transfer_shape(&entry, span, shape, direction_of(flags), false)?;
        self.mark_pending([&entry])
    }
}

fn direction_of(flags: Flags) -> Direction {
    if flags.contains(Flags::TO_DEVICE) {
        Direction::ToDevice
    } else {
        Direction::ToHost
    }
}

/// Copies between plain addresses, each on the host (`None`) or on a device. The operation's device
/// does the work.
pub fn copy(
    by: &Requester,
    block: &StridedCopy,
    to: Option<&'static DeviceTable>,
    from: Option<&'static DeviceTable>,
) -> Result<()> {
    let sides = [
        (to, block.shape.destination_range(block.destination)?),
        (from, block.shape.source_range(block.source)?),
    ];
    let direction = match (to, from) {
        (Some(_), Some(_)) => Direction::BetweenDevices,
        (Some(_), None) => Direction::ToDevice,
        (None, Some(_)) => Direction::ToHost,
        (None, None) => Direction::OnHost,
    };
    for (env, range) in sides {
        if let Some(env) = env {
            Requester { env, ..*by }.wait_for_device_address(range.start())?;
        }
    }
    let device_side = sides
        .into_iter()
        .find_map(|(env, range)| env.zip(Some(range)));
    let entry = device_side
        .filter(|_| tool::is_on())
        .and_then(|(env, range)| env.table.on_device(range));
    let span = by.account(
        entry.as_ref().map(|entry| (entry, entry.host)),
        direction,
        block.shape.bytes(),
    );
    by.env.device.backend.copy(block, direction, by.when())?;
    drop(span);
    if let Some(entry) = entry {
        tool::copied(by, &entry, entry.host, direction);
    }
    if let Some(work) = by.record_work()? {
        for (env, range) in sides {
            match env {
                Some(env) => env.add_work_on_device(&work, range.start()),
                None => pinned::note_work(range.start(), &work),
            }
        }
    }
    Ok(())
}
