//! Finds the faults in how a program was linked, by reading its files. Nothing is run.

mod bindings;
mod elf;
mod fault;
mod halves;
mod images;
mod libgomp;
mod libraries;
mod process;
mod producers;
mod search;

use copresent_abi::markers::INTEL_LIBOMPTARGET;
use copresent_setup::DeviceKind;

pub use self::elf::{Object, WRAPPER_MARK, llvm_targets, map};
pub use self::fault::Fault;
pub use self::halves::compile_faults;
pub use self::libgomp::{impostor, plugin_fault, unloadable_plugin};
pub use self::libraries::late_interposer;
pub use self::process::{Process, Runtime};
pub use self::producers::Producers;
pub use self::search::Search;
use crate::toolchain::{gcc, intel, llvm};

/// The faults that the program has on that device, apart from [`plugin_fault`] and
/// [`late_interposer`].
pub fn link_faults(process: &Process, device: DeviceKind) -> Vec<Fault> {
    let mut faults = libraries::faults(process);
    faults.extend(libgomp::faults(process));
    faults.extend(bindings::faults(process, device));
    faults.extend(images::faults(process, device));
    faults
}

/// What an object's imports say about the code in it.
impl Object {
    /// GCC's. Every vendor has the routines, so they count only if they were linked to its runtime.
    pub fn has_openacc(&self) -> bool {
        let is_linked = self.needs_libgomp() || self.needs("libcopresent-auto");
        self.uses("GOACC_") || (self.uses("acc_") && is_linked)
    }

    pub fn has_other_openacc(&self) -> bool {
        self.uses("acc_") && !self.has_openacc()
    }

    pub fn has_gnu_openmp(&self) -> bool {
        let mut names = self.imports.iter().map(|import| &import.name);
        // OpenACC code registers its images with GOMP_offload_* too.
        names.any(|name| name.starts_with("GOMP_") && !name.starts_with("GOMP_offload_"))
    }

    pub fn has_llvm_openmp(&self) -> bool {
        self.uses("__kmpc_") || self.uses("__tgt_")
    }

    /// Intel's compilers call LLVM's entry points, in runtimes of their own.
    pub fn is_intels(&self) -> bool {
        self.has_intel_image || self.uses(INTEL_LIBOMPTARGET.name())
    }

    /// The one layout in which its OpenMP code and GCC's each bind to their own runtime.
    fn mixed_link_lines(&self, device: DeviceKind) -> Vec<String> {
        let library = match self.is_intels() {
            true => intel::link_library("IFX_OBJECTS", "kernels"),
            false => llvm::link_library(device, "LLVM_OBJECTS", "kernels"),
        };
        vec![library, gcc::link_program(device, "GCC_OBJECTS", "kernels")]
    }

    /// The makers of its `__tgt_*` and `__kmpc_*` calls.
    pub fn openmp_vendor(&self) -> &'static str {
        if self.is_intels() { "Intel" } else { "LLVM" }
    }

    /// GCC lists its kernels and its declared globals only if it has an offload target.
    pub fn lacks_gnu_tables(&self) -> bool {
        self.launches_gnu_kernels() && !self.has_gnu_kernels
    }

    fn launches_gnu_kernels(&self) -> bool {
        self.uses("GOACC_parallel") || self.uses("GOMP_target_ext")
    }

    fn has_gnu_offloading(&self) -> bool {
        self.has_openacc() || self.uses("GOMP_target")
    }

    fn needs(&self, library: &str) -> bool {
        let mut names = self.needed.iter().map(|name| name.as_encoded_bytes());
        names.any(|name| name.starts_with(library.as_bytes()))
    }

    fn needs_libgomp(&self) -> bool {
        self.needs("libgomp")
    }

    fn has_offloading(&self) -> bool {
        self.has_gnu_offloading() || self.uses("__tgt_")
    }
}
