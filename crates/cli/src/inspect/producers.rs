//! Which compilers built an object, and what they pass that copresent does not know.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::ops::RangeInclusive;

use copresent_abi::versions::{GCC_KINDS, GCC_RELEASES, INTEL_RELEASES, LLVM_RELEASES};
use memchr::memmem;
use object::read::elf::ElfFile64;
use object::{NativeEndian, Object as _, ObjectSection, ObjectSymbol, SymbolKind};

use super::Fault;
use super::elf::{self, INTEL_IMAGES, Object};

type File<'data> = ElfFile64<'data, NativeEndian>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
enum Vendor {
    #[strum(to_string = "GCC")]
    Gcc,
    #[strum(to_string = "LLVM")]
    Llvm,
    #[strum(to_string = "Intel oneAPI")]
    Intel,
}

impl Vendor {
    fn known_releases(self) -> RangeInclusive<u32> {
        match self {
            Self::Gcc => GCC_RELEASES,
            Self::Llvm => LLVM_RELEASES,
            Self::Intel => INTEL_RELEASES,
        }
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Release {
    vendor: Vendor,
    numbers: Vec<u32>,
}

impl Release {
    /// `text` starts with a number such as 19.1.7.
    fn parse(vendor: Vendor, text: &str) -> Option<Self> {
        let mut words = text.split(|letter: char| letter != '.' && !letter.is_ascii_digit());
        let parts = words.next()?.split('.');
        let numbers: Vec<_> = parts.map_while(|part| part.parse().ok()).collect();
        (!numbers.is_empty()).then_some(Self { vendor, numbers })
    }

    /// One line of the section `.comment`. A packager's name for GCC may hold any numbers.
    fn of_comment(line: &str) -> Option<Self> {
        if let Some(rest) = line.strip_prefix("GCC: (") {
            let mut tails = rest.split(") ").skip(1);
            return tails.find_map(|tail| Self::parse(Vendor::Gcc, tail));
        } else if line.starts_with("Intel(R)") {
            return Self::parse(Vendor::Intel, line.split_once("Compiler ")?.1);
        }
        let drivers = ["clang version ", "flang version ", "flang-new version "];
        let (_, rest) = drivers.iter().find_map(|name| line.split_once(name))?;
        Self::parse(Vendor::Llvm, rest)
    }
}

impl fmt::Display for Release {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let numbers: Vec<_> = self.numbers.iter().map(u32::to_string).collect();
        write!(formatter, "{} {}", self.vendor, numbers.join("."))
    }
}

/// What a file records of its making. A stripped one may record nothing.
#[derive(Default)]
pub struct Producers {
    /// Only of those vendors whose OpenACC or OpenMP code it has.
    releases: BTreeSet<Release>,
    /// GCC's map kinds that have no decoder, each with the source files that pass it.
    unknown_kinds: BTreeMap<u8, BTreeSet<String>>,
}

impl Producers {
    pub fn of(object: &Object) -> Self {
        let read = |data: &[u8]| Some(Self::read(object, &File::parse(data).ok()?));
        let data = elf::map(&object.path).ok();
        data.and_then(|data| read(&data)).unwrap_or_default()
    }

    fn read(object: &Object, file: &File) -> Self {
        let contents = |start: &str| {
            let mut sections = file.sections();
            let section = sections.find(|one| one.name().is_ok_and(|name| name.starts_with(start)));
            section.and_then(|one| one.data().ok()).unwrap_or_default()
        };
        let comments = String::from_utf8_lossy(contents(".comment"));
        let mut releases: BTreeSet<_> = (comments.split('\0').filter_map(Release::of_comment))
            .chain(intel_release(contents(INTEL_IMAGES)))
            .collect();
        if !releases.iter().any(|one| one.vendor == Vendor::Llvm) {
            releases.extend(libomptarget_release(object));
        }
        // Every object has the start-up code of some GCC.
        releases.retain(|release| match release.vendor {
            Vendor::Gcc => object.has_openacc() || object.has_gnu_openmp(),
            Vendor::Llvm => object.has_llvm_openmp() && !object.is_intels(),
            Vendor::Intel => object.has_llvm_openmp(),
        });
        Self {
            releases,
            unknown_kinds: unknown_kinds(file),
        }
    }

    pub fn describe(&self) -> String {
        let names: Vec<_> = self.releases.iter().map(Release::to_string).collect();
        match names.is_empty() {
            true => "its compiler's release is not recorded, or is another vendor's".into(),
            false => format!("built by {}", names.join(" and ")),
        }
    }

    pub fn faults(&self, object: &Object) -> Vec<Fault> {
        let name = object.name();
        let mut faults = Vec::new();
        for vendor in [Vendor::Gcc, Vendor::Llvm, Vendor::Intel] {
            let offloads = match vendor {
                Vendor::Gcc => object.has_gnu_offloading(),
                Vendor::Llvm | Vendor::Intel => object.uses("__tgt_"),
            };
            let known = vendor.known_releases();
            // An older one beside it may have built only the start-up code, or host code.
            let newest = self.releases.iter().rfind(|one| one.vendor == vendor);
            if let Some(release) = newest.filter(|one| offloads && !known.contains(&one.numbers[0]))
            {
                faults.push(Fault::new(
                    format!(
                        "{name} was built by {release}, which copresent does not know; a map kind \
                         or an argument version of that release's own will stop the program"
                    ),
                    format!("build it with {}", known_names(vendor)),
                ));
            }
        }
        if !self.unknown_kinds.is_empty() {
            let places = self.unknown_kinds.iter().flat_map(|(code, sources)| {
                (sources.iter()).map(move |source| format!("{code:#04x} in {source}"))
            });
            let problem =
                format!("{name} passes unknown map kinds of GCC's, which will stop the program");
            let fix = "do without the clauses that need them, or use a later copresent";
            faults.push(Fault {
                evidence: places.collect(),
                ..Fault::new(problem, fix)
            });
        }
        faults
    }
}

fn known_names(vendor: Vendor) -> String {
    match vendor.known_releases().into_inner() {
        (first, last) if first == last => format!("{vendor} {first}"),
        (first, last) => format!("{vendor} {first} to {last}"),
    }
}

/// flang 19 signs nothing, but the runtime that it links has the release in its name.
fn libomptarget_release(object: &Object) -> Option<Release> {
    let mut names = object.needed.iter().filter_map(|name| name.to_str());
    let number = names.find_map(|name| name.strip_prefix("libomptarget.so."))?;
    Release::parse(Vendor::Llvm, number)
}

/// ifx's image has an ELF note with its producer's version: a type, an owner's name, then the text.
fn intel_release(images: &[u8]) -> Option<Release> {
    const PRODUCER_VERSION: u32 = 3;
    let head = [&PRODUCER_VERSION.to_ne_bytes()[..], b"LLVMOMPOFFLOAD\0\0"].concat();
    let text = &images[memmem::find(images, &head)? + head.len()..];
    Release::parse(Vendor::Intel, text.utf8_chunks().next()?.valid())
}

/// GCC keeps a directive's kinds in a static array, unless one of them depends on the run.
fn unknown_kinds(file: &File) -> BTreeMap<u8, BTreeSet<String>> {
    let mut unknown = BTreeMap::<_, BTreeSet<_>>::new();
    let mut source = "";
    for symbol in file.symbols() {
        let name = symbol.name().unwrap_or_default();
        if symbol.kind() == SymbolKind::File {
            source = name;
        }
        let kinds = || {
            let section = file.section_by_index(symbol.section_index()?).ok()?;
            section.data_range(symbol.address(), symbol.size()).ok()?
        };
        let kinds = name.starts_with(".omp_data_kinds.").then(kinds).flatten();
        for &kind in kinds.unwrap_or_default().as_chunks().0 {
            let code = u16::from_ne_bytes(kind) as u8;
            if !GCC_KINDS.iter().any(|row| row.codes.contains(&code)) {
                unknown.entry(code).or_default().insert(source.into());
            }
        }
    }
    unknown
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_packagers_signature_gives_the_release() {
        for (line, release) in [
            ("GCC: (Debian 12.2.0-14+deb12u1) 12.2.0", Some("GCC 12.2.0")),
            ("GCC: (conda-forge gcc 16.2.0-7) 16.2.0", Some("GCC 16.2.0")),
            (
                "GCC: (GNU) 13.3.1 20240611 (Red Hat 13.3.1-2)",
                Some("GCC 13.3.1"),
            ),
            ("GCC: (Site (8) build 3) 14.1.0", Some("GCC 14.1.0")),
            (
                "Debian clang version 19.1.7 (3~deb12u1)",
                Some("LLVM 19.1.7"),
            ),
            ("flang version 24.0.0git", Some("LLVM 24.0.0")),
            (
                "Intel(R) oneAPI DPC++/C++ Compiler 2025.0.4 (2025.0.4.20241205)",
                Some("Intel oneAPI 2025.0.4"),
            ),
            ("Linker: LLD 22.1.8", None),
            ("GCC: (GNU) ", None),
        ] {
            let found = Release::of_comment(line).map(|release| release.to_string());
            assert_eq!(found.as_deref(), release, "{line}");
        }
    }
}
