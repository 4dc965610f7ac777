//! NVIDIA's machine code. The driver places globals, so each mention of one has a relocation.

use std::collections::HashMap;

use object::elf::EM_CUDA;
use object::read::elf::{ElfFile64, FileHeader};
use object::{
    Endianness, Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget, SymbolKind,
};

use super::Symbols;

/// The relocations of a call, before sm_90 and from then on.
const CALLS: [u32; 2] = [58, 75];

pub fn read(bytes: &[u8]) -> Option<Symbols> {
    let file = ElfFile64::<Endianness>::parse(bytes).ok()?;
    if file.elf_header().e_machine(file.endian()) != EM_CUDA {
        return None;
    }
    let mut symbols = Symbols::default();
    // Each function has a section, which is named after it. Local functions may share it.
    let mut names = HashMap::new();
    for symbol in file.symbols() {
        let section = symbol
            .section_index()
            .map(|index| file.section_by_index(index));
        let section = section
            .transpose()
            .ok()?
            .map_or(Ok(""), |it| it.name())
            .ok()?;
        let name = match (
            section.strip_prefix(".text."),
            section.starts_with(".nv.global"),
        ) {
            (Some(function), _) => function,
            // An offset into all the globals names none.
            (_, true) if symbol.kind() == SymbolKind::Section => continue,
            (_, is_global) => {
                let name = symbol.name().ok()?;
                symbols.variables.extend(is_global.then(|| name.into()));
                name
            }
        };
        names.insert(symbol.index(), name);
    }
    for section in file.sections() {
        let name = section.name().ok()?;
        let function = name.strip_prefix(".text.");
        if let Some(function) = function {
            symbols.functions.entry(function.into()).or_default();
        } else if name.contains("debug") {
            continue;
        }
        for (_, relocation) in section.relocations() {
            let RelocationTarget::Symbol(index) = relocation.target() else {
                continue;
            };
            let is_call = matches!(
                relocation.flags(),
                RelocationFlags::Elf { r_type } if CALLS.contains(&r_type.0)
            );
            let target = *names.get(&index)?;
            match function {
                Some(function) => symbols.mention(function, target, is_call),
                None => _ = symbols.in_data.insert(target.into()),
            }
        }
    }
    Some(symbols)
}
