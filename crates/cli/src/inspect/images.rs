//! Kernels that were not compiled for the device, or whose image the link left out.

use copresent_setup::DeviceKind;

use super::Fault;
use super::elf::Object;
use super::process::Process;
use crate::toolchain::{gcc, llvm};

pub fn faults(process: &Process, device: DeviceKind) -> Vec<Fault> {
    let llvm_starts = process.code().any(registers_llvm_image);
    let faults = process.code().flat_map(|object| {
        [
            unregistered_llvm_image(object, llvm_starts, device),
            llvm_image_for_another_device(object, device),
            intel_image_for_another_device(object, device),
            missing_gcc_image(object, device),
        ]
    });
    faults.flatten().collect()
}

fn registers_llvm_image(object: &Object) -> bool {
    object.uses("__tgt_register_lib")
}

/// Data constructs need no image of their own, but libomptarget only starts when it gets one.
fn unregistered_llvm_image(
    object: &Object,
    llvm_starts: bool,
    device: DeviceKind,
) -> Option<Fault> {
    let needs_image =
        object.uses("__tgt_target_kernel") || (object.uses("__tgt_target_data") && !llvm_starts);
    (needs_image && !registers_llvm_image(object)).then(|| {
        let (name, vendor) = (object.name(), object.openmp_vendor());
        let drivers = if object.is_intels() {
            "ifx"
        } else {
            "clang or flang"
        };
        Fault::new(
            format!("{name} has {vendor} target constructs, but its offload image is missing"),
            format!("only {drivers}, given the offload flags, links the image"),
        )
        .with_commands(object.mixed_link_lines(device))
    })
}

fn llvm_image_for_another_device(object: &Object, device: DeviceKind) -> Option<Fault> {
    let other = object.llvm_targets.first()?;
    (registers_llvm_image(object) && !object.llvm_targets.contains(&device)).then(|| {
        let (name, flags) = (object.name(), llvm::offload_flags(device));
        Fault::new(
            format!(
                "{name} has an LLVM offload image for {other}, but that for {device} is missing"
            ),
            format!("use --device {other}, or compile and link it with {flags}"),
        )
    })
}

fn intel_image_for_another_device(object: &Object, device: DeviceKind) -> Option<Fault> {
    (object.has_intel_image && device != DeviceKind::Cpu).then(|| {
        let name = object.name();
        Fault::new(
            format!("{name} has Intel's SPIR-V image, which no {device} device runs"),
            "use --device cpu, or compile it with clang or flang",
        )
    })
}

/// The CPU device runs the host's own code, so it needs none.
fn missing_gcc_image(object: &Object, device: DeviceKind) -> Option<Fault> {
    let launches = object.launches_gnu_kernels();
    if device == DeviceKind::Cpu || !launches || object.uses("GOMP_offload_register") {
        return None;
    }
    let (name, flag) = (object.name(), gcc::offload_flag(device));
    let problem =
        format!("{name} has GCC kernels, but their offload image for {device} is missing");
    Some(if registers_llvm_image(object) {
        Fault::new(problem, "a link by clang or flang drops GCC's image")
            .with_commands(object.mixed_link_lines(device))
    } else if object.lacks_gnu_tables() {
        let target = gcc::plugin_target(device);
        let fix = format!(
            "use --device cpu, or build it with {flag} and a GCC that was configured with \
             --enable-offload-targets={target}"
        );
        Fault::new(problem, fix)
    } else {
        let fix =
            format!("use --device cpu, or compile and link it with gcc or gfortran and {flag}");
        Fault::new(problem, fix)
    })
}
