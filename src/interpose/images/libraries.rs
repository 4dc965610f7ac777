//! Libraries that come and go. `shim/libraries.c` tells of them, from inside the dynamic loader.

use std::cell::Cell;
use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, Ordering};

use copresent_setup::DeviceKind;

use crate::device;
use crate::interpose::{bridges, libgomp, or_exit};
use crate::mapping::globals::{self, Departure};
use crate::mapping::tool;
use crate::runtime;
use crate::sys::tenants;

/// Code for the CPU device has no image to register itself, so its plugin must hear of libraries.
static TELLS_CPU_DEVICE: AtomicBool = AtomicBool::new(false);

thread_local! {
    static IS_CLOSING: Cell<bool> = const { Cell::new(false) };
}

pub(super) fn watch_for_cpu_device() {
    TELLS_CPU_DEVICE.store(true, Ordering::SeqCst);
}

/// Why the calling thread is running a destructor.
pub(super) fn departure() -> Departure {
    match IS_CLOSING.get() {
        true => Departure::Unload,
        false => Departure::Exit,
    }
}

/// Has the CPU device look through the libraries that came before the first construct.
#[inline]
pub fn notice_new_libraries(_caller: usize) {
    static HAS_LOOKED: AtomicBool = AtomicBool::new(false);
    if !HAS_LOOKED.load(Ordering::Acquire) {
        look_through_libraries();
        HAS_LOOKED.store(true, Ordering::Release);
    }
}

#[cold]
fn look_through_libraries() {
    if device::chosen_kind().is_ok_and(|kind| kind == DeviceKind::Cpu) {
        watch_for_cpu_device();
        find_libgomp();
        device::register_cpu_globals();
    }
}

/// The plugin registers under a lock of its own, where finding libgomp would take the loader's.
fn find_libgomp() {
    if runtime::libgomp().is_ok_and(|found| found.is_some()) {
        drop(libgomp());
    }
}

/// The object at `caller` is about to run its constructors. Ours may not have run.
#[unsafe(no_mangle)]
pub extern "C" fn copresent_auto_library_starts(caller: usize) {
    runtime::bridged::note_new_objects();
    tool::library_starts();
    if TELLS_CPU_DEVICE.load(Ordering::SeqCst) {
        or_exit(|| {
            device::cpu_library_starts(caller);
            Ok(())
        });
    }
}

/// The object that holds `address` has run its destructors, and is still there.
#[unsafe(no_mangle)]
pub extern "C" fn copresent_auto_library_ends(address: usize) {
    if departure() == Departure::Exit {
        return;
    }
    or_exit(|| {
        if TELLS_CPU_DEVICE.load(Ordering::SeqCst) {
            device::cpu_library_ends(address);
        }
        if let Some(library) = tenants::live_at(address) {
            globals::unmap_unloaded(library.memory);
            tool::library_ends(address);
            tenants::note_unload(library);
        }
        Ok(())
    });
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_auto_dlclose(
    original: unsafe extern "C" fn(usize) -> c_int,
    handle: usize,
) -> c_int {
    bridges::keep_loaded();
    let was_closing = IS_CLOSING.replace(true);
    // SAFETY: the handle is the program's.
    let status = unsafe { original(handle) };
    IS_CLOSING.set(was_closing);
    status
}
