//! Links LLVM's objects into one that GCC can link.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use memchr::memmem;
use object::read::elf::ElfFile64;
use object::{NativeEndian, Object as _, ObjectSymbol};

use super::super::build::{Build, joined};
use super::super::faults;
use super::super::line::Language;
use super::inputs;
use crate::inspect::{Object, WRAPPER_MARK, llvm_targets, map};
use crate::install::Installation;
use crate::toolchain::{Llvm, Target};

/// The source that passes the half's `omp_*` calls to LLVM's runtimes.
const FORWARDER: &str = "forward-to-llvm.c";

/// What the objects need beside them.
#[derive(Default)]
struct Needs {
    fortran: bool,
    cxx: bool,
    /// The `omp_*` routines that they call.
    routines: BTreeSet<String>,
    /// Constants that they refer to, and that no object defines.
    constants: BTreeSet<String>,
}

/// Returns the objects for GCC's link.
pub fn link(build: &Build, objects: &[PathBuf], has_fortran: bool) -> Result<Vec<PathBuf>> {
    let llvm = build.llvm()?;
    let mut needs = Needs {
        fortran: has_fortran,
        ..Needs::default()
    };
    for object in objects
        .iter()
        .filter(|object| !build.show || object.exists())
    {
        needs.add(object, llvm.target)?;
    }
    let runtimes = llvm.runtimes()?.map(|file| Object::read(&file));
    (needs.routines).retain(|name| runtimes.iter().flatten().any(|file| file.defines(name)));

    let folder = build.new_folder()?;
    let half = folder.join("llvm-half.o");
    let mut clang = llvm.clang()?;
    clang
        .args(llvm.clang_flags())
        .args(["-Qunused-arguments", "-O2", "-r"])
        .args(objects);
    for name in llvm.flang_support().iter().filter(|_| needs.fortran) {
        let support = folder.join(name).with_extension("o");
        let mut compile = llvm.clang()?;
        compile.args(llvm.clang_flags()).args(["-O2", "-c"]);
        build.run(
            compile
                .arg(Installation::find()?.shared_file(name)?)
                .arg("-o")
                .arg(&support),
        )?;
        clang.arg(support);
    }
    clang.args(device_libraries(llvm, &needs)?);
    if needs.fortran {
        clang.args(llvm.fortran_runtime());
    }
    faults::explaining(build, || build.run(clang.arg("-o").arg(&half)))?;

    // libgomp has the same routines. And libgfortran has CFI_* too, for descriptors of its own.
    let mut objcopy = Command::new("objcopy");
    objcopy.args(["--wildcard", "--localize-symbol=CFI_*"]);
    let mut list = String::from("-DROUTINES=");
    for name in &needs.routines {
        objcopy.arg(format!("--redefine-sym={name}=copresent_llvm_{name}"));
        write!(list, "ROUTINE({name})")?;
    }
    build.run(objcopy.arg(&half))?;

    let forwarder = folder.join("forwarder.o");
    let mut gcc = build.gcc(Language::C)?;
    let constants = needs
        .constants
        .iter()
        .map(|name| format!("CONSTANT({name})"));
    gcc.arg(format!("-DCONSTANTS={}", constants.collect::<String>()));
    gcc.args(["-fPIC", "-c", &list, &format!("-DMARK=\"{WRAPPER_MARK}\"")]);
    build.run(
        gcc.arg(Installation::find()?.shared_file(FORWARDER)?)
            .arg("-o")
            .arg(&forwarder),
    )?;
    Ok(vec![half, forwarder])
}

/// A partial link gives the device's link none of the libraries that a full one does.
fn device_libraries(llvm: &Llvm, needs: &Needs) -> Result<Vec<OsString>> {
    if llvm.target != Target::Cpu {
        let runtime = llvm.library("libomptarget.devicertl.a");
        return Ok(runtime.map(OsString::from).into_iter().collect());
    }
    let mut words: Vec<_> = llvm
        .library_dirs()
        .iter()
        .map(|dir| joined("-L", dir))
        .collect();
    if needs.fortran {
        for file in llvm.fortran_runtime() {
            words.extend(file.parent().map(|folder| joined("-L", folder)));
            words.extend(file.file_name().map(|name| joined("-l:", name)));
        }
    }
    words.extend(["-lomp", "-lm"].map(OsString::from));
    words.extend(needs.cxx.then(|| "-lstdc++".into()));
    let passed = words
        .into_iter()
        .flat_map(|word| ["-Xoffload-linker".into(), word]);
    Ok(passed.collect())
}

impl Needs {
    fn add(&mut self, path: &Path, target: Target) -> Result<()> {
        let name = path.file_name().unwrap_or_default().display();
        let data = map(path).with_context(|| format!("cannot read {}", path.display()))?;
        let file = ElfFile64::<NativeEndian>::parse(&*data)?;
        let images = inputs::unlinked_images(&data).unwrap_or_default();
        let kinds = llvm_targets(images).unwrap_or_default();
        let has_architecture = memmem::find(images, format!("{target}\0").as_bytes()).is_some();
        ensure!(
            kinds.is_empty()
                || (kinds.contains(&target.kind()) && (target == Target::Cpu || has_architecture)),
            "{name} was compiled for another device than {target}; set COPRESENT_TARGET as it was \
             then, or compile the file again"
        );
        // flang's kernels for the CPU call the GPU's runtime, which clang's do not.
        self.fortran |=
            target == Target::Cpu && memmem::find(images, b"__kmpc_target_init").is_some();
        for symbol in file.symbols() {
            let text = symbol.name().unwrap_or_default();
            let is_flangs = ["_Q", "_Fortran"]
                .iter()
                .any(|start| text.starts_with(start));
            self.fortran |= is_flangs;
            self.fortran |= text.contains("__omp_offloading") && text.contains("__Q");
            if !symbol.is_undefined() {
                continue;
            } else if text.starts_with("GOMP_") || text.starts_with("GOACC_") {
                bail!(
                    "{name} has directives of both GCC and LLVM; link its parts, not a partial link"
                );
            } else if faults::is_unread_constant(text) {
                self.constants.insert(text.into());
            } else if text.starts_with("_Z") {
                self.cxx = true;
            } else if text.starts_with("omp_") {
                self.routines.insert(text.into());
            }
        }
        Ok(())
    }
}
