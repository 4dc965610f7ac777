//! LLVM's OpenMP constructs.

use std::ffi::c_int;

use smallvec::SmallVec;

use crate::exec::tasks;
use crate::interpose::gcc::openacc::device as acc_device;
use crate::interpose::images;
use crate::interpose::is_switched_off;
use crate::interpose::libomptarget;
use crate::interpose::llvm::items::{self, Arrays, Item, KernelArguments, Listed, Type};
use crate::interpose::llvm::list::{
    Decoded, Role, decode, host_base, kernel_arguments, strided_block,
};
use crate::interpose::or_exit;
use crate::interpose::sites;
use crate::mapping::tool;
use crate::mapping::{Action, FrontEnd, Origin};
use crate::mapping::{Entry, Flags, Mapped, Requester, device_table, opened_tables};
use crate::runtime::DataConstruct;
use crate::runtime::offload_is_disabled;
use crate::sys::error::{Result, fail};
use crate::sys::host;
use copresent_table::{Count, Owner};
use copresent_table::{POINTER_BYTES, Range};

const DEFAULT_DEVICE: i64 = -1;

/// `None` on the host, and where memory is shared.
#[inline]
fn operation(device: i64, action: Action, caller: usize) -> Result<Option<Requester>> {
    let llvm = libomptarget()?;
    if is_switched_off()? || images::llvm_shares_memory() {
        return Ok(None);
    }
    acc_device::apply_device_setting()?;
    let number = if device == DEFAULT_DEVICE {
        llvm.default_device()
    } else {
        device as c_int
    };
    let origin = Origin::new(FrontEnd::LlvmOpenMp, action, caller);
    if let Some(device) = llvm.device(number)? {
        images::notice_new_libraries(caller);
        return Ok(Some(Requester::now(device_table(device)?, origin)));
    }
    let has_data = || {
        opened_tables()
            .iter()
            .flat_map(|env| env.table.entries())
            .any(|entry| entry.owner != Owner::Image)
    };
    if llvm.device_count() == 0 && !offload_is_disabled() && has_data() {
        fail!(
            NoDevice,
            "{origin} would run on the host, away from the data that is on the device: the program \
             has no LLVM image for this device\n  try: see what `copresent doctor PROGRAM` says"
        );
    }
    Ok(None)
}

/// Our address for a host address, by the entry that holds `anchor`.
type Translate<'a> = &'a dyn Fn(&Entry, usize) -> usize;

struct Arguments<'a> {
    by: &'a Requester,
    listed: &'a Listed,
    decoded: &'a Decoded,
    mapped: &'a Mapped,
    translate: Translate<'a>,
}

impl Arguments<'_> {
    /// The device address of the item's base, if we have mapped it.
    #[inline]
    fn device_base(&self, i: usize) -> Option<usize> {
        let item = &self.listed.items[i];
        match self.decoded.roles[i] {
            Role::Clause(clause) => Some((self.translate)(
                self.mapped.entry(clause)?,
                host_base(item),
            )),
            _ => None,
        }
    }

    fn table_address(&self, anchor: usize, address: usize) -> Option<usize> {
        Some((self.translate)(
            &*self.by.env.entry_for_pointer(anchor)?,
            address,
        ))
    }

    /// A copy of a descriptor or a lambda whose pointers lead to device memory.
    fn patched(
        &self,
        range: Range,
        pointers: impl Iterator<Item = (usize, usize)>,
    ) -> Box<[usize]> {
        // Words, so that the copy is aligned like the original.
        let mut words = vec![0; range.len().div_ceil(POINTER_BYTES)];
        host::with_bytes(range, |bytes| {
            for (word, bytes) in words.iter_mut().zip(bytes.chunks(POINTER_BYTES)) {
                let mut padded = [0; POINTER_BYTES];
                padded[..bytes.len()].copy_from_slice(bytes);
                *word = usize::from_ne_bytes(padded);
            }
        });
        for (slot, anchor) in pointers.filter(|&(slot, _)| range.holds(slot)) {
            let word = &mut words[(slot - range.start()) / POINTER_BYTES];
            *word = self.table_address(anchor, *word).unwrap_or(*word);
        }
        words.into()
    }

    /// The item that libomptarget should see. Copies that it points to go into `copies`.
    #[inline]
    fn rewrite(&self, i: usize, copies: &mut Vec<Box<[usize]>>) -> Item {
        let (items, item) = (&self.listed.items, self.listed.items[i]);
        let literal = |value| Item {
            base: value,
            begin: value,
            size: 0,
            kind: Type::LITERAL | (item.kind & Type::PARAMETER),
            ..item
        };
        if !item.is(Type::PARAMETER) {
            return literal(0);
        }
        if let Some(device) = self.device_base(i) {
            return literal(device);
        }
        let mut private =
            |range: Range, base: usize, pointers: &mut dyn Iterator<Item = (usize, usize)>| {
                let copy = self.patched(range, pointers);
                let begin = copy.as_ptr() as usize;
                copies.push(copy);
                let base = begin.wrapping_add(base.wrapping_sub(range.start()));
                Item {
                    base,
                    begin,
                    kind: Type::PRIVATE | Type::TO | Type::PARAMETER,
                    ..item
                }
            };
        let mut captures = items[i + 1..]
            .iter()
            .filter(|capture| capture.is_capture())
            .map(|capture| (capture.base, capture.begin))
            .peekable();
        match (self.decoded.roles[i], item.range()) {
            (Role::Descriptor { data }, Some(range)) => private(
                range,
                item.base,
                &mut [(items[data].base, items[data].begin)].into_iter(),
            ),
            _ if item.kind.contains(Type::PRIVATE | Type::ATTACH) => {
                match Range::between(item.base, item.base + item.size) {
                    Some(range) => {
                        private(range, item.base, &mut [(item.base, item.begin)].into_iter())
                    }
                    None => item,
                }
            }
            (_, Some(range))
                if item.kind.contains(Type::PRIVATE | Type::TO) && captures.peek().is_some() =>
            {
                private(range, item.base, &mut captures)
            }
            _ if item.is(Type::POINTER_AND_OBJECT) => literal(host_base(&item)),
            // flang 19 gives an absent optional array its full size, at a null address.
            _ if item.begin == 0 && item.is(Type::TO | Type::FROM) => literal(0),
            _ => item,
        }
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_auto___tgt_target_kernel(
    caller: usize,
    location: usize,
    device: i64,
    teams: i32,
    threads: i32,
    kernel: usize,
    arguments: *mut KernelArguments,
) -> c_int {
    or_exit(|| {
        let original = libomptarget()?.functions.__tgt_target_kernel;
        // SAFETY: the other arguments are the program's, and `arguments` is a whole list.
        let launch = |arguments: *mut KernelArguments| unsafe {
            original(location, device, teams, threads, kernel, arguments.cast())
        };
        // SAFETY: the location is the program's.
        let site = unsafe { sites::of_llvm_construct(location, Some(kernel), caller) };
        let Some(by) = operation(device, Action::Kernel, site)? else {
            return Ok(launch(arguments));
        };
        let arguments = kernel_arguments(&by, arguments)?;
        // SAFETY: the arguments are the program's.
        unsafe { run_kernel(&by, arguments, launch) }
    })
}

/// # Safety
/// The arguments must be ones that an LLVM compiler made.
#[inline]
unsafe fn run_kernel(
    by: &Requester,
    mut arguments: KernelArguments,
    launch: impl FnOnce(*mut KernelArguments) -> c_int,
) -> Result<c_int> {
    // SAFETY: the caller vouches for the list.
    let listed = unsafe { items::read(arguments.arrays, arguments.count as usize, by.origin) }?;
    let mut decoded = decode(by, &listed)?;
    tasks::wait_for_earlier(by, &decoded.list);
    let mapped = by.enter(&decoded.list, Count::Structured)?;
    if by.may_have_to_wait() {
        (decoded.list.device_addresses.iter())
            .try_for_each(|&device| by.wait_for_device_address(device))?;
    }

    let failed = by.with_llvm_twins(|translate| {
        let rewriter = Arguments {
            by,
            listed: &listed,
            decoded: &decoded,
            mapped: &mapped,
            translate,
        };
        let mut copies = Vec::new();
        let (mut bases, mut begins, mut sizes, mut types): (
            SmallVec<[_; 16]>,
            SmallVec<[_; 16]>,
            SmallVec<[_; 16]>,
            SmallVec<[_; 16]>,
        ) = (0..listed.items.len())
            .map(|i| rewriter.rewrite(i, &mut copies))
            .map(|item| (item.base, item.begin, item.size as i64, item.kind.bits()))
            .collect();
        arguments.arrays = Arrays {
            bases: bases.as_mut_ptr(),
            begins: begins.as_mut_ptr(),
            sizes: sizes.as_mut_ptr(),
            types: types.as_mut_ptr(),
            names: arguments.arrays.names,
            mappers: std::ptr::null_mut(),
        };
        // The kernel's own task is asynchronous already, and must end before we unmap.
        arguments.flags &= !KernelArguments::NOWAIT;
        let _span = tool::kernel(by, &decoded.list, &mapped);
        launch(&mut arguments)
    })?;
    if failed != 0 {
        // The program now runs the region on the host, whose data must stay as it is.
        decoded
            .list
            .clauses
            .iter_mut()
            .for_each(|clause| clause.flags -= Flags::TO_HOST);
    }
    by.leave(&decoded.list, &mapped).map(|()| failed)
}

/// # Safety
/// The arrays must be a list of `count` items that an LLVM compiler made.
unsafe fn data_construct(by: &Requester, arrays: Arrays, count: usize) -> Result<()> {
    // SAFETY: the caller vouches for the list.
    let listed = unsafe { items::read(arrays, count, by.origin) }?;
    if by.origin.action == Action::Exit {
        return exit(by, listed);
    }
    let decoded = decode(by, &listed)?;
    tasks::wait_for_earlier(by, &decoded.list);
    if by.origin.action == Action::Update {
        by.update(&decoded.list)?;
        for item in listed.items.iter().filter(|item| item.is(Type::STRIDED)) {
            if let Some((start, shape)) = strided_block(by, item)? {
                by.update_block(start, &shape, item.flags())?;
            }
        }
        return Ok(());
    }
    let mapped = by.enter(&decoded.list, Count::Dynamic)?;
    let arguments = Arguments {
        by,
        listed: &listed,
        decoded: &decoded,
        mapped: &mapped,
        translate: &Entry::device_address,
    };
    for (i, item) in listed
        .items
        .iter()
        .enumerate()
        .filter(|(_, item)| item.is(Type::RETURN))
    {
        let fallback = if item.is(Type::NULL_IF_ABSENT) {
            0
        } else {
            host_base(item)
        };
        let device = arguments
            .device_base(i)
            .or_else(|| arguments.table_address(item.begin, host_base(item)));
        // SAFETY: the array has `count` elements, and the program reads this one back.
        unsafe { *arrays.bases.add(i) = device.unwrap_or(fallback) };
    }
    Ok(())
}

fn exit(by: &Requester, listed: Listed) -> Result<()> {
    let decoded = decode(by, &listed)?;
    tasks::wait_for_earlier(by, &decoded.list);
    by.exit(&decoded.list)
}

macro_rules! data_entry_point {
    ($name:ident, $original:ident, $action:ident) => {
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name(
            caller: usize,
            location: usize,
            device: i64,
            count: i32,
            bases: *mut usize,
            begins: *mut usize,
            sizes: *mut i64,
            types: *mut u64,
            names: *mut usize,
            mappers: *mut usize,
        ) {
            // SAFETY: the arguments are the program's.
            or_exit(|| unsafe {
                let original: DataConstruct = libomptarget()?.functions.$original;
                let arrays = Arrays {
                    bases,
                    begins,
                    sizes,
                    types,
                    names,
                    mappers,
                };
                let site = sites::of_llvm_construct(location, None, caller);
                match operation(device, Action::$action, site)? {
                    Some(by) => data_construct(&by, arrays, count as usize)?,
                    None => original(
                        location, device, count, bases, begins, sizes, types, names, mappers,
                    ),
                }
                Ok(())
            });
        }
    };
}

data_entry_point!(
    copresent_auto___tgt_target_data_begin_mapper,
    __tgt_target_data_begin_mapper,
    Enter
);
data_entry_point!(
    copresent_auto___tgt_target_data_end_mapper,
    __tgt_target_data_end_mapper,
    Exit
);
data_entry_point!(
    copresent_auto___tgt_target_data_update_mapper,
    __tgt_target_data_update_mapper,
    Update
);
