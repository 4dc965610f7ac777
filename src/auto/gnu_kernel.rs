//! Runs a GCC kernel on our mappings, by rewriting its map list into plain device addresses.

use smallvec::SmallVec;

use super::gnu_list::{Decoded, Item, Kind, decode};
use super::gnu_privates::Privates;
use super::tasks;
use crate::device::host;
use crate::error::Result;
use crate::observe;
use crate::ops::{Flags, Mapped, Operation};
use crate::range::{POINTER_BYTES, Range};
use crate::runtime::MapArrays;
use crate::table::Count;

/// The kind whose address is itself the kernel's argument.
const BY_VALUE: u16 = 13;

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
    op: &'a Operation,
    decoded: &'a Decoded,
    mapped: &'a Mapped,
    arguments: SmallVec<[Argument; 16]>,
    privates: Privates,
}

impl Translator<'_> {
    fn mapped_address(&self, item: &Item, address: usize) -> Option<usize> {
        Some(self.mapped.entry(item.clause?)?.device_address(address))
    }

    fn table_address(&self, anchor: usize, address: usize) -> Option<usize> {
        Some(
            self.op
                .env
                .visible(Range::between(anchor, anchor.wrapping_add(1))?)?
                .device_address(address),
        )
    }

    /// The device copy of a pointer or descriptor, if it has one that can be attached.
    fn slot_address(&self, slot: usize) -> Option<usize> {
        let entry = self.op.env.visible(Range::byte(slot).ok()?)?;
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
        let (value, anchor) = (host::read_pointer(item.address), item.anchor());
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
            None => self.table_address(anchor, value).unwrap_or(value),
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
pub unsafe fn run(op: &Operation, arrays: MapArrays, launch: impl FnOnce(MapArrays)) -> Result<()> {
    // SAFETY: the caller vouches for the list.
    let decoded = unsafe { decode(arrays, op.origin) }?;
    tasks::wait_for_earlier(op, &decoded.list);
    let mapped = op.enter(&decoded.list, Count::Structured)?;
    let device_pointers = || {
        decoded
            .items
            .iter()
            .filter(|item| item.kind == Kind::DevicePointer && item.address != 0)
            .map(|item| match item.size {
                POINTER_BYTES => host::read_pointer(item.address),
                _ => item.address,
            })
    };
    let twins = op.env.twin_entries();
    op.wait_for_entries(&twins)?;
    device_pointers().try_for_each(|device| op.wait_for_device_address(device))?;

    let mut translator = Translator {
        op,
        decoded: &decoded,
        mapped: &mapped,
        arguments: SmallVec::new(),
        privates: Privates::default(),
    };
    for i in 0..arrays.count {
        let argument = translator.translate(i)?;
        translator.arguments.push(argument);
    }
    let block = translator.privates.upload(op)?;
    let mut addresses: SmallVec<[usize; 16]> = SmallVec::with_capacity(arrays.count);
    let mut kinds: SmallVec<[u16; 16]> = SmallVec::with_capacity(arrays.count);
    let mut sizes: SmallVec<[usize; 16]> = SmallVec::with_capacity(arrays.count);
    for (i, (argument, item)) in translator.arguments.iter().zip(&decoded.items).enumerate() {
        let (address, kind, size) = match *argument {
            Argument::Device(device) => (device, BY_VALUE, 0),
            Argument::Private(offset) => (
                block.as_ref().map_or(0, |block| block.memory.start()) + offset,
                BY_VALUE,
                0,
            ),
            // SAFETY: the array has `count` elements.
            Argument::Unchanged => (item.address, unsafe { *arrays.kinds.add(i) }, item.size),
        };
        addresses.push(address);
        kinds.push(kind);
        sizes.push(size);
    }

    // A kernel of LLVM's on another GPU leaves that one's context behind.
    op.env.device.backend.activate()?;
    let span = observe::kernel(op, &decoded.list, &mapped);
    launch(MapArrays {
        count: arrays.count,
        addresses: addresses.as_mut_ptr(),
        sizes: sizes.as_mut_ptr(),
        kinds: kinds.as_mut_ptr(),
    });
    drop(span);

    let has_unlisted = block.is_some() || !twins.is_empty() || device_pointers().next().is_some();
    let work = if has_unlisted {
        op.record_work()?
    } else {
        None
    };
    if let Some(work) = &work {
        op.env.add_work(work, &twins);
        block
            .iter()
            .for_each(|block| block.pending.lock().add(work.clone()));
        device_pointers().for_each(|device| op.env.add_work_on_device(work, device));
    }

    op.leave(&decoded.list, &mapped)
}
