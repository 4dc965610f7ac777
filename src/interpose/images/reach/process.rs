//! GCC's kernels on the CPU device, which are functions of the program and its libraries.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::sync::Arc;

use copresent_table::Range;
use object::ReadCache;
use parking_lot::Mutex;

use super::MachineCode;
use crate::sys::host;
use crate::sys::tenants::{self, Tenant};

/// By the stamped address of each object.
static OBJECTS: Mutex<BTreeMap<usize, Option<Arc<MachineCode>>>> = Mutex::new(BTreeMap::new());

/// The addresses of the static data that a loaded function can load or store.
pub fn touched_in_process(function: usize) -> Option<BTreeSet<usize>> {
    let object = tenants::live_at(function)?;
    let mut objects = OBJECTS.lock();
    objects.retain(|&start, _| tenants::stamp(tenants::without_stamp(start)) == start);
    let known = objects.entry(tenants::stamp(object.memory.start()));
    let code = known
        .or_insert_with(|| read(&object).map(Arc::new))
        .clone()?;
    drop(objects);
    let touched = code.touched_by((function - object.base) as u64)?;
    Some(
        touched
            .iter()
            .map(|&at| object.base.wrapping_add(at as usize))
            .collect(),
    )
}

/// Sections and symbols are only in the file, which may have been replaced since it was loaded.
fn read(object: &Tenant) -> Option<MachineCode> {
    let code = MachineCode::read(&ReadCache::new(File::open(&object.file).ok()?))?;
    let is_loaded = |(&start, text): (&u64, &Vec<u8>)| {
        let range = Range::new(object.base.wrapping_add(start as usize), text.len());
        range.is_ok_and(|range| {
            object.memory.contains(range) && host::with_bytes(range, |loaded| loaded == text)
        })
    };
    code.text.iter().all(is_loaded).then_some(code)
}
