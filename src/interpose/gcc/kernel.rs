//! Runs a GCC kernel on our mappings, by rewriting its map list into plain device addresses.

use std::sync::Arc;

use smallvec::SmallVec;

use crate::exec::tasks;
use crate::interpose::gcc::arrays::{Columns, MapArrays, OwnedMap};
use crate::interpose::gcc::list::{Decoded, Item, Kind, decode};
use crate::interpose::gcc::plans::Plan;
use crate::interpose::gcc::privates::Privates;
use crate::mapping::tool;
use crate::mapping::{Flags, MapList, Mapped, Requester, SharedAllocation};
use crate::sys::error::Result;
use crate::sys::host;
use copresent_table::Count;
use copresent_table::{POINTER_BYTES, Range};

/// What the kernel gets for an item.
#[derive(Clone, Copy, PartialEq)]
enum Argument {
    Device(usize),
    /// At this offset in the kernel's block of private descriptors and pointers.
    Private(usize),
    /// libgomp maps the item itself.
    Unchanged,
}

struct Translator<'a> {
    by: &'a Requester,
    decoded: &'a Decoded,
    mapped: &'a Mapped,
    arguments: SmallVec<[Argument; 16]>,
    privates: Privates,
    /// Whether a pointer's target is something other than the kernel's own mappings.
    looks_further: bool,
}

impl Translator<'_> {
    fn mapped_address(&self, item: &Item, address: usize) -> Option<usize> {
        Some(self.mapped.entry(item.clause?)?.device_address(address))
    }

    fn table_address(&self, anchor: usize, address: usize) -> Option<usize> {
        Some(
            self.by
                .env
                .visible(Range::between(anchor, anchor.wrapping_add(1))?)?
                .device_address(address),
        )
    }

    /// The device copy of a pointer or descriptor, if it has one that can be attached.
    fn slot_address(&self, slot: usize) -> Option<usize> {
        let entry = self.by.env.visible(Range::byte(slot).ok()?)?;
        (!entry.is_host_variable()).then(|| entry.device_address(slot))
    }

    #[inline]
    fn translate(&mut self, i: usize) -> Result<Argument> {
        let item = &self.decoded.items[i];
        if let Some(device) = self.mapped_address(item, item.address) {
            return Ok(Argument::Device(device));
        }
        Ok(match item.kind {
            _ if item.address == 0 => Argument::Device(0),
            Kind::Data(flags) if item.size == 0 || flags.contains(Flags::IF_PRESENT) => {
                Argument::Device(item.address)
            }
            Kind::Data(_) | Kind::ZeroLength(_) | Kind::Value | Kind::DevicePointer => {
                Argument::Unchanged
            }
            Kind::Struct => {
                let mut members = self.decoded.items[i + 1..].iter().take(item.size);
                Argument::Device(
                    members
                        .find_map(|member| self.mapped_address(member, item.address))
                        .unwrap_or(item.address),
                )
            }
            Kind::Descriptor => match self.slot_address(item.address) {
                Some(device) => Argument::Device(device),
                None => Argument::Private(self.privates.copy(Range::new(item.address, item.size)?)),
            },
            Kind::Pointer => self.translate_pointer(i)?,
            Kind::Attach | Kind::Detach { .. } | Kind::UseDevice { .. } => Argument::Device(
                self.table_address(item.address, item.address)
                    .unwrap_or(item.address),
            ),
        })
    }

    fn translate_pointer(&mut self, i: usize) -> Result<Argument> {
        let item = self.decoded.items[i];
        let value = host::read_pointer(item.address);
        let anchor = item.anchor(value);
        // The pointer to a scalar or to a `deviceptr` array goes with it, to libgomp.
        let previous = i
            .checked_sub(1)
            .map(|previous| (self.decoded.items[previous], self.arguments[previous]));
        if let Some((target, Argument::Unchanged)) = previous
            && target.address == anchor
            && matches!(
                target.kind,
                Kind::Data(_) | Kind::DevicePointer | Kind::Pointer
            )
        {
            return Ok(Argument::Unchanged);
        }
        if let Some(device) = self.slot_address(item.address) {
            return Ok(Argument::Device(device));
        }
        let offset = self.privates.copy(Range::new(item.address, POINTER_BYTES)?);
        let device_value = match self.privates.offset_of(anchor) {
            _ if value == 0 => 0,
            Some(target) => {
                self.privates.relocate(offset);
                target.wrapping_sub(item.size)
            }
            None => match self.mapped.entries().find(|entry| entry.host.holds(anchor)) {
                Some(target) => target.device_address(value),
                None => {
                    self.looks_further = true;
                    self.table_address(anchor, value).unwrap_or(value)
                }
            },
        };
        *self.privates.pointer(offset) = device_value.to_ne_bytes();
        Ok(Argument::Private(offset))
    }
}

/// Maps a kernel's data, calls `launch` with the list that libgomp should see, and unmaps.
///
/// # Safety
/// The arrays must be a map list that GCC made.
#[inline]
pub unsafe fn run(by: &Requester, arrays: MapArrays, launch: impl FnOnce(MapArrays)) -> Result<()> {
    // SAFETY: the caller vouches for the list.
    let given = unsafe { arrays.columns() };
    if let Some(mut plan) = Plan::take(by, given) {
        tasks::wait_for_earlier(by, &plan.list);
        if !by.env.has_twins() && by.reenter(&plan.list, &plan.mapped)? {
            plan.launch_list
                .start(by, &plan.list, &plan.mapped, launch)?;
            by.leave(&plan.list, &plan.mapped)?;
            plan.keep();
            return Ok(());
        }
    }
    run_unplanned(by, given, launch)
}

/// The list that libgomp sees, and the memory that it points into besides the entries.
pub struct LaunchList {
    rewritten: OwnedMap,
    privates: Option<Arc<SharedAllocation>>,
}

impl LaunchList {
    #[inline]
    fn start(
        &mut self,
        by: &Requester,
        list: &MapList,
        mapped: &Mapped,
        launch: impl FnOnce(MapArrays),
    ) -> Result<()> {
        // A kernel of LLVM's on another GPU leaves that one's context behind.
        by.env.device.backend.activate()?;
        let span = tool::kernel(by, list, mapped);
        launch(self.rewritten.arrays());
        drop(span);
        if let Some(privates) = &self.privates
            && let Some(work) = by.record_work()?
        {
            privates.pending.lock().add(work);
        }
        Ok(())
    }
}

#[inline(never)]
fn run_unplanned(by: &Requester, given: Columns, launch: impl FnOnce(MapArrays)) -> Result<()> {
    let mut decoded = Decoded::default();
    decode(by, given, &mut decoded)?;
    tasks::wait_for_earlier(by, &decoded.list);
    let mapped = by.enter(&decoded.list, Count::Structured)?;
    let device_pointers = &decoded.list.device_addresses;
    let twins = by.env.twin_entries();
    by.wait_for_entries(&twins)?;
    device_pointers
        .iter()
        .try_for_each(|&device| by.wait_for_device_address(device))?;

    let mut translator = Translator {
        by,
        decoded: &decoded,
        mapped: &mapped,
        arguments: SmallVec::new(),
        privates: Privates::default(),
        looks_further: false,
    };
    for i in 0..decoded.items.len() {
        let argument = translator.translate(i)?;
        translator.arguments.push(argument);
    }
    let block = translator.privates.upload(by)?;
    let privates = block.as_ref().map_or(0, |block| block.memory.start());
    let mut rewritten = OwnedMap::from(given);
    for (i, argument) in translator.arguments.iter().enumerate() {
        match *argument {
            Argument::Device(device) => rewritten.pass_by_value(i, device),
            Argument::Private(offset) => rewritten.pass_by_value(i, privates + offset),
            Argument::Unchanged => {}
        }
    }
    let looks_further = translator.looks_further;
    drop(translator);
    let mut launch_list = LaunchList {
        rewritten,
        privates: block,
    };
    launch_list.start(by, &decoded.list, &mapped, launch)?;

    let has_unlisted = !twins.is_empty() || !device_pointers.is_empty();
    if has_unlisted && let Some(work) = by.record_work()? {
        by.env.add_work(&work, &twins);
        device_pointers
            .iter()
            .for_each(|&device| by.env.add_work_on_device(&work, device));
    }
    by.leave(&decoded.list, &mapped)?;
    if mapped.is_repeatable && !has_unlisted && !looks_further {
        Plan::new(by, given, decoded.list, mapped, launch_list).keep();
    }
    Ok(())
}
