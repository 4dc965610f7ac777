//! What an ELF file says about its libraries, its OpenMP and OpenACC symbols, and its images.
//!
//! `run` reads every dependency of a program, so this touches as few pages as it can.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use copresent_setup::DeviceKind;
use memchr::memmem;
use object::read::elf::{Dyn, FileHeader, ProgramHeader, SectionHeader, Sym};
use object::{NativeEndian, SymbolIndex, elf};

type Header = elf::FileHeader64<NativeEndian>;
type Sections<'data> = object::read::elf::SectionTable<'data, Header>;

/// The beginnings of the runtimes' symbol names.
const RUNTIME_PREFIXES: [&str; 6] = ["omp_", "GOMP_", "GOACC_", "acc_", "__kmpc_", "__tgt_"];

/// How the name of a section with Intel's SPIR-V images starts.
pub const INTEL_IMAGES: &str = "__CLANG_OFFLOAD_BUNDLE__openmp-spir";

/// The section of a file whose LLVM code calls `omp_*` routines through the wrappers' forwarder.
pub const WRAPPER_MARK: &str = ".copresent.forwarder";

#[derive(Default)]
pub struct Object {
    pub path: PathBuf,
    pub machine: elf::Machine,
    /// The dynamic loader that a program asks for.
    pub interpreter: Option<PathBuf>,
    pub soname: Option<OsString>,
    pub needed: Vec<OsString>,
    pub rpath: Option<OsString>,
    pub runpath: Option<OsString>,
    /// The runtime symbols that it uses.
    pub imports: Vec<Import>,
    /// The runtime symbols that it defines, each with its versions; `None` is unversioned.
    pub exports: HashMap<String, Vec<Option<String>>>,
    /// GCC lists every kernel, whether or not it was compiled for a device.
    pub has_gnu_kernels: bool,
    /// The devices that LLVM's images are for. Empty if there is none, or one of unknown kind.
    pub llvm_targets: Vec<DeviceKind>,
    pub has_intel_image: bool,
    /// Whether the `omp_*` routines that it imports are only for its GCC code.
    pub forwards_llvms_calls: bool,
    /// For a libgomp: the devices whose plugins it looks for.
    pub plugins: Vec<DeviceKind>,
}

pub struct Import {
    pub name: String,
    pub version: Option<String>,
    /// The library that had the version at link time.
    pub library: Option<String>,
}

impl Object {
    /// The error says what the file is instead of a program or a shared library.
    pub fn read(path: &Path) -> Result<Self> {
        let data = map(path)?;
        if data.starts_with(b"#!") {
            bail!("it is a script; name the program that it starts");
        }
        ensure!(
            data.starts_with(&elf::ELFMAG),
            "it is not a program (no ELF header)"
        );
        let header = Header::parse(&*data)
            .ok()
            .filter(|header| header.endian().is_ok());
        let header = header.context("it is damaged, or built for another processor")?;
        ensure!(
            matches!(header.e_type(NativeEndian), elf::ET_EXEC | elf::ET_DYN),
            "it is not a program, but an object or core file"
        );

        let mut object = Self {
            path: path.to_owned(),
            machine: header.e_machine(NativeEndian),
            ..Self::default()
        };
        object.parse(header, &data).context("it is damaged")?;
        Ok(object)
    }

    fn parse(&mut self, header: &Header, data: &[u8]) -> object::Result<()> {
        for segment in header.program_headers(NativeEndian, data)? {
            if let Some(interpreter) = segment.interpreter(NativeEndian, data)? {
                self.interpreter = Some(OsStr::from_bytes(interpreter).into());
            }
        }
        let sections = header.sections(NativeEndian, data)?;
        self.parse_dynamic(&sections, data)?;
        self.parse_symbols(&sections, data)?;

        let contents = |name: &str| match sections.section_by_name(NativeEndian, name.as_bytes()) {
            Some((_, section)) => section.data(NativeEndian, data),
            None => Ok(&[][..]),
        };
        self.has_gnu_kernels = !contents(".gnu.offload_funcs")?.is_empty();
        // A partial link puts the images in the second.
        for name in [".llvm.offloading", ".llvm.offloading.relocatable"] {
            self.llvm_targets
                .extend(llvm_targets(contents(name)?).unwrap_or_default());
        }
        self.forwards_llvms_calls = !contents(WRAPPER_MARK)?.is_empty();
        self.has_intel_image = sections.iter().any(|section| {
            let name = sections.section_name(NativeEndian, section);
            name.is_ok_and(|name| name.starts_with(INTEL_IMAGES.as_bytes()))
        });
        if self.defines("GOMP_PLUGIN_fatal") {
            self.plugins = plugins(contents(".rodata")?);
        }
        Ok(())
    }

    fn parse_dynamic(&mut self, sections: &Sections, data: &[u8]) -> object::Result<()> {
        let Some((entries, strings)) = sections.dynamic(NativeEndian, data)? else {
            return Ok(());
        };
        let strings = sections.strings(NativeEndian, data, strings)?;
        for entry in entries {
            let text = || Ok(OsStr::from_bytes(entry.string(NativeEndian, strings)?).to_owned());
            match entry.d_tag(NativeEndian) {
                elf::DT_NULL => break,
                elf::DT_NEEDED => self.needed.push(text()?),
                elf::DT_SONAME => self.soname = Some(text()?),
                elf::DT_RPATH => self.rpath = Some(text()?),
                elf::DT_RUNPATH => self.runpath = Some(text()?),
                _ => {}
            }
        }
        Ok(())
    }

    fn parse_symbols(&mut self, sections: &Sections, data: &[u8]) -> object::Result<()> {
        let symbols = sections.symbols(NativeEndian, data, elf::SHT_DYNSYM)?;
        let versions = sections.versions(NativeEndian, data)?.unwrap_or_default();
        // A library's imports come before its hashed symbols, of which libLLVM has 50,000.
        let count = match sections.gnu_hash_header(NativeEndian, data)? {
            Some(hash) if self.exports_are_irrelevant() => hash.symbol_base.get(NativeEndian) as _,
            _ => symbols.len(),
        };
        for (index, symbol) in symbols.iter().enumerate().take(count) {
            let name = symbols.symbol_name(NativeEndian, symbol)?;
            if !RUNTIME_PREFIXES
                .iter()
                .any(|prefix| name.starts_with(prefix.as_bytes()))
            {
                continue;
            }
            let name = String::from_utf8_lossy(name).into_owned();
            let version = versions.version_index(NativeEndian, SymbolIndex(index));
            let version = versions.version(version.into())?;
            let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
            let library = version.and_then(|version| version.file()).map(text);
            let version = version.map(|version| text(version.name()));
            if !symbol.is_undefined(NativeEndian) {
                self.exports.entry(name).or_default().push(version);
            } else if !symbol.is_weak() {
                self.imports.push(Import {
                    name,
                    version,
                    library,
                });
            }
        }
        Ok(())
    }

    /// Every OpenMP runtime has "omp" in its name.
    fn exports_are_irrelevant(&self) -> bool {
        self.soname.as_ref().is_some_and(|soname| {
            let soname = soname.to_string_lossy();
            !soname.contains("omp") && !soname.contains("copresent")
        })
    }

    pub fn defines(&self, name: &str) -> bool {
        self.exports.contains_key(name)
    }

    /// Whether it imports a symbol that begins with `prefix`.
    pub fn uses(&self, prefix: &str) -> bool {
        self.imports
            .iter()
            .any(|import| import.name.starts_with(prefix))
    }

    /// Whether the dynamic loader would take this object's definition for `import`.
    pub fn satisfies(&self, import: &Import) -> bool {
        let mut versions = self.exports.get(&import.name).into_iter().flatten();
        versions.any(|own| own.is_none() || import.version.is_none() || *own == import.version)
    }

    /// Whether the dynamic loader would start a program that asks this object for `version`.
    pub fn has_version(&self, version: &str) -> bool {
        let mut versions = self.exports.values().flatten().flatten();
        versions.any(|own| own == version)
    }

    pub fn name(&self) -> impl std::fmt::Display {
        self.path.file_name().unwrap_or_default().display()
    }
}

pub fn map(path: &Path) -> Result<memmap2::Mmap> {
    // Opening a pipe could block.
    ensure!(path.metadata()?.is_file(), "it is not a regular file");
    let file = File::open(path)?;
    // SAFETY: the bytes are only parsed. As for the dynamic loader, a file that is truncated
    // meanwhile ends the process.
    Ok(unsafe { memmap2::Mmap::map(&file) }?)
}

/// Each image starts with a magic number, a version and its size, and has its target triple among
/// the strings that follow.
pub fn llvm_targets(mut section: &[u8]) -> Option<Vec<DeviceKind>> {
    const MAGIC: &[u8] = b"\x10\xff\x10\xad";
    const STRINGS_END_BY: usize = 512;
    let mut targets = Vec::new();
    while let Some(start) = memmem::find(section, MAGIC) {
        let image = &section[start..];
        let size = u64::from_ne_bytes(*image.get(8..)?.first_chunk()?) as usize;
        let head = image.get(..size.min(STRINGS_END_BY))?;
        let names = |triple: &str| memmem::find(head, triple.as_bytes()).is_some();
        targets.push(if names("nvptx64") {
            DeviceKind::Cuda
        } else if names(std::env::consts::ARCH) {
            DeviceKind::Cpu
        } else {
            return None;
        });
        section = image.get(size..)?;
    }
    Some(targets)
}

/// A libgomp that loads plugins has their functions' names, and a list such as "nvptx,gcn".
fn plugins(constants: &[u8]) -> Vec<DeviceKind> {
    let has = |text: &str| memmem::find(constants, text.as_bytes()).is_some();
    let mut kinds = Vec::new();
    if has("GOMP_OFFLOAD_version") {
        for (kind, name) in [(DeviceKind::Cpu, "gcn"), (DeviceKind::Cuda, "nvptx")] {
            if has(&format!("{name}\0")) || has(&format!("{name},")) {
                kinds.push(kind);
            }
        }
    }
    kinds
}
