//! Rewrites a GCC kernel's map list into plain device addresses.

use std::cell::Cell;

use copresent_table::{POINTER_BYTES, Range};
use smallvec::SmallVec;

use crate::device::ALIGNMENT;
use crate::exec::{self, DeviceAddresses, LaunchCache, Launcher, Translation};
use crate::interpose::gcc::arrays::{BY_VALUE, Columns, MapArrays, OwnedMap};
use crate::interpose::gcc::direct::Direct;
use crate::interpose::gcc::list::{Decoded, Item, Items, Kind, decode};
use crate::mapping::globals::{self, Compiler};
use crate::mapping::{Absent, MapList, Requester};
use crate::sys::error::Result;
use crate::sys::host::{self, ProcessMemory};
use crate::sys::tenants;

/// What the kernel gets for an item.
#[derive(Clone, Copy, PartialEq)]
enum Argument {
    Device(usize),
    /// At this offset in the kernel's block of private descriptors and pointers.
    Private(usize),
    /// libgomp maps the item itself.
    Unchanged,
}

struct Translator<'t, 'a> {
    items: &'t [Item],
    translation: &'t mut Translation<'a>,
    arguments: SmallVec<[Argument; 16]>,
}

impl Translator<'_, '_> {
    fn mapped_address(&self, item: &Item, address: usize) -> Option<usize> {
        self.translation.by_clause(item.clause?, address)
    }

    #[inline]
    fn translate(&mut self, i: usize) -> Result<Argument> {
        let item = &self.items[i];
        // The kernel gets only an iterator's first element.
        if item.is_element && i > 0 && self.items[i - 1].position == item.position {
            return Ok(Argument::Unchanged);
        }
        if let Some(device) = self.mapped_address(item, item.address) {
            return Ok(Argument::Device(device));
        }
        Ok(match item.kind {
            _ if item.address == 0 => Argument::Device(0),
            Kind::Unused => Argument::Device(0),
            // libgomp must not see an iterator.
            Kind::ZeroLength(_) if item.is_element => Argument::Device(item.address),
            Kind::Data(_, if_absent) if item.size == 0 || if_absent == Absent::Skip => {
                Argument::Device(item.address)
            }
            Kind::Data(..) | Kind::ZeroLength(_) | Kind::Value | Kind::DevicePointer => {
                Argument::Unchanged
            }
            Kind::Struct => {
                let mut members = self.items[i + 1..].iter().take(item.size);
                let device = members.find_map(|member| self.mapped_address(member, item.address));
                Argument::Device(device.unwrap_or(item.address))
            }
            Kind::Descriptor => match self.translation.of_slot(item.address) {
                Some(device) => Argument::Device(device),
                None => {
                    let descriptor = Range::new(item.address, item.size)?;
                    Argument::Private(self.translation.privates.copy(descriptor))
                }
            },
            Kind::PrivateDescriptor => {
                let (descriptor, privates) = (
                    Range::new(item.address, item.size)?,
                    &mut self.translation.privates,
                );
                Argument::Private(privates.copy_to_write(descriptor, POINTER_BYTES))
            }
            Kind::PrivateData { alignment_bits } => self.copy_private_array(i, alignment_bits)?,
            Kind::Pointer { .. } => self.translate_pointer(i)?,
            Kind::Attach | Kind::Detach { .. } | Kind::UseDevice { .. } => {
                let device = self.translation.by_anchor(item.address, item.address);
                Argument::Device(device.unwrap_or(item.address))
            }
        })
    }

    fn copy_private_array(&mut self, i: usize, alignment_bits: u8) -> Result<Argument> {
        let (item, privates) = (&self.items[i], &mut self.translation.privates);
        let (Some(data), Argument::Private(descriptor)) = (
            Range::unless_empty(item.address, item.size)?,
            self.arguments[i - 1],
        ) else {
            return Ok(Argument::Device(item.address));
        };
        let offset =
            privates.copy_to_write(data, 1 << ALIGNMENT.ilog2().min(alignment_bits.into()));
        privates.set_inner_pointer(descriptor, offset);
        Ok(Argument::Private(offset))
    }

    fn translate_pointer(&mut self, i: usize) -> Result<Argument> {
        let item = self.items[i];
        let value = host::read_pointer(item.address);
        let anchor = item.anchor(value);
        // The pointer to a scalar or to a `deviceptr` array goes with it, to libgomp.
        let previous =
            (i.checked_sub(1)).map(|previous| (self.items[previous], self.arguments[previous]));
        if let Some((target, Argument::Unchanged)) = previous
            && !target.is_element
            && target.address == anchor
            && matches!(
                target.kind,
                Kind::Data(..) | Kind::DevicePointer | Kind::Pointer { .. }
            )
        {
            return Ok(Argument::Unchanged);
        }
        let translation = &mut *self.translation;
        if let Some(device) = translation.of_slot(item.address) {
            return Ok(Argument::Device(device));
        }
        let offset = translation
            .privates
            .copy(Range::new(item.address, POINTER_BYTES)?);
        let target = Range::between(anchor, anchor.wrapping_add(1));
        match target.and_then(|target| translation.privates.offset_of(target)) {
            _ if value == 0 => {}
            Some(target) => {
                (translation.privates).set_inner_pointer(offset, target.wrapping_sub(item.size))
            }
            None => {
                let device = translation.by_anchor(anchor, value);
                translation
                    .privates
                    .set_pointer(offset, device.unwrap_or(value));
            }
        }
        Ok(Argument::Private(offset))
    }
}

struct Rewritten {
    for_libgomp: OwnedMap,
    direct: Option<Direct>,
}

struct Kernel<'a, F> {
    by: &'a Requester,
    function: usize,
    given: Columns<'a>,
    /// OpenACC's gangs, workers and lanes.
    dimensions: Option<[u32; 3]>,
    start: F,
    /// Known once the list is decoded. The same items may then stand for other elements next time.
    has_iterator: Cell<bool>,
}

impl<F: FnMut(MapArrays)> Launcher for Kernel<'_, F> {
    type Item = (usize, usize, u16);
    type Decoded = Items;
    type Rewritten = Rewritten;

    fn kernel(&self) -> Option<globals::Kernel> {
        Some(globals::Kernel {
            compiler: Compiler::Gcc,
            address: tenants::stamp(self.function),
        })
    }

    #[inline]
    fn items(&self) -> impl ExactSizeIterator<Item = Self::Item> {
        let Columns {
            addresses,
            sizes,
            kinds,
        } = self.given;
        let items = addresses.iter().zip(sizes).zip(kinds);
        items.map(|((&address, &size), &kind)| {
            (if kind as u8 == BY_VALUE { 0 } else { address }, size, kind)
        })
    }

    #[inline]
    fn may_repeat(&self) -> bool {
        !self.has_iterator.get()
    }

    #[inline]
    fn device_addresses(&self, addresses: &mut DeviceAddresses) -> Result<()> {
        Ok(self.given.device_addresses(&ProcessMemory, addresses)?)
    }

    fn decode(&self, by: &Requester) -> Result<(MapList, Self::Decoded)> {
        let mut decoded = Decoded::default();
        decode(by, self.given, &mut decoded)?;
        (self.has_iterator).set(decoded.items.iter().any(|item| item.is_element));
        Ok((decoded.list, decoded.items))
    }

    fn rewrite(&self, items: &Self::Decoded, translation: &mut Translation) -> Result<Rewritten> {
        let mut translator = Translator {
            items,
            translation,
            arguments: SmallVec::new(),
        };
        for i in 0..items.len() {
            let argument = translator.translate(i)?;
            translator.arguments.push(argument);
        }
        let privates = translator.translation.upload()?;
        let mut rewritten = OwnedMap::from(self.given);
        for (item, argument) in items.iter().zip(&translator.arguments) {
            let i = item.position;
            match *argument {
                Argument::Device(device) => rewritten.pass_by_value(i, device),
                Argument::Private(offset) => rewritten.pass_by_value(i, privates + offset),
                Argument::Unchanged => {}
            }
        }
        let addresses = translator.arguments.iter().map(|argument| match *argument {
            Argument::Device(device) => Some(device),
            Argument::Private(offset) => Some(privates + offset),
            Argument::Unchanged => None,
        });
        let privates = || (privates, translator.translation.privates.bytes().to_vec());
        let direct = self.dimensions.and_then(|_| {
            Direct::new(
                self.by,
                self.function,
                (self.given, items),
                addresses,
                privates,
            )
        });
        Ok(Rewritten {
            for_libgomp: rewritten,
            direct,
        })
    }

    #[inline]
    fn launch(&mut self, rewritten: &mut Rewritten) -> Result<bool> {
        // A kernel of LLVM's on another GPU leaves that one's context behind.
        self.by.env.device.backend.activate()?;
        if let (Some(direct), Some(dimensions)) = (&mut rewritten.direct, self.dimensions)
            && direct.launch(self.by, self.given, dimensions)?
        {
            return Ok(true);
        }
        rewritten.for_libgomp.take_values(self.given);
        (self.start)(rewritten.for_libgomp.arrays());
        Ok(true)
    }
}

/// Maps a kernel's data, calls `start` with the list that libgomp should see, and unmaps.
/// An OpenACC kernel, which has dimensions, may be launched without it.
///
/// # Safety
/// The arrays must be a map list that GCC made.
#[inline]
pub unsafe fn run(
    by: &Requester,
    function: usize,
    arrays: MapArrays,
    dimensions: Option<[u32; 3]>,
    start: impl FnMut(MapArrays),
) -> Result<()> {
    thread_local! {
        static CACHE: LaunchCache<(usize, usize, u16), Rewritten> = const { LaunchCache::new() };
    }
    // SAFETY: the caller vouches for the list.
    let given = unsafe { arrays.columns() };
    exec::launch(
        by,
        &CACHE,
        &mut Kernel {
            by,
            function,
            given,
            dimensions,
            start,
            has_iterator: Cell::new(false),
        },
    )
}
