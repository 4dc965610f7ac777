//! Device images, from whose tables we learn the declared globals.

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_int, c_uint};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use copresent_setup::DeviceKind;

use crate::device;
use crate::interpose::is_switched_off;
use crate::interpose::or_exit;
use crate::interpose::{libgomp, libomptarget};
use crate::mapping::FrontEnd;
use crate::mapping::globals::{self, Declared};
use crate::sys::loader;
use copresent_table::Range;

static LLVM_SHARES_MEMORY: AtomicBool = AtomicBool::new(false);

/// Whether LLVM code says `requires unified_shared_memory`, and so maps nothing.
pub fn llvm_shares_memory() -> bool {
    LLVM_SHARES_MEMORY.load(Ordering::Relaxed)
}

#[repr(C)]
pub struct GccTable {
    _functions: [usize; 2],
    variables: *const [usize; 2],
    variables_end: *const [usize; 2],
}

/// The CPU device calls this from inside libgomp's start-up, so it must not ask libgomp anything.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_auto_GOMP_offload_register_ver(
    _caller: usize,
    version: c_uint,
    table: &GccTable,
    device_type: c_int,
    image: usize,
) {
    const LINK: usize = 1 << (usize::BITS - 1);
    let key = std::ptr::from_ref(table) as usize;
    or_exit(|| {
        // SAFETY: the arguments are the program's, and the table lists address and size pairs.
        let variables = unsafe {
            (libgomp()?.functions.GOMP_offload_register_ver)(version, key, device_type, image);
            elements(table.variables, table.variables_end)
        };
        let declared = variables.iter().filter_map(|&[address, size]| {
            let host = Range::between(address, address + (size & !LINK))?;
            Some(Declared {
                image: key,
                front_end: FrontEnd::OpenAcc,
                host,
                name: None,
                is_link: size & LINK != 0,
            })
        });
        if !is_switched_off()? {
            globals::declare(declared.collect());
        }
        Ok(())
    });
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_auto_GOMP_offload_unregister_ver(
    _caller: usize,
    version: c_uint,
    table: usize,
    device_type: c_int,
    image: usize,
) {
    or_exit(|| {
        globals::undeclare(table);
        // SAFETY: the arguments are the program's.
        unsafe {
            (libgomp()?.functions.GOMP_offload_unregister_ver)(version, table, device_type, image)
        };
        Ok(())
    });
}

/// Code for the CPU device has no image to register itself, so its plugin must look for the globals
/// of libraries that come later. A new library shows itself by calling from a new place.
#[inline]
pub fn notice_new_libraries(caller: usize) {
    const PAGE_BITS: u32 = 12;
    thread_local! {
        static SEEN_PAGES: [Cell<usize>; 64] = const { [const { Cell::new(0) }; 64] };
    }
    let page = caller >> PAGE_BITS;
    if SEEN_PAGES.with(|seen| seen[page % seen.len()].replace(page)) != page {
        register_cpu_globals();
    }
}

#[cold]
fn register_cpu_globals() {
    static SCANNED_AT: AtomicU64 = AtomicU64::new(0);
    let loads = loader::load_count();
    if device::chosen_kind().is_ok_and(|kind| kind == DeviceKind::Cpu)
        && SCANNED_AT.swap(loads, Ordering::Relaxed) != loads
    {
        device::register_cpu_globals();
    }
}

/// # Safety
/// The pointers must bound one array, or both be null.
unsafe fn elements<'a, T>(start: *const T, end: *const T) -> &'a [T] {
    match (end as usize).saturating_sub(start as usize) / size_of::<T>() {
        0 => &[],
        // SAFETY: the caller vouches for the array.
        count => unsafe { std::slice::from_raw_parts(start, count) },
    }
}

#[repr(C)]
pub struct LlvmImages {
    _count: i32,
    _images: usize,
    entries: usize,
    entries_end: usize,
}

#[repr(C)]
#[derive(Clone, Copy)]
struct Llvm19Entry {
    address: usize,
    name: *const c_char,
    size: usize,
    flags: u32,
    data: u32,
}

#[repr(C)]
struct Llvm20Entry {
    reserved: u64,
    version: u16,
    kind: u16,
    flags: u32,
    address: usize,
    name: *const c_char,
    size: usize,
    data: u64,
    _auxiliary: usize,
}

/// # Safety
/// The descriptor must be one that the linker wrapper made.
unsafe fn llvm_entries(images: &LlvmImages) -> Vec<Llvm19Entry> {
    // SAFETY: either layout is read within the table; only the newer starts with these three values.
    unsafe {
        let newer = elements(
            images.entries as *const Llvm20Entry,
            images.entries_end as *const _,
        );
        if newer
            .first()
            .is_none_or(|entry| (entry.reserved, entry.version, entry.kind) != (0, 1, 1))
        {
            return elements(
                images.entries as *const Llvm19Entry,
                images.entries_end as *const _,
            )
            .to_vec();
        }
        let older = |&Llvm20Entry {
                         address,
                         name,
                         size,
                         flags,
                         data,
                         ..
                     }| Llvm19Entry {
            address,
            name,
            size,
            flags,
            data: data as u32,
        };
        newer.iter().map(older).collect()
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_auto___tgt_register_lib(_caller: usize, images: &LlvmImages) {
    const INDIRECT_FUNCTION: u32 = 0x08;
    const REQUIREMENTS: u32 = 0x10;
    const UNIFIED_SHARED_MEMORY: u32 = 0x08;
    let key = std::ptr::from_ref(images) as usize;
    or_exit(|| {
        // SAFETY: the descriptor is the program's.
        let entries = unsafe {
            (libomptarget()?.functions.__tgt_register_lib)(key);
            llvm_entries(images)
        };
        if entries
            .iter()
            .any(|entry| entry.flags == REQUIREMENTS && entry.data & UNIFIED_SHARED_MEMORY != 0)
        {
            LLVM_SHARES_MEMORY.store(true, Ordering::Relaxed);
        }
        let variables = entries
            .iter()
            .filter(|entry| entry.flags & (INDIRECT_FUNCTION | REQUIREMENTS) == 0);
        let declared = variables.filter_map(|entry| {
            let host = Range::between(entry.address, entry.address + entry.size)?;
            // SAFETY: every entry has a NUL-terminated name.
            let name = Some(
                unsafe { CStr::from_ptr(entry.name) }
                    .to_string_lossy()
                    .into(),
            );
            Some(Declared {
                image: key,
                front_end: FrontEnd::LlvmOpenMp,
                host,
                name,
                is_link: false,
            })
        });
        if !is_switched_off()? && !llvm_shares_memory() {
            globals::declare(declared.collect());
        }
        Ok(())
    });
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_auto___tgt_unregister_lib(_caller: usize, images: usize) {
    or_exit(|| {
        globals::undeclare(images);
        // SAFETY: the descriptor is the program's.
        unsafe { (libomptarget()?.functions.__tgt_unregister_lib)(images) };
        Ok(())
    });
}
