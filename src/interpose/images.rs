//! Device images, from whose tables we learn the declared globals.

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_int, c_uint};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use copresent_abi::{gcc, llvm};
use copresent_setup::DeviceKind;

use crate::device;
use crate::interpose::is_switched_off;
use crate::interpose::or_exit;
use crate::interpose::{libgomp, libomptarget};
use crate::mapping::FrontEnd;
use crate::mapping::globals::{self, Declared};
use crate::sys::host::ProcessMemory;
use crate::sys::loader;

static LLVM_SHARES_MEMORY: AtomicBool = AtomicBool::new(false);

/// Whether LLVM code says `requires unified_shared_memory`, and so maps nothing.
pub fn llvm_shares_memory() -> bool {
    LLVM_SHARES_MEMORY.load(Ordering::Relaxed)
}

/// The CPU device calls this from inside libgomp's start-up, so it must not ask libgomp anything.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_auto_GOMP_offload_register_ver(
    _caller: usize,
    version: c_uint,
    table: usize,
    device_type: c_int,
    image: usize,
) {
    or_exit(|| {
        // SAFETY: the arguments are the program's.
        unsafe {
            (libgomp()?.functions.GOMP_offload_register_ver)(version, table, device_type, image)
        };
        let variables = gcc::image_variables(table, &ProcessMemory)?;
        let declared = variables.iter().map(|variable| Declared {
            image: table,
            front_end: FrontEnd::OpenAcc,
            host: variable.host,
            name: None,
            is_link: variable.is_link,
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

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_auto___tgt_register_lib(_caller: usize, images: usize) {
    or_exit(|| {
        // SAFETY: the descriptor is the program's.
        unsafe { (libomptarget()?.functions.__tgt_register_lib)(images) };
        if is_switched_off()? {
            return Ok(());
        }
        let image = llvm::Image::read(images, &ProcessMemory)?;
        if image.shares_memory {
            LLVM_SHARES_MEMORY.store(true, Ordering::Relaxed);
        }
        let declared = image.variables.iter().map(|variable| {
            // SAFETY: every entry has a NUL-terminated name.
            let name = unsafe { CStr::from_ptr(variable.name as *const c_char) };
            Declared {
                image: images,
                front_end: FrontEnd::LlvmOpenMp,
                host: variable.host,
                name: Some(name.to_string_lossy().into()),
                is_link: false,
            }
        });
        if !llvm_shares_memory() {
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
