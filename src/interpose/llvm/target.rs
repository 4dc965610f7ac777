//! LLVM's OpenMP constructs.

use std::ffi::c_int;

use copresent_abi::llvm::Dialect;
use copresent_table::Owner;

use crate::exec::Construct;
use crate::interpose::gcc::openacc::device::in_region;
use crate::interpose::llvm::items::{self, Arrays, KernelArguments, Listed, Type};
use crate::interpose::llvm::list::{Outcome, decode, host_base, kernel_arguments, strided_block};
use crate::interpose::llvm::{chain, kernel};
use crate::interpose::sections;
use crate::interpose::{images, libomptarget, note_action, or_exit, passes_through, sites};
use crate::mapping::current;
use crate::mapping::{Action, FrontEnd, Origin, Requester, device_table, opened_tables};
use crate::runtime::{DataConstruct, Libomptarget, offload_is_disabled};
use crate::sys::error::{Result, fail};
use crate::sys::settings::settings;

const DEFAULT_DEVICE: i64 = -1;

/// `None` on the host, and where memory is shared.
#[inline]
fn operation(device: i64, action: Action, caller: usize) -> Result<Option<Requester>> {
    let llvm = libomptarget()?;
    if passes_through()? || images::llvm_shares_memory() {
        return Ok(None);
    }
    images::warn_if_gcc_keeps_own_table();
    current::steer_llvm(llvm, in_region)?;
    note_action(action);
    let number = if device == DEFAULT_DEVICE {
        llvm.default_device()
    } else {
        device as c_int
    };
    let origin = Origin::new(FrontEnd::of_libomptarget(), action, caller);
    if llvm.dialect == Dialect::Intel {
        require_intels_device(llvm, origin)?;
    }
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
        let why = match llvm.dialect {
            Dialect::Llvm => {
                "the program has no LLVM image for this device\n  try: see what `copresent doctor \
                 PROGRAM` says"
            }
            Dialect::Intel => {
                "Intel's runtime finds no device\n  try: install its OpenCL CPU runtime, and set \
                 LIBOMPTARGET_PLUGIN=opencl LIBOMPTARGET_DEVICETYPE=cpu"
            }
        };
        fail!(
            NoDevice,
            "{origin} would run on the host, away from the data that is on the device: {why}"
        );
    }
    Ok(None)
}

/// Intel's runtime takes a default device that it lacks for device 0.
fn require_intels_device(intel: &Libomptarget, origin: Origin) -> Result<()> {
    let Some(number) = settings()?.device_num.filter(|&number| number > 0) else {
        return Ok(());
    };
    let count = intel.device_count() as usize;
    if (1..=number).contains(&count) {
        fail!(
            NoDevice,
            "{origin} cannot run on device {number}: the last of Intel's runtime is {}\n  \
             try: COPRESENT_CPU_DEVICES={count}",
            count - 1
        );
    }
    Ok(())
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
        let llvm = libomptarget()?;
        let original = llvm.functions.__tgt_target_kernel;
        // SAFETY: the other arguments are the program's, and `arguments` is a whole list.
        let launch = |arguments: *mut KernelArguments| unsafe {
            let _inside = images::enter_llvm(llvm, || llvm.load_images(device as c_int));
            let kernel = images::llvm_kernel(kernel);
            original(location, device, teams, threads, kernel, arguments.cast())
        };
        // SAFETY: the location is the program's.
        let site = unsafe { sites::of_llvm_construct(location, Some(kernel), caller) };
        let pass_through = || match chain::is_attempted() {
            true => {
                chain::decline();
                0
            }
            false => launch(arguments),
        };
        let Some(by) = operation(device, Action::Kernel, site)? else {
            return Ok(pass_through());
        };
        let read = kernel_arguments(&by, arguments)?;
        if !read.has_list() {
            return Ok(pass_through());
        }
        // SAFETY: the arguments are the program's.
        unsafe { kernel::run(&by, kernel, read, launch) }
    })
}

/// # Safety
/// The arrays must be a list of `count` items that an LLVM compiler made.
unsafe fn data_construct(by: &Requester, arrays: Arrays, count: usize) -> Result<()> {
    // SAFETY: the caller vouches for the list.
    let listed = unsafe { items::read(arrays, count, by.origin) }?;
    let mut decoded = decode(by, &listed)?;
    if chain::is_attempted() {
        let by = chain::queue(*by, listed.items.iter().any(|item| item.is(Type::FROM)))?;
        return sections::perform(&by, &mut decoded.list)
            .and_then(|()| update_strided(&by, &listed));
    }
    if by.origin.action != Action::Enter {
        sections::perform(by, &mut decoded.list)?;
        return update_strided(by, &listed);
    }
    let mapped = Construct::new(by, &decoded.list).enter(std::mem::take)?;
    for (i, item) in listed
        .items
        .iter()
        .enumerate()
        .filter(|(_, item)| item.is(Type::RETURN))
    {
        let own = match decoded.outcomes[i] {
            Outcome::Clause(clause) => mapped.entry(clause).cloned(),
            _ => None,
        };
        let address = match own.or_else(|| by.env.entry_for_pointer(item.begin)) {
            Some(entry) => {
                by.expose(&entry)?;
                entry.device_address(host_base(item))
            }
            None if item.is(Type::NULL_IF_ABSENT) => 0,
            None => host_base(item),
        };
        // SAFETY: the array has `count` elements, and the program reads this one back.
        unsafe { *arrays.bases.add(i) = address };
    }
    Ok(())
}

#[inline]
fn update_strided(by: &Requester, listed: &Listed) -> Result<()> {
    for item in listed.items.iter().filter(|item| item.is(Type::STRIDED)) {
        if let Some((start, shape)) = strided_block(by, item)? {
            let clause = item.clause(shape.source_range(start)?);
            Construct::update_block(by, clause, &shape)?;
        }
    }
    Ok(())
}

/// Another stream's task could find a new entry before its data has come.
fn may_be_queued(by: &Requester) -> bool {
    by.origin.action == Action::Update && by.env.device.fast_paths().is_some()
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
                    Some(by) if !chain::is_attempted() || may_be_queued(&by) => {
                        data_construct(&by, arrays, count as usize)?
                    }
                    _ if chain::is_attempted() => chain::decline(),
                    _ => {
                        sections::forget();
                        original(
                            location, device, count, bases, begins, sizes, types, names, mappers,
                        );
                    }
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
