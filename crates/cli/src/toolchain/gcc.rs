//! gcc and gfortran.

use copresent_setup::DeviceKind;

use super::Target;

pub const DRIVERS: &[&str] = &["gcc", "gfortran"];

/// Ahead of any library that brings libomp, this makes GCC's code bind to libgomp.
pub const LIBGOMP_FIRST: &str = "-Wl,--push-state,--no-as-needed,-lgomp,--pop-state";

/// For compiling and for linking. The CPU device runs the host's own code.
pub fn offload_flag(device: DeviceKind) -> &'static str {
    match device {
        DeviceKind::Cpu => "-foffload=disable",
        DeviceKind::Cuda => "-foffload=nvptx-none",
    }
}

/// For compiling and for linking. The driver compiles GCC's PTX for any later GPU, so without a
/// `target` it need not be started to ask for one.
pub fn compile_flags(device: DeviceKind, target: Option<Target>) -> Vec<String> {
    let mut flags = vec![offload_flag(device).into()];
    if device == DeviceKind::Cuda {
        // sm_80 is the newest that GCC 12 knows.
        let architecture = match target {
            Some(Target::Gpu {
                capability: 80.., ..
            }) => 80,
            Some(Target::Gpu {
                capability: ..70, ..
            }) => 53,
            _ => 70,
        };
        flags.push(format!(
            "-foffload-options=nvptx-none=-misa=sm_{architecture}"
        ));
    }
    flags
}

/// What a link needs beyond [`compile_flags`].
pub fn link_flags(device: DeviceKind, is_program: bool) -> Vec<String> {
    if device == DeviceKind::Cpu {
        return Vec::new();
    }
    // GCC's offload tables would need text relocations in a position-independent program.
    let flags = ["-foffload-options=nvptx-none=-lm"].into_iter();
    flags
        .chain(is_program.then_some("-no-pie"))
        .map(Into::into)
        .collect()
}

/// The target that GCC must have been configured with, for its libgomp to load the device's plugin.
pub fn plugin_target(device: DeviceKind) -> &'static str {
    match device {
        DeviceKind::Cpu => "amdgcn-amdhsa",
        DeviceKind::Cuda => "nvptx-none",
    }
}

/// The offload targets that the output of `gcc -v` names.
pub fn configured_targets(verbose_output: &str) -> Vec<&str> {
    let mut lines = verbose_output.lines();
    let list = lines.find_map(|line| line.strip_prefix("OFFLOAD_TARGET_NAMES="));
    list.iter().flat_map(|list| list.split(':')).collect()
}

/// Links a program to `lib{library}.so` in the program's own folder.
pub fn link_program(device: DeviceKind, objects: &str, library: &str) -> String {
    let offload = offload_flag(device);
    format!("gfortran -fopenacc {offload} {objects} -L. -l{library} -Wl,-rpath,'$ORIGIN'")
}
