//! What the program's objects call of the runtimes.

use crate::sys::loader::{self, Fact};

/// With only one, the program means what its runtime does.
pub fn has_several_front_ends() -> bool {
    static FACT: Fact = Fact::new();
    FACT.get(|| {
        let has_llvm = matches!(super::libomptarget(), Ok(Some(_)));
        match super::libgomp() {
            Ok(Some(_)) if has_llvm => loader::program_imports(&["GOACC_", "acc_", "GOMP_target"]),
            Ok(Some(_)) => {
                loader::program_imports(&["GOACC_", "acc_"])
                    && loader::program_imports(&["GOMP_target"])
            }
            _ => false,
        }
    })
}

pub fn has_detached_tasks() -> bool {
    static FACT: Fact = Fact::new();
    FACT.get(|| loader::program_imports(&["omp_fulfill_event"]))
}

/// Whether a profiler or a log expects to hear of each launch from libgomp.
pub fn watches_libgomp() -> bool {
    static FACT: Fact = Fact::new();
    FACT.get(|| {
        let is_set = |name| std::env::var_os(name).is_some_and(|it| !it.is_empty() && it != "0");
        is_set("ACC_PROFLIB")
            || is_set("GOMP_DEBUG")
            || loader::program_imports(&["acc_prof_register", "acc_prof_lookup"])
    })
}
