//! What other vendors' runtimes and their code call: routes past the shim, and the two tool
//! interfaces.

mod ompt;
mod profiling;
mod users_tool;

use std::ffi::{CStr, c_char, c_int};
use std::sync::atomic::{AtomicBool, Ordering};

use copresent_abi::llvm::Descriptor;

use super::or_exit;
use crate::mapping::learning;
use crate::runtime::bridged::{self, Family};
use crate::runtime::callback;
use crate::sys::host::{self, ProcessMemory};

/// In place of a device's number, which OpenACC's routines do not take.
const OPENACCS_DEVICE: c_int = -1000;

/// Once the constructors of the objects that are loaded have run.
pub(super) fn start() {
    bridged::note_new_objects();
    profiling::subscribe_directly();
}

/// Our addresses in a bridged runtime must outlive any `dlclose`.
pub(super) fn keep_loaded() {
    bridged::bridges().for_each(|bridge| _ = bridge.library());
}

/// The shim looks here before it asks `copresent_auto_vendors_definition`.
#[unsafe(no_mangle)]
pub extern "C" fn copresent_auto_vendor_count() -> *const u32 {
    bridged::HAS_VENDORS.as_ptr()
}

/// The routine to call in place of ours, or null if the call is ours. `name` is a string literal.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_auto_vendors_definition(
    caller: usize,
    name: *const c_char,
) -> usize {
    or_exit(|| {
        // A constructor may call before the first look.
        if !bridged::any() {
            bridged::look_for_vendors();
        }
        // SAFETY: the literal is NUL-terminated, and in a library that is never unloaded.
        let name = unsafe { CStr::from_ptr(name) };
        let Some(route) = bridged::any()
            .then(|| bridged::route(caller, name))
            .flatten()
        else {
            return Ok(0);
        };
        let uses_table = ["acc_", "omp_target_", "omp_get_mapped", "__tgt_target_"]
            .iter()
            .any(|prefix| name.to_bytes().starts_with(prefix.as_bytes()));
        if uses_table && !route.is_internal && callback::callee().is_none() {
            profiling::subscribe_directly();
            learning::catch_up_with_vendors()?;
        }
        Ok(route.definition)
    })
}

/// Code that shares data by hand associates what the vendor has from us already. That call has
/// nothing to do, and the one that undoes it must not end our loan. That one passes no `device`.
#[unsafe(no_mangle)]
pub extern "C" fn copresent_auto_is_on_loan(host: usize, device: usize, number: c_int) -> bool {
    let bridge = bridged::bridge(match number {
        OPENACCS_DEVICE => Family::OpenAcc,
        _ => Family::OpenMp,
    });
    let number = (number != OPENACCS_DEVICE).then_some(number);
    let device = (device != 0).then_some(device);
    let bridge = bridge.filter(|_| callback::callee().is_none());
    bridge.is_some_and(|bridge| learning::is_on_loan(bridge, number, host, device))
}

/// We have no device for AMD's GPUs, so a program whose first images are for those alone keeps its
/// libomptarget.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_auto_note_images(descriptor: usize) {
    static IS_DECIDED: AtomicBool = AtomicBool::new(false);
    bridged::look_for_vendors();
    bridged::let_libomptarget_find_libomp();
    if bridged::leaves_llvm() || IS_DECIDED.swap(true, Ordering::Relaxed) {
        return;
    }
    let binaries = Descriptor::read(descriptor, &ProcessMemory).map(|it| it.binaries);
    let is_amds = |binary| host::with_bytes(binary, is_for_amd_gpu);
    if binaries.is_ok_and(|all| !all.is_empty() && all.into_iter().all(is_amds)) {
        bridged::leave_llvm();
    }
}

/// An image is an ELF file, or LLVM's wrapping of one, which names its target near its start.
fn is_for_amd_gpu(image: &[u8]) -> bool {
    const EM_AMDGPU: [u8; 2] = 224u16.to_le_bytes();
    const TRIPLE: &[u8] = b"amdgcn-amd-amdhsa";
    match image.starts_with(b"\x7fELF") {
        true => image.get(18..20) == Some(&EM_AMDGPU),
        false => (image.windows(TRIPLE.len()).take(512)).any(|text| text == TRIPLE),
    }
}
