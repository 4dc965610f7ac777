//! The driver, the devices, the runtimes and copresent's own files.

use std::collections::BTreeSet;

use anyhow::Result;
use copresent_abi::markers::INTEL_LIBOMPTARGET;
use copresent_setup::{CpuDeviceSettings, DeviceKind, Driver, require_gpu};

use super::{Findings, compilers};
use crate::inspect::{self, Fault, Object, Runtime, Search};
use crate::install::{AUTO_LIBRARY, CHECK_LIBRARY, Installation, LIBRARY};
use crate::toolchain::llvm;

pub fn examine(device: DeviceKind) -> Result<Findings> {
    let mut findings = Findings::default();
    installation(device, &mut findings)?;
    devices(device, &mut findings)?;
    findings.sections.push(("Compilers", compilers::on_path()));
    runtimes(device, &mut findings);
    Ok(findings)
}

fn installation(device: DeviceKind, findings: &mut Findings) -> Result<()> {
    let tree = Installation::find()?;
    let line = format!(
        "copresent {} in {}",
        env!("CARGO_PKG_VERSION"),
        tree.lib_dir.display()
    );
    findings.sections.push(("Installation", vec![line]));

    let libraries = [LIBRARY, AUTO_LIBRARY, CHECK_LIBRARY].map(|name| tree.library(name));
    let files = libraries.into_iter().chain([tree.plugin_dir(device)]);
    findings.faults.extend(
        files
            .filter_map(Result::err)
            .map(|error| Fault::new(error.to_string(), "install again with `cmake --install`")),
    );
    Ok(())
}

fn devices(device: DeviceKind, findings: &mut Findings) -> Result<()> {
    let version = Driver::open().and_then(|driver| driver.version());
    let driver = version.map_or_else(
        |why| why.to_string(),
        |(major, minor)| format!("CUDA {major}.{minor}"),
    );
    findings.sections.push(("Driver", vec![driver]));

    let cpu_devices = CpuDeviceSettings::from_env()?.devices;
    let mut lines = vec![format!("cpu: {cpu_devices} with separate memory")];
    match require_gpu().and_then(|()| Driver::open()?.device_names()) {
        Ok(names) => {
            let numbered = names.iter().enumerate();
            lines.extend(numbered.map(|(number, name)| format!("cuda {number}: {name}")));
        }
        Err(why) if device == DeviceKind::Cuda => findings.faults.push(Fault::new(
            format!("cannot use the device cuda: {why}"),
            "see that nvidia-smi shows a GPU, or use --device cpu",
        )),
        Err(why) => lines.push(format!("cuda: none ({why})")),
    }
    lines.push(format!("`copresent run` takes {device}"));
    findings.sections.push(("Devices", lines));
    Ok(())
}

fn runtimes(device: DeviceKind, findings: &mut Findings) {
    let search = Search::from_env();
    let find = |name: &'static str| {
        search
            .candidates(name.as_ref(), &[])
            .find_map(|candidate| Some((Object::read(&candidate.path).ok()?, candidate.through)))
    };
    let mut lines = Vec::new();
    if let Some((libgomp, through)) = find("libgomp.so.1") {
        lines.push(describe_runtime(&libgomp));
        let fault = inspect::impostor(&libgomp, through);
        findings
            .faults
            .extend(fault.or_else(|| inspect::unloadable_plugin(&libgomp, device)));
    }

    let searched = ["libomp.so.5", "libomp.so", "libomptarget.so"]
        .into_iter()
        .filter_map(find);
    let files: BTreeSet<_> = searched
        .map(|(object, _)| object.path)
        .chain(llvm::installed_libraries("libomp*.so*"))
        .filter_map(|path| path.canonicalize().ok())
        .collect();
    let objects = files.iter().filter_map(|path| Object::read(path).ok());
    let runtimes = objects.filter(|object| Runtime::of(object).is_some());
    lines.extend(runtimes.map(|object| describe_runtime(&object)));
    findings.sections.push(("Runtimes", lines));
}

pub fn describe_runtime(object: &Object) -> String {
    let kind = match Runtime::of(object) {
        Some(Runtime::Libgomp) if object.plugins.is_empty() => "libgomp, without plugins".into(),
        Some(Runtime::Libgomp) => {
            let kinds: Vec<_> = object.plugins.iter().map(DeviceKind::to_string).collect();
            format!("libgomp, for {}", kinds.join(" and "))
        }
        Some(Runtime::Libomp) if object.soname == Some("libiomp5.so".into()) => {
            "Intel's libomp".into()
        }
        Some(Runtime::Libomp) => "libomp".into(),
        Some(Runtime::Libomptarget) if object.defines(INTEL_LIBOMPTARGET.name()) => {
            "Intel's libomptarget".into()
        }
        Some(Runtime::Libomptarget) => "libomptarget".into(),
        Some(Runtime::Interposer) => "the automatic mode".into(),
        None => "unknown".into(),
    };
    format!("{}: {kind}", object.path.display())
}
