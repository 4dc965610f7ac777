//! LLVM's objects among a link's files and archives.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use object::read::archive::ArchiveFile;
use object::read::elf::ElfFile64;
use object::{NativeEndian, Object as _, ObjectKind, ObjectSection};

use super::super::device_part;
use super::super::line::{Argument, CommandLine, Input};
use crate::inspect::map;

/// After those of `-L` and `LIBRARY_PATH`.
const SYSTEM_FOLDERS: [&str; 3] = ["/usr/local/lib", "/usr/lib64", "/usr/lib"];

/// A file of the link that has code of LLVM's, whose kernels are not yet linked.
pub struct Holder {
    /// Its place in the command line.
    pub position: usize,
    pub path: PathBuf,
    pub contents: Contents,
}

pub enum Contents {
    /// The file is an object of LLVM's.
    Object,
    /// The file is an object of GCC's, and carries this device code.
    DevicePart(Vec<u8>),
    Archive(Vec<Member>),
}

/// An object of LLVM's, or the device code that one of GCC's carries.
pub struct Member {
    pub name: OsString,
    pub data: Vec<u8>,
    pub is_device_part: bool,
}

impl Holder {
    /// Device code alone is of use only to other objects' kernels.
    pub fn has_host_code(&self) -> bool {
        match &self.contents {
            Contents::Object => true,
            Contents::DevicePart(_) => false,
            Contents::Archive(members) => members.iter().any(|member| !member.is_device_part),
        }
    }
}

/// The device code in an object from clang or flang.
pub fn unlinked_images(object: &[u8]) -> Option<&[u8]> {
    let file = ElfFile64::<NativeEndian>::parse(object).ok()?;
    let section = file.section_by_name(".llvm.offloading")?;
    (file.kind() == ObjectKind::Relocatable).then(|| section.data().ok())?
}

/// Gives each file that `-Wl,` or `-Xlinker` passes, and each `-l` there, an argument of its own.
pub fn spell_out(line: &CommandLine) -> Result<CommandLine> {
    let mut words = Vec::<OsString>::new();
    for argument in &line.arguments {
        let passed: Vec<_> = match argument {
            Argument::Flag(flag) if flag.name.starts_with("-Wl,") => {
                let parts = flag.words[0].as_bytes().split(|&byte| byte == b',');
                parts.skip(1).map(OsStr::from_bytes).collect()
            }
            Argument::Flag(flag) if flag.name == "-Xlinker" => vec![&flag.words[1]],
            _ => {
                words.extend(argument.words());
                continue;
            }
        };
        for word in passed {
            let is_value = words.last().is_some_and(|last| takes_a_file_name(last));
            let is_input = match word.as_bytes() {
                [b'-', b'l' | b'L', _, ..] => true,
                [b'-' | b'@', ..] => false,
                [.., b'.', b'a' | b'o'] => !is_value,
                _ => false,
            };
            words.extend((!is_input).then(|| "-Xlinker".into()));
            words.push(word.into());
        }
    }
    CommandLine::parse(&words, super::Language::C)
}

fn takes_a_file_name(flag: &OsStr) -> bool {
    let names = [
        "--exclude-libs",
        "-exclude-libs",
        "--just-symbols",
        "-R",
        "-o",
    ];
    names.iter().any(|name| flag == *name)
}

/// `line` is spelt out. A file that cannot be read is left for the linker to complain of.
pub fn holders(line: &CommandLine) -> Vec<Holder> {
    let path = std::env::var_os("LIBRARY_PATH").unwrap_or_default();
    let folders: Vec<_> = (line.values("-L").map(PathBuf::from))
        .chain(std::env::split_paths(&path).filter(|folder| folder.is_dir()))
        .chain(SYSTEM_FOLDERS.map(PathBuf::from))
        .collect();
    let mut is_static = line.has("-static");
    let mut holders = Vec::new();
    for (position, argument) in line.arguments.iter().enumerate() {
        let path = match argument {
            Argument::Input(Input { path, language, .. }) => {
                language.is_none().then(|| path.clone())
            }
            Argument::Flag(flag) => match (&*flag.name, flag.value.as_deref()) {
                ("-l", Some(name)) => library(name, &folders, is_static),
                ("-Xlinker", Some(word)) => {
                    match word.to_str() {
                        Some("-Bstatic" | "-static" | "-dn") => is_static = true,
                        Some("-Bdynamic" | "-dy") => is_static = false,
                        _ => {}
                    }
                    None
                }
                _ => None,
            },
        };
        holders.extend(path.and_then(|path| {
            Some(Holder {
                position,
                contents: contents(&path)?,
                path,
            })
        }));
    }
    holders
}

fn library(name: &OsStr, folders: &[PathBuf], is_static: bool) -> Option<PathBuf> {
    let file = |suffix: &[u8]| [b"lib", name.as_bytes(), suffix].concat();
    let names = match name.as_bytes().strip_prefix(b":") {
        Some(exact) => vec![exact.to_vec()],
        None if is_static => vec![file(b".a")],
        None => vec![file(b".so"), file(b".a")],
    };
    let mut files = (folders.iter()).flat_map(|folder| {
        names
            .iter()
            .map(|name| folder.join(OsStr::from_bytes(name)))
    });
    files.find(|file| file.is_file())
}

/// `None` if the file has no code of LLVM's.
fn contents(path: &Path) -> Option<Contents> {
    let data = map(path).ok()?;
    let Ok(archive) = ArchiveFile::parse(&*data) else {
        let part = || Some(Contents::DevicePart(device_part::of(&data)?.to_vec()));
        return unlinked_images(&data)
            .map(|_| Contents::Object)
            .or_else(part);
    };
    let mut members = Vec::new();
    for member in archive.members().map_while(Result::ok) {
        let name = OsStr::from_bytes(member.name());
        let outside = member
            .is_thin()
            .then(|| map(&path.with_file_name(name)).ok());
        let contents = match &outside {
            Some(file) => file.as_deref(),
            None => member.data(&*data).ok(),
        };
        let part = contents.and_then(device_part::of);
        if let Some(data) = part
            .or(contents)
            .filter(|data| unlinked_images(data).is_some())
        {
            members.push(Member {
                name: name.to_owned(),
                data: data.to_vec(),
                is_device_part: part.is_some(),
            });
        }
    }
    (!members.is_empty()).then_some(Contents::Archive(members))
}

/// Writes the members of `archive` that are not LLVM's into `folder`.
pub fn other_members(archive: &Path, folder: &Path) -> Result<Vec<PathBuf>> {
    let data = map(archive)?;
    let mut files = Vec::new();
    for member in ArchiveFile::parse(&*data)?.members() {
        let member = member?;
        let name = Path::new(OsStr::from_bytes(member.name()));
        let contents = match member.is_thin() {
            true => std::fs::read(archive.with_file_name(name))?,
            false => member.data(&*data)?.to_vec(),
        };
        if unlinked_images(&contents).is_none() {
            files.push(write_member(folder, files.len(), name, &contents)?);
        }
    }
    Ok(files)
}

/// The number keeps members of one name apart.
pub fn write_member(folder: &Path, number: usize, name: &Path, data: &[u8]) -> Result<PathBuf> {
    let stem = name.file_stem().unwrap_or_default().display();
    let file = folder.join(format!("{number}-{stem}.o"));
    std::fs::write(&file, data).with_context(|| format!("cannot write {}", file.display()))?;
    Ok(file)
}
