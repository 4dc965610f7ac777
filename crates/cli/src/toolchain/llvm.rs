//! clang and flang.

use std::path::PathBuf;

use copresent_setup::DeviceKind;

pub const DRIVERS: &[&str] = &["clang", "flang", "flang-new"];

/// For compiling and for linking.
pub fn offload_flags(device: DeviceKind) -> String {
    let processor = std::env::consts::ARCH;
    match device {
        DeviceKind::Cpu => format!("-fopenmp -fopenmp-targets={processor}-pc-linux-gnu"),
        DeviceKind::Cuda => "-fopenmp --offload-arch=native".into(),
    }
}

/// Links `lib{library}.so`, with its offload image.
pub fn link_library(device: DeviceKind, objects: &str, library: &str) -> String {
    let offload = offload_flags(device);
    format!("clang {offload} -shared {objects} -o lib{library}.so")
}

/// The files that match `pattern` in the folders of packaged LLVM releases, which the dynamic
/// loader does not search.
pub fn installed_libraries(pattern: &str) -> impl Iterator<Item = PathBuf> + use<> {
    glob::glob(&format!("/usr/lib*/llvm*/lib*/{pattern}"))
        .into_iter()
        .flatten()
        .flatten()
}
