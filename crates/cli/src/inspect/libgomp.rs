//! A libgomp that is not the one that the program needs.

use std::collections::BTreeSet;

use copresent_abi::markers;
use copresent_setup::DeviceKind;

use super::Fault;
use super::elf::Object;
use super::process::{Loaded, Process, Runtime};
use super::search::Through;
use crate::toolchain::{gcc, shell_word};

const LIBGOMP: &str = "libgomp.so.1";
const NVPTX_PLUGIN: &str = "libgomp-plugin-nvptx.so.1";

pub fn faults(process: &Process) -> Vec<Fault> {
    let mut faults = Vec::new();
    // Code without offloading runs on libomp too, and some distributions arrange that.
    if process.code().any(Object::has_offloading) {
        let named = process.loaded.iter().filter(|one| one.requested == LIBGOMP);
        faults.extend(named.filter_map(|loaded| impostor(&loaded.object, loaded.through)));
    }
    faults.extend(process.code().filter_map(static_libgomp));
    faults.extend(too_old(process));
    faults
}

/// `object` is what the name libgomp.so.1 leads to.
pub fn impostor(object: &Object, through: Through) -> Option<Fault> {
    let folder = object.path.parent()?.display();
    let other_way = match through {
        Through::Rpath => "put in LD_PRELOAD the file",
        _ => "put before it the folder",
    };
    (Runtime::of(object) == Some(Runtime::Libomp)).then(|| {
        Fault::new(
            format!(
                "{} is really LLVM's libomp, which has neither OpenACC nor GCC's offloading",
                object.path.display()
            ),
            format!(
                "it is found through {through}; take {folder} out of that, or {other_way} of \
                 `gcc -print-file-name=libgomp.so.1`"
            ),
        )
    })
}

/// Kernels, but no import that launches them. This also holds for a stripped file.
fn static_libgomp(object: &Object) -> Option<Fault> {
    let launches = object.uses("GOACC_parallel") || object.uses("GOMP_target");
    let has_libgomp = object.defines(markers::LIBGOMP.name()) || object.defines("GOMP_target_ext");
    let is_static = object.has_gnu_kernels && !launches && (has_libgomp || !object.needs_libgomp());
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

/// The routines that were linked to a version that `libgomp` lacks. The loader then refuses the
/// program, whoever else defines them.
fn lacking(process: &Process, libgomp: &Object) -> Vec<String> {
    let mut names = BTreeSet::new();
    for object in process.code() {
        for import in &object.imports {
            if import.library.as_deref() == Some(LIBGOMP)
                && let Some(version) = &import.version
                && !libgomp.has_version(version)
            {
                names.insert(format!("{}@{version} in {}", import.name, object.name()));
            }
        }
    }
    names.into_iter().collect()
}

fn too_old(process: &Process) -> Option<Fault> {
    let libgomp = &process.runtime(Runtime::Libgomp)?.object;
    let evidence = lacking(process, libgomp);
    let problem = format!(
        "{} is older than the libgomp that the program was linked to, and lacks",
        libgomp.path.display()
    );
    let fix = "put the libgomp of the GCC that built the program first on LD_LIBRARY_PATH";
    (!evidence.is_empty() && !process.has_own_loader).then(|| Fault {
        evidence,
        ..Fault::new(problem, fix)
    })
}

/// Why GCC's code in the program could not use the device at all.
pub fn plugin_fault(process: &Process, device: DeviceKind) -> Option<Fault> {
    let loaded = process.runtime(Runtime::Libgomp)?;
    let libgomp = &loaded.object;
    if !process.code().any(Object::has_gnu_offloading) {
        return None;
    } else if let Some(fault) = unloadable_plugin(libgomp, device) {
        return Some(with_replacement(fault, process, loaded, device));
    }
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
}

pub fn unloadable_plugin(libgomp: &Object, device: DeviceKind) -> Option<Fault> {
    let (path, target) = (libgomp.path.display(), gcc::plugin_target(device));
    (!libgomp.plugins.contains(&device)).then(|| {
        Fault::new(
            format!(
                "{path} cannot load the plugin of the {device} device: it was built without that \
                 offload target"
            ),
            format!(
                "use the libgomp of a GCC configured with --enable-offload-targets={target}, such \
                 as Debian's"
            ),
        )
    })
}

/// Adds how to load another libgomp. Only a preload is sure to beat every way to the present one.
fn with_replacement(
    mut fault: Fault,
    process: &Process,
    present: &Loaded,
    device: DeviceKind,
) -> Fault {
    let able = process.installed(LIBGOMP);
    let able = able.filter(|other| other.plugins.contains(&device));
    let best = able.min_by_key(|other| lacking(process, other).len());
    fault.fix += &match present.is_preloaded {
        true => ", in this one's place in LD_PRELOAD".into(),
        false => format!(
            ". This one is found through {}; LD_PRELOAD overrides that",
            present.through
        ),
    };
    let Some(best) = best else {
        return fault;
    };
    let (path, lacking) = (best.path.to_string_lossy(), lacking(process, &best));
    if lacking.is_empty() {
        fault.commands = vec![format!("export LD_PRELOAD={}", shell_word(&path))];
    } else {
        fault.fix += &format!(". {path} is too old, since it lacks");
        fault.commands = lacking;
    }
    fault
}
