//! Rewrites an LLVM kernel's map list into plain device addresses.

use std::ffi::c_int;

use copresent_abi::{SourceName, intel};
use copresent_table::{POINTER_BYTES, Range};
use smallvec::SmallVec;

use crate::exec::{self, DeviceAddresses, LaunchCache, Launcher, Translation};
use crate::interpose::images::llvm_kernel;
use crate::interpose::llvm::items::{self, Arrays, Item, KernelArguments, Listed, Type};
use crate::interpose::llvm::list::{Outcome, decode, host_base};
use crate::interpose::llvm::{chain, direct, queued};
use crate::mapping::globals::{self, Compiler};
use crate::mapping::{MapList, Requester};
use crate::sys::error::Result;
use crate::sys::{host, loader};

/// What libomptarget gets for an item.
enum Argument {
    Literal(usize),
    /// The item as this launch has it.
    Unchanged,
    /// A copy of a descriptor or a lambda whose pointers lead to device memory, at an offset among
    /// the private copies.
    Private {
        offset: usize,
        copied: Range,
    },
}

/// The list that libomptarget sees.
#[derive(Default)]
struct Rewritten {
    bases: SmallVec<[usize; 16]>,
    begins: SmallVec<[usize; 16]>,
    sizes: SmallVec<[i64; 16]>,
    types: SmallVec<[u64; 16]>,
    /// The items whose values are filled in at each launch.
    values: SmallVec<[u32; 16]>,
    /// What private items point into.
    privates: Box<[usize]>,
}

fn private_copy(
    translation: &mut Translation,
    copied: Range,
    pointers: impl IntoIterator<Item = (usize, usize)>,
) -> Argument {
    let offset = translation.privates.copy(copied);
    let is_inside = |slot| Range::new(slot, POINTER_BYTES).is_ok_and(|slot| copied.contains(slot));
    for (slot, anchor) in pointers.into_iter().filter(|&(slot, _)| is_inside(slot)) {
        if let Some(device) = translation.by_array(anchor, host::read_pointer(slot)) {
            (translation.privates).set_pointer(offset + (slot - copied.start()), device);
        }
    }
    Argument::Private { offset, copied }
}

fn translate(
    items: &[Item],
    i: usize,
    outcome: Outcome,
    translation: &mut Translation,
) -> Argument {
    let item = &items[i];
    if item.is(intel::LOOP_NEST) {
        return Argument::Unchanged;
    } else if !item.is(Type::PARAMETER) {
        return Argument::Literal(0);
    }
    if let Outcome::Clause(clause) = outcome
        && let Some(device) = translation.by_clause(clause, host_base(item))
    {
        return Argument::Literal(device);
    }
    let captures = items[i + 1..].iter().filter(|capture| capture.is_capture());
    let mut captures = captures
        .map(|capture| (capture.base, capture.begin))
        .peekable();
    match (outcome, item.range()) {
        (Outcome::Descriptor { data }, Some(range)) => {
            private_copy(translation, range, [(items[data].base, items[data].begin)])
        }
        _ if item.kind.contains(Type::PRIVATE | Type::ATTACH) => {
            Range::between(item.base, item.base.wrapping_add(item.size))
                .map_or(Argument::Unchanged, |range| {
                    private_copy(translation, range, [(item.base, item.begin)])
                })
        }
        (_, Some(range))
            if item.kind.contains(Type::PRIVATE | Type::TO) && captures.peek().is_some() =>
        {
            private_copy(translation, range, captures)
        }
        _ if item.is(Type::POINTER_AND_OBJECT) => Argument::Literal(host_base(item)),
        // flang 19 gives an absent optional array its full size, at a null address.
        _ if item.begin == 0 && item.is(Type::TO | Type::FROM) => Argument::Literal(0),
        _ => Argument::Unchanged,
    }
}

struct Kernel<'a, F> {
    by: &'a Requester,
    host_address: usize,
    arguments: KernelArguments,
    listed: Listed,
    start: F,
    status: c_int,
}

type Key = (usize, usize, usize, u64, usize);

impl<F: FnMut(*mut KernelArguments) -> c_int> Launcher for Kernel<'_, F> {
    type Item = Key;
    type Decoded = SmallVec<[Outcome; 16]>;
    type Rewritten = Rewritten;

    fn kernel(&self) -> Option<globals::Kernel> {
        Some(globals::Kernel {
            compiler: Compiler::Llvm,
            address: llvm_kernel(self.host_address),
        })
    }

    #[inline]
    fn items(&self) -> impl ExactSizeIterator<Item = Key> {
        self.listed.items.iter().map(|item| {
            let (base, begin) = if item.is_value() {
                (0, 0)
            } else {
                (item.base, item.begin)
            };
            let name = item.name.map_or(0, SourceName::address);
            (base, begin, item.size, item.kind.bits(), name)
        })
    }

    #[inline]
    fn may_repeat(&self) -> bool {
        self.listed.expansions.is_empty()
    }

    #[inline]
    fn device_addresses(&self, addresses: &mut DeviceAddresses) -> Result<()> {
        addresses.extend(self.listed.items.iter().filter_map(Item::device_address));
        Ok(())
    }

    fn decode(&self, by: &Requester) -> Result<(MapList, Self::Decoded)> {
        decode(by, &self.listed).map(|decoded| (decoded.list, decoded.outcomes))
    }

    fn rewrite(
        &self,
        outcomes: &Self::Decoded,
        translation: &mut Translation,
    ) -> Result<Rewritten> {
        let items = &self.listed.items;
        let arguments: SmallVec<[_; 16]> = (0..items.len())
            .map(|i| translate(items, i, outcomes[i], translation))
            .collect();
        let mut list = Rewritten {
            privates: translation.privates.on_host(),
            ..Rewritten::default()
        };
        for (i, (item, argument)) in items.iter().zip(arguments).enumerate() {
            let (base, begin, size, kind) = match argument {
                // Intel's runtime tells a pointer from a number by its size.
                Argument::Literal(value) => (
                    value,
                    value,
                    POINTER_BYTES,
                    Type::LITERAL | (item.kind & Type::PARAMETER),
                ),
                // A small constant is left to the runtime, which would copy it back.
                Argument::Unchanged
                    if item.kind.contains(Type::IMPLICIT | Type::FROM)
                        && loader::is_constant(item.begin) =>
                {
                    (item.base, item.begin, item.size, item.kind - Type::FROM)
                }
                Argument::Unchanged => (item.base, item.begin, item.size, item.kind),
                Argument::Private { offset, copied } => {
                    let begin = list.privates.as_ptr() as usize + offset;
                    let base = begin.wrapping_add(item.base.wrapping_sub(copied.start()));
                    (
                        base,
                        begin,
                        item.size,
                        Type::PRIVATE | Type::TO | Type::PARAMETER,
                    )
                }
            };
            list.bases.push(base);
            list.begins.push(begin);
            list.sizes.push(size as i64);
            list.types.push(kind.bits());
            if item.is_value() && item.is(Type::PARAMETER) {
                list.values.push(i as u32);
            }
        }
        Ok(list)
    }

    #[inline]
    fn launch(&mut self, list: &mut Rewritten) -> Result<bool> {
        for i in list.values.iter().map(|&i| i as usize) {
            let item = &self.listed.items[i];
            (list.bases[i], list.begins[i]) = (item.base, item.begin);
        }
        self.arguments.arrays = Arrays {
            bases: list.bases.as_mut_ptr(),
            begins: list.begins.as_mut_ptr(),
            sizes: list.sizes.as_mut_ptr(),
            types: list.types.as_mut_ptr(),
            names: self.arguments.arrays.names,
            mappers: std::ptr::null_mut(),
        };
        // The kernel's own task is asynchronous already, and must end before we unmap.
        self.arguments.flags &= !KernelArguments::NOWAIT;
        self.status = match direct::gpu(self.by)? {
            // SAFETY: the arrays have just been set to the whole list.
            Some(gpu) => unsafe {
                direct::launch(
                    self.by,
                    gpu,
                    self.host_address,
                    self.arguments,
                    &mut self.start,
                )
            }?,
            None => (self.start)(&mut self.arguments),
        };
        Ok(self.status == 0)
    }
}

/// Maps a kernel's data, calls `start` with the arguments that libomptarget should see, and unmaps.
/// Returns what `start` does.
///
/// # Safety
/// The arguments must be ones that an LLVM compiler made.
#[inline]
pub unsafe fn run(
    by: &Requester,
    host_address: usize,
    arguments: KernelArguments,
    start: impl FnMut(*mut KernelArguments) -> c_int,
) -> Result<c_int> {
    thread_local! {
        static CACHE: LaunchCache<Key, Rewritten> = const { LaunchCache::new() };
    }
    // SAFETY: the caller vouches for the list.
    let listed = unsafe { items::read(arguments.arrays, arguments.count as usize, by.origin) }?;
    let mut by = *by;
    if chain::is_attempted() {
        let Some(reaches_host) = queued::reaches_host(&by, &listed)? else {
            chain::decline();
            return Ok(0);
        };
        by = chain::queue(by, reaches_host)?;
    }
    let by = &by;
    let mut kernel = Kernel {
        by,
        host_address,
        listed,
        arguments,
        start,
        status: 0,
    };
    exec::launch(by, &CACHE, &mut kernel).map(|()| kernel.status)
}
