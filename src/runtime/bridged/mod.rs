//! Other vendors' runtimes. Their code keeps its own routines and directives; we lend to them
//! through those routines, and learn what they map from their tool interfaces.

mod bridge;
mod calls;
mod ledger;
mod libomp_name;
mod rebinding;
mod survey;

use std::collections::BTreeMap;
use std::ffi::CStr;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use parking_lot::RwLock;

pub use bridge::Bridge;
pub use ledger::{Allocation, Ledger};
pub use libomp_name::let_libomptarget_find_libomp;
pub use survey::{Family, Route};

use super::registered;
use crate::sys::loader;
use crate::sys::settings::settings;

/// Not zero once a vendor's runtime has been seen. Until then the shim asks for no routes.
pub static HAS_VENDORS: AtomicU32 = AtomicU32::new(0);
/// For OpenACC and for OpenMP.
static BRIDGES: [OnceLock<Arc<Bridge>>; 2] = [const { OnceLock::new() }; 2];
static LEAVES_LLVM: AtomicBool = AtomicBool::new(false);
static PROGRAM_REGISTERS: AtomicBool = AtomicBool::new(false);
static SURVEYED_AT: AtomicU64 = AtomicU64::new(0);
/// By the address of a name and the end of the caller's segment, with that segment's start.
type Routes = BTreeMap<(usize, usize), (usize, Option<Route>)>;
static ROUTES: RwLock<Routes> = RwLock::new(BTreeMap::new());

unsafe extern "C" {
    static mut environ: *const *const std::ffi::c_char;
}

/// Whether libomptarget counts as another vendor's runtime.
#[inline]
pub fn leaves_llvm() -> bool {
    LEAVES_LLVM.load(Ordering::Relaxed)
}

/// Whether that is by the user's wish. An AMD GPU's mappings are of no use to us.
pub fn listens_to_llvm() -> bool {
    settings().is_ok_and(|settings| settings.bridge_llvm && !settings.no_auto)
}

pub fn leave_llvm() {
    LEAVES_LLVM.store(true, Ordering::Relaxed);
    SURVEYED_AT.store(0, Ordering::Release);
    look_for_vendors();
}

/// Calls no runtime and opens no library, so it may run before any constructor.
pub fn look_for_vendors() {
    let loads = loader::load_count();
    // An object that needs no other may start before the C library has the environment.
    // SAFETY: only the pointer is read.
    if SURVEYED_AT.load(Ordering::Acquire) == loads || unsafe { environ }.is_null() {
        return;
    }
    let builds_bridges = settings().is_ok_and(|settings| !settings.no_auto);
    if listens_to_llvm() {
        LEAVES_LLVM.store(true, Ordering::Relaxed);
    }
    let vendors = survey::vendors(leaves_llvm());
    if !vendors.is_empty() {
        ROUTES.write().clear();
        HAS_VENDORS.store(1, Ordering::Release);
    }
    if vendors.iter().any(survey::Object::is_libomptarget) {
        LEAVES_LLVM.store(true, Ordering::Relaxed);
    }
    for family in [Family::OpenAcc, Family::OpenMp] {
        let wanted = vendors.iter().filter(|vendor| {
            let is_left_to_program = PROGRAM_REGISTERS.load(Ordering::Relaxed);
            vendor.serves(family) && (vendor.is_libomptarget() || !is_left_to_program)
        });
        let chosen = wanted.min_by_key(|vendor| !vendor.borrows(family));
        if let Some(vendor) = chosen.filter(|_| builds_bridges) {
            BRIDGES[family as usize].get_or_init(|| {
                let bridge = Arc::new(Bridge::new(family, vendor));
                registered::register(bridge.clone());
                bridge
            });
        }
    }
    SURVEYED_AT.store(loads, Ordering::Release);
}

/// From the loader, when it has relocated new objects and is about to run their constructors.
pub fn note_new_objects() {
    static REBOUND_AT: AtomicU64 = AtomicU64::new(0);
    look_for_vendors();
    let loads = SURVEYED_AT.load(Ordering::Acquire);
    if any() && REBOUND_AT.swap(loads, Ordering::Relaxed) != loads {
        rebinding::rebind(leaves_llvm());
    }
}

pub fn bridge(family: Family) -> Option<&'static Arc<Bridge>> {
    BRIDGES.get(family as usize)?.get()
}

pub fn bridges() -> impl Iterator<Item = &'static Arc<Bridge>> {
    BRIDGES.iter().filter_map(OnceLock::get)
}

#[inline]
pub fn any() -> bool {
    HAS_VENDORS.load(Ordering::Relaxed) != 0
}

/// Whether two vendors' runtimes need us between them. One vendor's lie in one folder, and have
/// one table already.
pub fn has_two_vendors() -> bool {
    (bridge(Family::OpenAcc).zip(bridge(Family::OpenMp))).is_some_and(|(openacc, openmp)| {
        openmp.is_libomptarget || openacc.folder() != openmp.folder()
    })
}

/// A program that registers a runtime does its own joining. Returns the bridges that must go.
pub fn leave_to_program() -> Vec<&'static Arc<Bridge>> {
    let is_first = !PROGRAM_REGISTERS.swap(true, Ordering::Relaxed);
    let ended = bridges().filter(|bridge| is_first && !bridge.is_libomptarget);
    ended
        .inspect(|bridge| bridge.ledger.note_that_all_departs())
        .collect()
}

pub fn is_in_service(bridge: &Bridge) -> bool {
    bridge.is_libomptarget || !PROGRAM_REGISTERS.load(Ordering::Relaxed)
}

/// The vendor's definition of a name for the code at `caller`, or `None` if the call is ours.
pub fn route(caller: usize, name: &'static CStr) -> Option<Route> {
    let caller = crate::sys::copied_code::original(caller);
    let key = name.as_ptr() as usize;
    let known = (ROUTES.read().range((key, caller + 1)..=(key, usize::MAX)))
        .next()
        .and_then(|(_, &(start, route))| (start <= caller).then_some(route));
    known.unwrap_or_else(|| {
        let route = survey::route(caller, name, leaves_llvm());
        let (start, end) = (loader::segment_at(caller))
            .map_or((caller, caller + 1), |code| (code.start(), code.end()));
        ROUTES.write().insert((key, end), (start, route));
        route
    })
}
