//! Whose task an asynchronous routine is: each compiler has its own tasks and `omp_depend_t`.

use std::collections::BTreeMap;
use std::ffi::c_int;

use copresent_table::POINTER_BYTES;
use parking_lot::RwLock;

use crate::runtime;
use crate::sys::error::Result;
use crate::sys::{host, loader};

/// The count and the list of dependence objects.
pub type Dependences = (c_int, usize);

/// Whether the object at an address has OpenMP code of GCC's, and of LLVM's.
fn compilers_at(caller: usize) -> (bool, bool) {
    static KNOWN: RwLock<BTreeMap<(u64, usize), (bool, bool)>> = RwLock::new(BTreeMap::new());
    let key = (loader::load_count(), caller);
    let known = KNOWN.read().get(&key).copied();
    known.unwrap_or_else(|| {
        let imports = |prefixes: &[&str]| {
            let own = |path| loader::object_imports(path, prefixes);
            loader::path_at(caller).as_deref().is_some_and(own)
        };
        let found = (imports(&["GOMP_"]), imports(&["__kmpc_", "__tgt_"]));
        *KNOWN.write().entry(key).or_insert(found)
    })
}

pub fn is_gccs(caller: usize, (count, list): Dependences) -> Result<bool> {
    /// GCC's object is an address and one of these. LLVM's is one pointer.
    const KINDS: std::ops::RangeInclusive<usize> = 1..=5;
    if runtime::libgomp()?.is_none() || runtime::libomptarget()?.is_none() {
        return Ok(runtime::libomptarget()?.is_none());
    }
    Ok(match compilers_at(caller) {
        (_, false) => true,
        (false, true) => false,
        // With no dependences, GCC's way is to finish at once, which is right for both.
        (true, true) => count <= 0 || KINDS.contains(&host::read_pointer(list + POINTER_BYTES)),
    })
}
