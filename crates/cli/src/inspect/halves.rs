//! Mistakes in how the halves were compiled, which only the full symbol tables show.

use std::collections::{BTreeMap, BTreeSet};

use copresent_setup::DeviceKind;
use memchr::memmem;
use object::read::elf::ElfFile64;
use object::{NativeEndian, Object as _, ObjectSection, ObjectSymbol, SymbolKind};

use super::Fault;
use super::elf::{self, Object};
use super::process::Process;
use crate::toolchain::llvm;

type File<'data> = ElfFile64<'data, NativeEndian>;

/// Then come two numbers for the source file, the function, and `l` with the line.
const KERNEL: &str = "__omp_offloading_";

/// A module and one of its variables.
type Name = (String, String);
/// The number of an object, and an address in it.
type Place = (usize, u64);

#[derive(Default)]
struct Variables {
    gfortran: BTreeMap<Name, BTreeSet<Place>>,
    flang: BTreeMap<Name, Place>,
}

pub fn compile_faults(process: &Process, device: DeviceKind) -> Vec<Fault> {
    let objects: Vec<_> = process.code().collect();
    let offloads = objects.iter().any(|object| object.has_offloading());
    let (mut faults, mut variables) = (Vec::new(), Variables::default());
    for (number, object) in objects.iter().enumerate() {
        let data = elf::map(&object.path);
        let Some(file) = data.as_deref().ok().and_then(|data| File::parse(data).ok()) else {
            continue;
        };
        variables.add(number, object, &file);
        if offloads {
            faults.extend(kernels_without_image(object, &file, device));
        }
    }
    faults.extend(variables.faults(&objects));
    faults
}

impl Variables {
    fn add(&mut self, number: usize, object: &Object, file: &File) {
        let symbols = file.symbols().chain(file.dynamic_symbols());
        let data = |kind| matches!(kind, SymbolKind::Data | SymbolKind::Tls);
        for symbol in symbols.filter(|symbol| !symbol.is_undefined() && data(symbol.kind())) {
            let (name, place) = (
                symbol.name().unwrap_or_default(),
                (number, symbol.address()),
            );
            if let Some(name) = variable(name, "__", "_MOD_") {
                self.gfortran.entry(name).or_default().insert(place);
            // The wrappers keep flang's view of a variable in step with the one copy.
            } else if let Some(name) = variable(name, "_QM", "E")
                && !object.forwards_llvms_calls
            {
                self.flang.insert(name, place);
            }
        }
    }

    fn faults(&self, objects: &[&Object]) -> Vec<Fault> {
        let mut modules = BTreeMap::<_, Vec<_>>::new();
        for (name @ (module, variable), place) in &self.flang {
            let others = self.gfortran.get(name).filter(|all| !all.contains(place));
            if let Some(other) = others.and_then(BTreeSet::first) {
                let (gfortran, flang) = (objects[other.0].name(), objects[place.0].name());
                let line = format!("{variable}: gfortran's in {gfortran}, flang's in {flang}");
                modules.entry(module).or_default().push(line);
            }
        }
        let fix = "build with `copresent fc`, or give each of these variables bind(c), or pass \
                   them as arguments";
        let fault = |(module, evidence)| Fault {
            evidence,
            ..Fault::new(
                format!("the module {module} exists twice, and each half sees only its own copy"),
                fix,
            )
        };
        modules.into_iter().map(fault).collect()
    }
}

/// Both compilers write a user's names in small letters, and mark their own with others.
fn variable(symbol: &str, start: &str, middle: &str) -> Option<Name> {
    let (module, variable) = symbol.strip_prefix(start)?.split_once(middle)?;
    let is_users = |name: &str| {
        name.starts_with(|letter: char| letter.is_ascii_lowercase())
            && (name.bytes()).all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_' | b'$'))
    };
    (is_users(module) && is_users(variable)).then(|| (module.into(), variable.into()))
}

/// With `-fopenmp` alone a kernel's host version keeps its name, which no image then has.
fn kernels_without_image(object: &Object, file: &File, device: DeviceKind) -> Option<Fault> {
    let contents = |start: &'static str| {
        let sections = file.sections();
        let named =
            sections.filter(move |one| one.name().is_ok_and(|name| name.starts_with(start)));
        named.filter_map(|section| section.data().ok())
    };
    let images: Vec<_> = contents(".llvm.offloading").collect();
    // Then the link has lost the images, which is a fault of its own, or keeps them elsewhere.
    let expects_images = object.uses("__tgt_target_kernel") || object.uses("__tgt_register_lib");
    if object.is_intels() || (images.is_empty() && expects_images) {
        return None;
    }
    // The debug information still names what was inlined.
    let mut sources = BTreeMap::<_, BTreeSet<_>>::new();
    for names in contents(".strtab").chain(contents(".debug_str")) {
        for start in memmem::find_iter(names, KERNEL) {
            let name = std::ffi::CStr::from_bytes_until_nul(&names[start..]);
            if let Some((source, place)) = name.ok().and_then(|name| kernel(name.to_str().ok()?)) {
                sources.entry(source).or_default().insert(place);
            }
        }
    }
    sources.retain(|source, _| {
        !(images.iter()).any(|image| memmem::find(image, source.as_bytes()).is_some())
    });
    let problem = format!(
        "{} has target regions that were compiled without offloading, and so work on the host's \
         copy of the data",
        object.name()
    );
    let flags = llvm::offload_flags(device);
    (!sources.is_empty()).then(|| Fault {
        evidence: sources.into_values().flatten().collect(),
        ..Fault::new(problem, format!("compile their files with {flags}"))
    })
}

/// The start that all kernels of one source file share, and where in it this one stands.
fn kernel(symbol: &str) -> Option<(&str, String)> {
    let symbol = symbol.split('.').next()?;
    let rest = symbol.strip_prefix(KERNEL)?.splitn(3, '_').nth(2)?;
    let is_line = |&(at, _): &(usize, _)| rest[at + 2..].starts_with(|c: char| c.is_ascii_digit());
    let (at, _) = rest.rmatch_indices("_l").find(is_line)?;
    let line = rest[at + 2..].split('_').next()?;
    let place = format!("{}, line {line}", &rest[..at]);
    Some((&symbol[..symbol.len() - rest.len()], place))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kernels_name_gives_its_file_and_place() {
        let source = "__omp_offloading_fe00_9b_";
        for end in ["", "_debug__.omp_outlined", "..omp_par"] {
            let symbol = format!("{source}add_l2_loop_l12{end}");
            assert_eq!(
                kernel(&symbol),
                Some((source, "add_l2_loop, line 12".into()))
            );
        }
        assert_eq!(kernel("__omp_offloading_entries"), None);
    }

    #[test]
    fn constants_and_the_compilers_tables_are_no_variables() {
        assert_eq!(
            variable("_QMaEb_2", "_QM", "E"),
            Some(("a".into(), "b_2".into()))
        );
        for symbol in ["_QMaECb", "_QMaE.dt.b", "_QMaEXnXb", "_QMaFfEb"] {
            assert_eq!(variable(symbol, "_QM", "E"), None);
        }
        assert_eq!(variable("__a_MOD___vtab_a_B", "__", "_MOD_"), None);
    }
}
