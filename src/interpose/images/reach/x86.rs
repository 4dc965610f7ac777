//! Position-independent x86-64 code, which the CPU device runs.
//!
//! A load or store names its variable exactly. An address that is only computed does not: compilers
//! fold an array's lower bound into it, so that it can lie in any other variable.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ops::Range;

use iced_x86::{Decoder, DecoderOptions, Instruction, Mnemonic, OpKind, Register};
use object::read::elf::ElfFile64;
use object::{
    Architecture, Endianness, Object, ObjectKind, ObjectSection, ObjectSymbol, ObjectSymbolTable,
    ReadRef, RelocationTarget, SectionKind, SymbolKind,
};

/// These know none of the program's globals.
const SYSTEM_LIBRARIES: [&str; 9] = [
    "libc.",
    "libm.",
    "libmvec.",
    "libgcc_s.",
    "libatomic.",
    "libstdc++.",
    "libgfortran.",
    "libgomp.",
    "libomp.",
];
/// Where LLVM's `ident_t` has the address of its text, which starts with a semicolon.
const LOCATION_TEXT: u64 = 16;

/// What the dynamic loader puts in a word.
#[derive(Clone, Copy)]
enum Pointer {
    Own(u64),
    SystemFunction,
    Unknown,
}

/// All addresses are those in the file.
#[derive(Default)]
pub struct MachineCode {
    /// The executable sections.
    pub text: BTreeMap<u64, Vec<u8>>,
    writable: Vec<Range<u64>>,
    pointers: HashMap<u64, Pointer>,
    functions: HashSet<u64>,
    locations: HashSet<u64>,
    exported: HashMap<String, Range<u64>>,
}

impl MachineCode {
    pub fn read<'d>(contents: impl ReadRef<'d>) -> Option<Self> {
        let file = ElfFile64::<Endianness, _>::parse(contents).ok()?;
        if (file.architecture(), file.kind()) != (Architecture::X86_64, ObjectKind::Dynamic) {
            return None;
        }
        let mut code = Self::default();
        let mut constants = Vec::new();
        for section in file.sections() {
            let start = section.address();
            match section.kind() {
                SectionKind::Text => _ = code.text.insert(start, section.data().ok()?.into()),
                SectionKind::ReadOnlyData | SectionKind::ReadOnlyString => {
                    constants.push((start, section.data().ok()?));
                }
                SectionKind::Data | SectionKind::UninitializedData => {
                    code.writable.push(start..start + section.size());
                }
                _ => {}
            }
        }
        let symbols = file.symbols().chain(file.dynamic_symbols());
        code.functions = symbols
            .filter(|it| it.kind() == SymbolKind::Text && it.is_definition())
            .map(|it| it.address())
            .collect();
        for symbol in file.dynamic_symbols().filter(|it| it.is_definition()) {
            let extent = symbol.address()..symbol.address() + symbol.size();
            code.exported.insert(symbol.name().ok()?.into(), extent);
        }
        code.read_pointers(&file)?;
        let is_location_text = |address: u64| {
            let byte = |&(start, bytes): &(u64, &'d [u8])| {
                bytes.get(usize::try_from(address.checked_sub(start)?).ok()?)
            };
            constants.iter().find_map(byte) == Some(&b';')
        };
        for (&slot, &pointer) in &code.pointers {
            if matches!(pointer, Pointer::Own(text) if is_location_text(text)) {
                code.locations.insert(slot.wrapping_sub(LOCATION_TEXT));
            }
        }
        Some(code)
    }

    fn read_pointers<'d>(
        &mut self,
        file: &ElfFile64<'d, Endianness, impl ReadRef<'d>>,
    ) -> Option<()> {
        let mut of_system = HashSet::new();
        for import in file.imports().ok()? {
            let import = import.ok()?;
            let provides = |name: &&str| import.library().starts_with(name.as_bytes());
            if SYSTEM_LIBRARIES.iter().any(provides) {
                of_system.extend(import.name().name().map(<[u8]>::to_vec));
            }
        }
        let table = file.dynamic_symbol_table()?;
        for (slot, relocation) in file.dynamic_relocations()? {
            let pointer = match relocation.target() {
                RelocationTarget::Symbol(index) => {
                    let symbol = table.symbol_by_index(index).ok()?;
                    match symbol.kind() {
                        SymbolKind::Text if symbol.is_definition() => {
                            Pointer::Own(symbol.address())
                        }
                        _ if of_system.contains(symbol.name_bytes().ok()?) => {
                            Pointer::SystemFunction
                        }
                        _ => Pointer::Unknown,
                    }
                }
                _ => Pointer::Own(relocation.addend() as u64),
            };
            self.pointers.insert(slot, pointer);
        }
        Some(())
    }

    pub fn unused_by(&self, kernel: &str) -> Option<HashSet<&str>> {
        let touched = self.touched_by(self.exported.get(kernel)?.start)?;
        let is_touched = |extent: &Range<u64>| touched.range(extent.clone()).next().is_some();
        let unused = self
            .exported
            .iter()
            .filter(|(_, extent)| !is_touched(extent));
        Some(unused.map(|(name, _)| name.as_str()).collect())
    }

    /// The static data that the function at `entry` can load or store.
    pub fn touched_by(&self, entry: u64) -> Option<BTreeSet<u64>> {
        let (mut open, mut seen, mut touched) = (vec![entry], HashSet::new(), BTreeSet::new());
        while let Some(address) = open.pop() {
            let (&start, bytes) = self.text.range(..=address).next_back()?;
            let bytes = bytes.get((address - start) as usize..)?;
            let mut decoder = Decoder::with_ip(64, bytes, address, DecoderOptions::NONE);
            while seen.insert(decoder.ip()) {
                let instruction = decoder.decode();
                self.look_at(&instruction, &mut open, &mut touched)?;
                if matches!(
                    instruction.mnemonic(),
                    Mnemonic::Jmp | Mnemonic::Ret | Mnemonic::Ud2
                ) {
                    break;
                }
            }
        }
        Some(touched)
    }

    fn look_at(
        &self,
        instruction: &Instruction,
        code: &mut Vec<u64>,
        touched: &mut BTreeSet<u64>,
    ) -> Option<()> {
        if instruction.is_invalid() {
            return None;
        } else if instruction.op0_kind() == OpKind::NearBranch64 {
            code.push(instruction.near_branch64());
            return Some(());
        }
        let is_transfer = matches!(instruction.mnemonic(), Mnemonic::Call | Mnemonic::Jmp);
        if !instruction.is_ip_rel_memory_operand() {
            return (!is_transfer).then_some(());
        }
        let address = instruction.ip_rel_memory_address();
        if instruction.mnemonic() == Mnemonic::Lea {
            // The large code model finds its globals from an instruction's own address.
            if self.functions.contains(&address) && address != instruction.ip() {
                code.push(address);
                return Some(());
            }
            return self.locations.contains(&address).then_some(());
        }
        let is_written = self.writable.iter().any(|data| data.contains(&address));
        let may_load_pointer =
            (Register::RAX..=Register::R15).contains(&instruction.op0_register());
        match self.pointers.get(&address) {
            Some(Pointer::SystemFunction) => {}
            Some(&Pointer::Own(target)) if self.functions.contains(&target) => code.push(target),
            None if !(is_transfer || is_written && may_load_pointer) => {}
            _ => return None,
        }
        touched.insert(address);
        Some(())
    }
}
