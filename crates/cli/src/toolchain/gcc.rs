//! gcc and gfortran.

use copresent_setup::DeviceKind;

pub const DRIVERS: &[&str] = &["gcc", "gfortran"];

/// For compiling and for linking. The CPU device runs the host's own code.
pub fn offload_flag(device: DeviceKind) -> &'static str {
    match device {
        DeviceKind::Cpu => "-foffload=disable",
        DeviceKind::Cuda => "-foffload=nvptx-none",
    }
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
