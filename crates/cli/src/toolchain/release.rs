//! The installed release of LLVM that compiles a program's OpenMP half.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use copresent_setup::DeviceKind;

use super::{Target, llvm, variable};

pub struct Llvm {
    pub major: u32,
    pub target: Target,
    clang: PathBuf,
    /// Such as `/usr/lib/llvm-19/lib/clang/19`.
    resources: PathBuf,
    /// Such as `/usr/lib/llvm-19/lib`.
    library_dir: PathBuf,
    /// Another tree with `omp.h` and libomp.
    libomp_tree: Option<PathBuf>,
}

impl Llvm {
    pub fn find(target: Target) -> Result<Self> {
        let clang = match variable("COPRESENT_CLANG") {
            Some(name) => program("COPRESENT_CLANG", name)?,
            None => (which::which("clang-19").or_else(|_| which::which("clang")))
                .ok()
                .context("there is no clang-19 or clang on the path; set COPRESENT_CLANG")?,
        };
        let output = Command::new(&clang).arg("-print-resource-dir").output();
        let output = output.with_context(|| format!("cannot run {}", clang.display()))?;
        let resources = PathBuf::from(String::from_utf8_lossy(&output.stdout).trim_end());
        let major = (resources.file_name()).and_then(|name| name.to_str()?.parse().ok());
        let (major, library_dir) = (major.zip(resources.ancestors().nth(2)))
            .with_context(|| format!("{} is no clang of release 19 or later", clang.display()))?;
        Ok(Self {
            major,
            target,
            library_dir: library_dir.to_owned(),
            libomp_tree: folder("COPRESENT_LIBOMP_PATH")?,
            resources,
            clang,
        })
    }

    /// Without flags.
    pub fn clang(&self) -> Result<Command> {
        with_cuda(Command::new(&self.clang))
    }

    /// Without flags.
    pub fn flang(&self) -> Result<Command> {
        let flang = match variable("COPRESENT_FLANG") {
            Some(name) => program("COPRESENT_FLANG", name)?,
            None => {
                let folder = self.library_dir.with_file_name("bin");
                let mut files = ["flang", "flang-new"]
                    .into_iter()
                    .map(|name| folder.join(name));
                files.find(|file| file.is_file()).with_context(|| {
                    format!(
                        "there is no flang in {}; set COPRESENT_FLANG",
                        folder.display()
                    )
                })?
            }
        };
        with_cuda(Command::new(flang))
    }

    /// Another of this release's programs.
    pub fn tool(&self, name: &str) -> Result<PathBuf> {
        let path = self.library_dir.with_file_name("bin").join(name);
        ensure!(
            path.is_file(),
            "there is no {}; install llvm-{}",
            path.display(),
            self.major
        );
        Ok(path)
    }

    pub fn ptxas(&self) -> Result<PathBuf> {
        let found = match folder("COPRESENT_CUDA_PATH")? {
            Some(tree) => which::which(tree.join("bin/ptxas")),
            None => which::which("ptxas"),
        };
        let found = found
            .ok()
            .context("there is no ptxas; set COPRESENT_CUDA_PATH")?;
        Ok(found.canonicalize()?)
    }

    /// What flang needs to compile a kernel, and either driver to link one.
    pub fn offload_flags(&self) -> Vec<OsString> {
        let flags = match self.target {
            Target::Cpu => llvm::offload_flags(DeviceKind::Cpu),
            gpu => format!("-fopenmp --offload-arch={gpu}"),
        };
        flags.split(' ').chain(["-fPIC"]).map(Into::into).collect()
    }

    /// What clang needs to compile a kernel.
    pub fn clang_flags(&self) -> Vec<OsString> {
        let mut flags = self.offload_flags();
        if self.target != Target::Cpu {
            flags.push("-foffload-lto".into());
        }
        flags.extend(self.header_flags());
        flags
    }

    /// With which clang finds `omp.h`.
    pub fn header_flags(&self) -> Vec<OsString> {
        let headers = |tree: &PathBuf| tree.join(format!("lib/clang/{}/include", self.major));
        let trees = self.libomp_tree.iter();
        (trees.flat_map(|tree| ["-idirafter".into(), headers(tree).into()])).collect()
    }

    /// The folders of libomp and libomptarget.
    pub fn library_dirs(&self) -> Vec<PathBuf> {
        let others = self.libomp_tree.iter().map(|tree| tree.join("lib"));
        others.chain([self.library_dir.clone()]).collect()
    }

    pub fn library(&self, name: &str) -> Option<PathBuf> {
        let mut folders = self.library_dirs();
        let per_processor = format!("{}-*", std::env::consts::ARCH);
        for parent in [self.library_dir.clone(), self.resources.join("lib")] {
            let parent = glob::Pattern::escape(&parent.to_string_lossy());
            let found = glob::glob(&format!("{parent}/{per_processor}"));
            folders.extend(found.into_iter().flatten().flatten());
        }
        let mut files = folders.into_iter().map(|folder| folder.join(name));
        files.find(|file| file.is_file())
    }

    /// libomp and libomptarget.
    pub fn runtimes(&self) -> Result<[PathBuf; 2]> {
        let find = |name| {
            self.library(name).with_context(|| {
                let major = self.major;
                format!("LLVM {major} has no {name}; install it, or set COPRESENT_LIBOMP_PATH")
            })
        };
        Ok([find("libomp.so")?, find("libomptarget.so")?])
    }

    /// The archives that flang's code calls.
    pub fn fortran_runtime(&self) -> Vec<PathBuf> {
        let names = [
            "libflang_rt.runtime.a",
            "libFortranRuntime.a",
            "libFortranDecimal.a",
        ];
        (names.into_iter().filter_map(|name| self.library(name))).collect()
    }

    /// The folders in which a program finds [`Self::runtimes`].
    pub fn runtime_dirs(&self) -> Result<Vec<PathBuf>> {
        let mut folders = self.runtimes()?.to_vec();
        folders.retain_mut(PathBuf::pop);
        folders.dedup();
        Ok(folders)
    }

    /// The files of `share/copresent` that flang's kernels need beside them.
    pub fn flang_support(&self) -> &'static [&'static str] {
        match self.target {
            Target::Cpu => &["flang-cpu-stand-ins.c"],
            Target::Gpu { .. } if self.major == 19 => &["flang-gpu-loops.c", "flang-gpu-math.c"],
            Target::Gpu { .. } => &["flang-gpu-math.c"],
        }
    }
}

/// As a whole path, since a compiler may be run in another folder.
pub fn program(setting: &str, name: OsString) -> Result<PathBuf> {
    let found = which::which(&name).ok();
    found.with_context(|| format!("{setting} is {name:?}, which is no program"))
}

fn folder(setting: &str) -> Result<Option<PathBuf>> {
    let Some(name) = variable(setting) else {
        return Ok(None);
    };
    ensure!(
        Path::new(&name).is_dir(),
        "{setting} is {name:?}, which is no folder"
    );
    Ok(Some(std::path::absolute(name)?))
}

/// The drivers find the CUDA tree by its ptxas on the path; flang has no flag for it.
fn with_cuda(mut command: Command) -> Result<Command> {
    if let Some(tree) = folder("COPRESENT_CUDA_PATH")? {
        let path = std::env::var_os("PATH").unwrap_or_default();
        let folders = [tree.join("bin")]
            .into_iter()
            .chain(std::env::split_paths(&path));
        command.env("PATH", std::env::join_paths(folders)?);
    }
    Ok(command)
}
