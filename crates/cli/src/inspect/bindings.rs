//! `omp_*` and `GOMP_*` symbols that bind to the other compiler's runtime.
//!
//! libgomp, libomp and libomptarget define many of the same names. The linker ties a reference to
//! the version of the first library that has it, and libomp also answers to libgomp's versions.

use copresent_setup::DeviceKind;
use strum::VariantArray;

use super::Fault;
use super::elf::{Import, Object};
use super::process::{Loaded, Process, Runtime};
use crate::toolchain::Compiler;

struct Binding<'a> {
    import: &'a Import,
    provider: &'a Loaded,
    /// Whose runtime the provider is.
    compiler: Compiler,
}

pub fn faults(process: &Process, device: DeviceKind) -> Vec<Fault> {
    let has = |runtime| process.runtime(runtime).is_some();
    if !has(Runtime::Libgomp) || !(has(Runtime::Libomp) || has(Runtime::Libomptarget)) {
        return Vec::new();
    }
    let offloads = process.code().any(Object::has_offloading);
    let mut faults = Vec::new();
    for object in process.code() {
        let bindings = bindings(process, object);
        // libomp can stand in for libgomp on the host, provided that it does so entirely.
        if !offloads
            && bindings
                .iter()
                .all(|binding| binding.compiler == Compiler::Llvm)
        {
            continue;
        }
        for &caller in Compiler::VARIANTS {
            let is_wrong = |binding: &&Binding| {
                binding.compiler != caller && is_called_by(caller, object, binding.import)
            };
            let wrong: Vec<_> = bindings.iter().filter(is_wrong).collect();
            if !wrong.is_empty() {
                faults.push(fault(object, caller, &wrong, device));
            }
        }
    }
    faults
}

fn bindings<'a>(process: &'a Process, object: &'a Object) -> Vec<Binding<'a>> {
    let bind = |import: &'a Import| {
        let provider = process.provider(import)?;
        let compiler = match provider.runtime? {
            Runtime::Libgomp => Compiler::Gcc,
            Runtime::Libomp | Runtime::Libomptarget => Compiler::Llvm,
            Runtime::Interposer => return None,
        };
        Some(Binding {
            import,
            provider,
            compiler,
        })
    };
    let shared = |import: &&Import| ["omp_", "GOMP_"].iter().any(|p| import.name.starts_with(p));
    object
        .imports
        .iter()
        .filter(shared)
        .filter_map(bind)
        .collect()
}

/// If one object holds OpenMP code of both compilers, either may be the caller.
fn is_called_by(compiler: Compiler, object: &Object, import: &Import) -> bool {
    // gfortran appends an underscore; flang calls the C names.
    let is_gnu_name = import.name.starts_with("GOMP_") || import.name.ends_with('_');
    if is_gnu_name || object.forwards_llvms_calls {
        return compiler == Compiler::Gcc;
    }
    match (object.has_gnu_openmp(), object.has_llvm_openmp()) {
        // Code with no OpenMP construct means the runtime that it was linked to.
        (false, false) => {
            let is_gnu_version = import
                .version
                .as_ref()
                .is_some_and(|v| v.starts_with("OMP_"));
            compiler == Compiler::Gcc && is_gnu_version
        }
        (has_gnu, has_llvm) => match compiler {
            Compiler::Gcc => has_gnu,
            Compiler::Llvm => has_llvm,
        },
    }
}

fn fault(object: &Object, caller: Compiler, wrong: &[&Binding], device: DeviceKind) -> Fault {
    let mut evidence: Vec<_> = wrong
        .iter()
        .map(|binding| (&binding.import.name, binding.provider.object.path.display()))
        .map(|(name, provider)| format!("{name} binds to {provider}"))
        .collect();
    evidence.sort();
    let (vendor, runtimes) = match caller {
        Compiler::Gcc => ("GCC", "libgomp"),
        Compiler::Llvm if object.is_intels() => ("Intel", "libiomp5 or libomptarget"),
        Compiler::Llvm => ("LLVM", "libomp or libomptarget"),
    };
    let problem = format!(
        "{vendor} code in {} calls the wrong runtime, where it needs {runtimes}",
        object.name()
    );

    let fault = if wrong.iter().any(|binding| binding.provider.is_preloaded) {
        Fault::new(problem, "take that runtime out of LD_PRELOAD")
    } else if caller == Compiler::Gcc && !object.has_llvm_openmp() {
        let fix = "libgomp must be loaded before libomp: link the program without -lomp and \
                   -lomptarget, and with -Wl,--no-as-needed -lgomp before the libraries that LLVM \
                   built";
        Fault::new(problem, fix)
    } else {
        let fix = format!(
            "put the {} code in a library of its own, without -lgomp, and let GCC link the program",
            object.openmp_vendor()
        );
        Fault::new(problem, fix).with_commands(object.mixed_link_lines(device))
    };
    Fault { evidence, ..fault }
}
