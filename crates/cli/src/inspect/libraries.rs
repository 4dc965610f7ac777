//! Libraries that are missing, or loaded too late.

use super::Fault;
use super::elf::Object;
use super::process::{Missing, Process, Runtime};
use crate::toolchain::{llvm, rpath_flag};

pub fn faults(process: &Process) -> Vec<Fault> {
    let names = process.missing.iter();
    names.map(|one| missing(process, one)).collect()
}

fn missing(process: &Process, missing: &Missing) -> Fault {
    let object = &process.loaded[missing.needed_by].object;
    let (library, needer) = (missing.name.to_string_lossy(), object.name());
    let fix = match llvm_rpath(process, object, &library) {
        Some(flag) => format!("link {needer} with {flag}"),
        None => {
            format!("add its folder to LD_LIBRARY_PATH, or link {needer} with -Wl,-rpath,FOLDER")
        }
    };
    let problem = format!("{library}, which {needer} needs, cannot be found");
    Fault::new(problem, fix)
}

/// The flag with which `needer` finds a library of an installed LLVM.
fn llvm_rpath(process: &Process, needer: &Object, library: &str) -> Option<String> {
    // Intel's libomptarget is not LLVM's.
    if needer.is_intels() {
        return None;
    }
    let file = llvm::installed_libraries(&glob::Pattern::escape(library)).next()?;
    let folder = file.parent()?;
    // LLVM's folder has a libgomp.so.1 that is libomp, so the real one's must come first.
    Some(match process.runtime(Runtime::Libgomp) {
        Some(libgomp) if needer.needs_libgomp() => {
            rpath_flag(&[libgomp.object.path.parent()?, folder])
        }
        _ => rpath_flag(&[folder]),
    })
}

/// Only a preloaded interposer, or one linked before the runtimes, gets their calls.
pub fn late_interposer(process: &Process) -> Option<Fault> {
    process.runtime(Runtime::Interposer)?;
    let mut runtimes = process
        .loaded
        .iter()
        .filter(|loaded| loaded.runtime.is_some());
    let first = runtimes.find(|loaded| loaded.runtime != Some(Runtime::Libomp))?;
    (first.runtime != Some(Runtime::Interposer)).then(|| {
        Fault::new(
            format!(
                "libcopresent-auto.so is loaded after {}, whose calls bypass it",
                first.object.name()
            ),
            "put -lcopresent-auto before the runtimes on the program's link line, or use \
              `copresent run`",
        )
    })
}
