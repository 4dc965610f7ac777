//! What an object's file says of its functions, its imports and its data.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::path::Path;

use addr2line::gimli::{self, CallFrameInstruction, CieOrFde, UnwindSection};
use object::{Object, ObjectSection, ObjectSymbol, ObjectSymbolTable, RelocationTarget};

use super::Code;
use crate::tools::strict::calls::Call;

/// Runtimes and allocators, which a distribution may ship with debug information.
const FOREIGN: &[&str] = &[
    "ld-",
    "libc.",
    "libm.",
    "libmvec.",
    "libpthread.",
    "libdl.",
    "librt.",
    "libgcc_s.",
    "libstdc++.",
    "libc++",
    "libquadmath.",
    "libatomic.",
    "libgomp.",
    "libgomp-plugin",
    "libomp.",
    "libomptarget.",
    "libiomp5.",
    "libLLVM",
    "libarcher.",
    "libcopresent.",
    "libcopresent-",
    "libmpi.",
    "libmpi_mpifh.",
    "libmpi_usempi",
    "libopen-pal.",
    "libopen-rte.",
    "libjemalloc.",
    "libtcmalloc",
    "mca_",
];
/// `declare link`, in the top bit of a size.
const IS_LINK: usize = 1 << (usize::BITS - 1);

/// All addresses are as loaded.
pub struct Contents {
    pub code: Code,
    pub functions: Vec<Range<usize>>,
    /// By the slot that a call goes through.
    pub calls: HashMap<usize, Call>,
    pub data: Vec<Range<usize>>,
    /// GCC's declared globals, and whether each is mapped only on request.
    pub globals: Vec<(Range<usize>, bool)>,
}

/// `None` for an object that is not the program's own. `is_wanted` takes a program whatever it has.
pub fn read(path: &Path, file: &Path, base: usize, is_wanted: bool) -> Option<Contents> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    if FOREIGN.iter().any(|prefix| name.starts_with(prefix)) {
        return None;
    }
    // SAFETY: the loader has mapped the same file, so nobody may change it in place anyway.
    let bytes = unsafe { memmap2::Mmap::map(&std::fs::File::open(file).ok()?) }.ok()?;
    let object = object::File::parse(&*bytes).ok()?;
    let has_symbol = |is_defined: bool, prefixes: &[&str]| {
        object.dynamic_symbols().any(|symbol| {
            let name = symbol.name().unwrap_or_default();
            (symbol.is_undefined() != is_defined)
                && (!is_defined || symbol.kind() == object::SymbolKind::Text)
                && prefixes.iter().any(|prefix| name.starts_with(prefix))
        })
    };
    let offloads = || {
        has_symbol(
            false,
            &["GOACC_", "GOMP_target", "__tgt_", "acc_", "copresent_"],
        )
    };
    let code = match () {
        () if name.starts_with("libgfortran.") => Code::Runtime,
        () if !name.is_empty() && !offloads() && has_symbol(true, &["__omp_offloading_"]) => {
            Code::Image
        }
        () if is_wanted || object.section_by_name(".debug_line").is_some() || offloads() => {
            Code::Program
        }
        () => return None,
    };
    let section = |name| {
        let section = object.section_by_name(name)?;
        let start = base + section.address() as usize;
        Some(start..start + section.size() as usize)
    };
    let table = section(".gnu.offload_vars").filter(|table| !table.is_empty());
    // SAFETY: the section is loaded and relocated, and holds an address and a size for each.
    let rows = table.map(|it| unsafe {
        std::slice::from_raw_parts(it.start as *const [usize; 2], it.len() / 16)
    });
    let global =
        |&[start, size]: &[usize; 2]| (start..start + (size & !IS_LINK), size & IS_LINK != 0);
    Some(Contents {
        code,
        functions: functions(&object, base).unwrap_or_default(),
        calls: calls(&object, base).unwrap_or_default(),
        data: [".data", ".bss", ".ldata", ".lbss"]
            .into_iter()
            .filter_map(section)
            .collect(),
        globals: rows.unwrap_or_default().iter().map(global).collect(),
    })
}

/// In order. The cold part of a function has tables of its own, but is entered in its middle.
fn functions(object: &object::File, base: usize) -> Option<Vec<Range<usize>>> {
    let (text, tables) = (
        object.section_by_name(".text")?,
        object.section_by_name(".eh_frame")?,
    );
    let bases = gimli::BaseAddresses::default().set_eh_frame(tables.address());
    let tables = gimli::EhFrame::new(tables.data().ok()?, gimli::NativeEndian);
    let symbols = object
        .symbols()
        .filter(|it| it.kind() == object::SymbolKind::Text);
    let names: BTreeMap<_, _> = symbols
        .filter_map(|it| Some((it.address(), it.name().ok()?)))
        .collect();
    let (mut entries, mut found) = (tables.entries(&bases), Vec::new());
    while let Some(entry) = entries.next().ok()? {
        let CieOrFde::Fde(entry) = entry else {
            continue;
        };
        let entry = entry.parse(gimli::EhFrame::cie_from_offset).ok()?;
        let (start, bytes) = (entry.initial_address(), entry.len());
        let Ok(Some(code)) = text.data_range(start, bytes) else {
            continue;
        };
        let starts_plainly = matches!(
            entry.instructions(&tables, &bases).next(),
            Ok(None | Some(CallFrameInstruction::AdvanceLoc { .. } | CallFrameInstruction::Nop))
        );
        // `endbr64`, a `push`, or a subtraction from the stack pointer.
        let has_prologue = matches!(
            code,
            [0xf3, 0x0f, 0x1e, ..]
                | [0x50..=0x57, ..]
                | [0x41, 0x54..=0x57, ..]
                | [0x48, 0x81 | 0x83, 0xec, ..]
        );
        let is_entered = match names.get(&start) {
            Some(name) => !name.contains(".cold"),
            None => start % 16 == 0 || has_prologue,
        };
        if starts_plainly && is_entered && code.len() >= super::JUMP_BYTES {
            found.push(base + start as usize..base + (start + bytes) as usize);
        }
    }
    found.sort_unstable_by_key(|function| function.start);
    found.dedup_by_key(|function| function.start);
    Some(found)
}

fn calls(object: &object::File, base: usize) -> Option<HashMap<usize, Call>> {
    let symbols = object.dynamic_symbol_table()?;
    let call = |(slot, relocation): (u64, object::Relocation)| {
        let RelocationTarget::Symbol(index) = relocation.target() else {
            return None;
        };
        let name = symbols.symbol_by_index(index).ok()?.name().ok()?;
        Some((base + slot as usize, Call::named(name)?))
    };
    Some(object.dynamic_relocations()?.filter_map(call).collect())
}
