//! The definitions that the interposed routines hide. A runtime's callback gets those, since it
//! means that runtime's own table.

use std::collections::BTreeMap;
use std::ffi::{CStr, c_char};

use copresent_setup::object_at;
use parking_lot::RwLock;

use crate::interpose::or_exit;
use crate::runtime::{self, callback};
use crate::sys::error::{Result, error};
use crate::sys::loader::{self, Library};
use copresent_abi::markers;

/// The shim's `dlsym(RTLD_NEXT, name)`.
pub type FindNext = unsafe extern "C" fn(*const c_char) -> usize;

/// What the name would mean without the shim. A runtime may be outside the global scope.
pub fn next_definition(name: &CStr, next: FindNext) -> Result<usize> {
    // SAFETY: the name is NUL-terminated.
    let global = Some(unsafe { next(name.as_ptr()) }).filter(|&address| address != 0);
    let runtimes = [markers::LIBOMPTARGET, markers::LIBGOMP, markers::LIBOMP];
    let in_runtime =
        || (runtimes.iter()).find_map(|marker| Library::defining(marker.0)?.address(name));
    global.or_else(in_runtime).ok_or_else(|| {
        let name = name.to_string_lossy();
        error!(RuntimeError, "no loaded runtime has {name}")
    })
}

/// The libraries that the callee's own was linked with come first.
fn definition_for(callee: usize, name: &CStr, next: FindNext) -> Result<usize> {
    let shim = loader::segment_at(next as usize);
    let own = object_at(callee).and_then(|path| Library::loaded(&path)?.address(name));
    match own.filter(|&address| !shim.is_some_and(|shim| shim.holds(address))) {
        Some(address) => Ok(address),
        None => next_definition(name, next),
    }
}

/// The shim looks here before it asks `copresent_auto_pass_to`.
#[unsafe(no_mangle)]
pub extern "C" fn copresent_auto_callback_count() -> *const u32 {
    runtime::callback::CALLS.as_ptr()
}

/// The routine to call in place of ours, or null outside callbacks. `name` is a string literal.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_auto_pass_to(name: *const c_char, next: FindNext) -> usize {
    static KNOWN: RwLock<BTreeMap<(usize, usize), usize>> = RwLock::new(BTreeMap::new());
    let Some(callee) = callback::callee() else {
        return 0;
    };
    let key = (callee, name as usize);
    let known = KNOWN.read().get(&key).copied();
    known.unwrap_or_else(|| {
        // SAFETY: the name is NUL-terminated.
        let address = or_exit(|| definition_for(callee, unsafe { CStr::from_ptr(name) }, next));
        KNOWN.write().insert(key, address);
        address
    })
}
