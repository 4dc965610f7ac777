//! Libraries that are missing, or are not what the program needs.

use copresent_abi::markers;
use copresent_setup::DeviceKind;

use super::Fault;
use super::elf::Object;
use super::process::{Missing, Process, Runtime};
use crate::toolchain::{gcc, llvm, rpath_flag};

const NVPTX_PLUGIN: &str = "libgomp-plugin-nvptx.so.1";

pub fn faults(process: &Process) -> Vec<Fault> {
    let mut faults: Vec<_> = process
        .missing
        .iter()
        .map(|one| missing(process, one))
        .collect();
    // Code without offloading runs on libomp too, and some distributions arrange that.
    if process.code().any(Object::has_offloading) {
        faults.extend(process.loaded.iter().filter_map(|loaded| {
            let is_asked_for_libgomp = loaded.requested == "libgomp.so.1";
            impostor(&loaded.object, loaded.through).filter(|_| is_asked_for_libgomp)
        }));
    }
    faults.extend(process.code().filter_map(static_libgomp));
    faults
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
    let file = llvm::installed_libraries(&glob::Pattern::escape(library)).next()?;
    let folder = file.parent()?;
    // LLVM's folder has a libgomp.so.1 that is libomp, so the real one's must come first.
    Some(match process.runtime(Runtime::Libgomp) {
        Some(libgomp) if needs_libgomp(needer) => {
            rpath_flag(&[libgomp.object.path.parent()?, folder])
        }
        _ => rpath_flag(&[folder]),
    })
}

/// `object` is what the name libgomp.so.1 leads to.
pub fn impostor(object: &Object, through: &str) -> Option<Fault> {
    let folder = object.path.parent()?.display();
    (Runtime::of(object) == Some(Runtime::Libomp)).then(|| {
        Fault::new(
            format!(
                "{} is really LLVM's libomp, which has neither OpenACC nor GCC's offloading",
                object.path.display()
            ),
            format!(
                "it is found through {through}; take {folder} out of that, or put before it the \
             folder of `gcc -print-file-name=libgomp.so.1`"
            ),
        )
    })
}

/// Kernels, but no import that launches them. This also holds for a stripped file.
fn static_libgomp(object: &Object) -> Option<Fault> {
    let launches = object.uses("GOACC_parallel") || object.uses("GOMP_target");
    let has_libgomp = object.defines(markers::LIBGOMP.name()) || object.defines("GOMP_target_ext");
    let is_static = object.has_gnu_kernels && !launches && (has_libgomp || !needs_libgomp(object));
    is_static.then(|| {
        Fault::new(
            format!(
                "{} has a static libgomp linked in, whose mappings copresent cannot see",
                object.name()
            ),
            "link with -fopenacc or -fopenmp alone: no -static, -Wl,-Bstatic or libgomp.a",
        )
    })
}

fn needs_libgomp(object: &Object) -> bool {
    let mut names = object.needed.iter().map(|name| name.as_encoded_bytes());
    names.any(|name| name.starts_with(b"libgomp"))
}

/// Why GCC's code in the program could not use the device at all.
pub fn plugin_fault(process: &Process, device: DeviceKind) -> Option<Fault> {
    let libgomp = &process.runtime(Runtime::Libgomp)?.object;
    if !process.code().any(Object::has_gnu_offloading) {
        return None;
    }
    unloadable_plugin(libgomp, device).or_else(|| {
        let is_installed = || {
            libgomp.path.with_file_name(NVPTX_PLUGIN).is_file()
                || process.can_open(NVPTX_PLUGIN, libgomp)
        };
        (device == DeviceKind::Cuda && !is_installed()).then(|| {
            Fault::new(
                format!("{NVPTX_PLUGIN}, which libgomp needs for a GPU, cannot be found"),
                "install it (Debian: libgomp-plugin-nvptx1), or add its folder to LD_LIBRARY_PATH",
            )
        })
    })
}

pub fn unloadable_plugin(libgomp: &Object, device: DeviceKind) -> Option<Fault> {
    let target = gcc::plugin_target(device);
    (!libgomp.plugins.contains(&device)).then(|| Fault::new(format!(
            "{} cannot load the plugin of the {device} device: it was built without that offload \
             target",
            libgomp.path.display()
        ), format!(
            "put the libgomp of a GCC configured with --enable-offload-targets={target}, such as \
             Debian's, first on LD_LIBRARY_PATH or the rpath"
        )))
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
