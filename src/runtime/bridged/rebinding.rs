//! A tail call leaves its caller's return address, so the shim cannot tell whose it is. So where
//! our code and a vendor's call the same routine, the vendor's is bound past the shim.

use std::collections::BTreeMap;
use std::ffi::{CStr, CString};
use std::sync::atomic::{AtomicUsize, Ordering};

use copresent_setup::{find_in_objects, map_objects};

use super::survey;
use crate::sys::slots;

/// Both sides answer these alike, and the shim first lends to a runtime that has come late.
const STAY_IN_SHIM: [&CStr; 5] = [
    c"acc_is_present",
    c"acc_deviceptr",
    c"acc_hostptr",
    c"omp_target_is_present",
    c"omp_get_mapped_ptr",
];

/// The shim's routines that several objects call.
fn contested_routines() -> Vec<CString> {
    let mut callers = BTreeMap::<CString, usize>::new();
    map_objects(|object| {
        let routines = object.references().map(|reference| reference.name);
        for name in
            routines.filter(|name| matches!(name.to_bytes().get(..4), Some(b"acc_" | b"omp_")))
        {
            *callers.entry(name.into()).or_default() += 1;
        }
    });
    callers.retain(|name, count| *count > 1 && !STAY_IN_SHIM.contains(&&**name));
    let of_shim = find_in_objects(|object| {
        object.definition(survey::SHIM_MARKER)?;
        let names = callers
            .keys()
            .filter(|name| object.definition(name).is_some());
        Some(names.cloned().collect())
    });
    of_shim.unwrap_or_default()
}

/// For some routines the shim has a form that serves only the vendor's code.
fn by_way_of_shim(name: &CStr, definition: usize) -> Option<usize> {
    let [form, target] = [&b"_for_vendor"[..], b"_of_vendor"].map(|suffix| {
        let name = CString::new([name.to_bytes(), suffix].concat()).ok()?;
        find_in_objects(|object| {
            object
                .definition(survey::SHIM_MARKER)
                .and(object.definition(&name))
        })
    });
    // SAFETY: the shim's variable is a pointer to the routine, and only this sets it.
    let target = unsafe { AtomicUsize::from_ptr(target? as *mut _) };
    let former = target.compare_exchange(0, definition, Ordering::Relaxed, Ordering::Relaxed);
    form.filter(|_| former.is_ok() || former == Err(definition))
}

/// The loader must have relocated every object, and be loading no other.
pub fn rebind(leaves_llvm: bool) {
    for name in contested_routines() {
        let mut definitions = survey::contested_definitions(&name, leaves_llvm);
        for definition in definitions.values_mut() {
            *definition = by_way_of_shim(&name, *definition).unwrap_or(*definition);
        }
        map_objects(|object| {
            let Some(&definition) = definitions.get(object.path()) else {
                return;
            };
            let calls = object
                .references()
                .filter(|it| it.is_call && it.name == &*name);
            for slot in calls.map(|call| call.slot) {
                // SAFETY: the word is one that the loader fills with this routine's address.
                unsafe { slots::bind(&object, slot, definition) };
            }
        });
    }
}
