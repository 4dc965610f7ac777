//! What the program's objects call of the runtimes.

use copresent_setup::{LoadedObject, find_in_objects};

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

fn is_set(name: &str) -> bool {
    std::env::var_os(name).is_some_and(|it| !it.is_empty() && it != "0")
}

/// Whether a profiler or a log expects to hear of each launch from libgomp.
pub fn watches_libgomp() -> bool {
    static FACT: Fact = Fact::new();
    FACT.get(|| {
        is_set("ACC_PROFLIB")
            || is_set("GOMP_DEBUG")
            || loader::program_imports(&["acc_prof_register", "acc_prof_lookup"])
    })
}

/// The same for libomptarget.
pub fn watches_libomptarget() -> bool {
    static FACT: Fact = Fact::new();
    FACT.get(|| {
        let is_tool = |object: LoadedObject| {
            let is_runtime = loader::file_name_starts(object.path(), &["libomp", "libcopresent"]);
            object
                .definition(c"ompt_start_tool")
                .filter(|_| !is_runtime)
        };
        let logs = ["INFO", "DEBUG", "PROFILE", "RECORD"];
        is_set("OMP_TOOL_LIBRARIES")
            || logs
                .iter()
                .any(|log| is_set(&format!("LIBOMPTARGET_{log}")))
            || loader::program_imports(&["__tgt_set_info_flag"])
            || find_in_objects(is_tool).is_some()
    })
}
