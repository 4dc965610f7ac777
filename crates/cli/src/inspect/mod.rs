//! Finds the faults in how a program was linked, by reading its files. Nothing is run.

mod bindings;
mod elf;
mod fault;
mod images;
mod libraries;
mod process;
mod search;

use copresent_setup::DeviceKind;

pub use self::elf::Object;
pub use self::fault::Fault;
pub use self::libraries::{impostor, late_interposer, plugin_fault, unloadable_plugin};
pub use self::process::{Process, Runtime};
pub use self::search::Search;

/// The faults that the program has on that device, apart from [`plugin_fault`] and
/// [`late_interposer`].
pub fn link_faults(process: &Process, device: DeviceKind) -> Vec<Fault> {
    let mut faults = libraries::faults(process);
    faults.extend(bindings::faults(process, device));
    faults.extend(images::faults(process, device));
    faults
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
