//! Finds the faults in how a program was linked, by reading its files. Nothing is run.

mod bindings;
mod elf;
mod images;
mod libraries;
mod process;
mod search;

use std::fmt;

use copresent_setup::DeviceKind;

pub use self::elf::Object;
pub use self::libraries::{
    impostor, installed_llvm_libraries, late_interposer, plugin_fault, unloadable_plugin,
};
pub use self::process::{Process, Runtime};
pub use self::search::Search;

pub struct Fault {
    pub problem: String,
    /// The link line or setting that mends it.
    pub fix: String,
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}\n  fix: {}", self.problem, self.fix)
    }
}

/// The faults that the program has on that device, apart from [`plugin_fault`] and
/// [`late_interposer`].
pub fn link_faults(process: &Process, device: DeviceKind) -> Vec<Fault> {
    let mut faults = libraries::faults(process);
    faults.extend(bindings::faults(process, device));
    faults.extend(images::faults(process, device));
    faults
}

/// The one layout in which each compiler's code binds to its own runtime.
fn safe_link_lines(device: DeviceKind) -> String {
    let (llvm, gnu) = (llvm_offload_flag(device), gnu_offload_flag(device));
    format!(
        "\n    clang -fopenmp {llvm} -shared LLVM_OBJECTS -o libkernels.so\
         \n    gfortran -fopenacc {gnu} GCC_OBJECTS -L. -lkernels -Wl,-rpath,'$ORIGIN'"
    )
}

fn llvm_offload_flag(device: DeviceKind) -> String {
    match device {
        DeviceKind::Cpu => format!("-fopenmp-targets={}-pc-linux-gnu", std::env::consts::ARCH),
        DeviceKind::Cuda => "--offload-arch=native".into(),
    }
}

fn gnu_offload_flag(device: DeviceKind) -> &'static str {
    match device {
        DeviceKind::Cpu => "-foffload=disable",
        DeviceKind::Cuda => "-foffload=nvptx-none",
    }
}

/// What an object's imports say about the code in it.
impl Object {
    pub fn has_openacc(&self) -> bool {
        self.uses("GOACC_") || self.uses("acc_")
    }

    pub fn has_gnu_openmp(&self) -> bool {
        let mut names = self.imports.iter().map(|import| &import.name);
        // OpenACC code registers its images with GOMP_offload_* too.
        names.any(|name| name.starts_with("GOMP_") && !name.starts_with("GOMP_offload_"))
    }

    pub fn has_llvm_openmp(&self) -> bool {
        self.uses("__kmpc_") || self.uses("__tgt_")
    }

    fn has_gnu_offloading(&self) -> bool {
        self.has_openacc() || self.uses("GOMP_target")
    }

    fn has_offloading(&self) -> bool {
        self.has_gnu_offloading() || self.uses("__tgt_")
    }
}
