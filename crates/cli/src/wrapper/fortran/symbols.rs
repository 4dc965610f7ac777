//! The global symbols of an object file.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use object::{Object, ObjectSection, ObjectSymbol};

use super::names;

#[derive(Default)]
pub struct Symbols {
    /// With their sizes.
    pub defined: BTreeMap<String, u64>,
    pub undefined: BTreeSet<String>,
}

impl Symbols {
    pub fn read(path: &Path) -> Result<Symbols> {
        let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        let mut symbols = Symbols::default();
        for symbol in object::File::parse(&*bytes)?.symbols() {
            let name = symbol.name()?.to_owned();
            if symbol.is_global() && symbol.is_undefined() {
                symbols.undefined.insert(name);
            } else if symbol.is_global() {
                symbols.defined.insert(name, symbol.size());
            }
        }
        Ok(symbols)
    }

    /// The symbol of flang's description of a type.
    pub fn type_description(&self, mangled: &str) -> Option<String> {
        let mut spellings = names::type_description(mangled).into_iter();
        spellings.find(|it| self.defined.contains_key(it) || self.undefined.contains(it))
    }
}

/// The bytes of a constant.
pub fn contents(path: &Path, name: &str) -> Result<Vec<u8>> {
    let bytes = fs::read(path)?;
    let file = object::File::parse(&*bytes)?;
    let missing = || format!("flang did not define {name}");
    let symbol = file.symbol_by_name(name).with_context(missing)?;
    let section = file.section_by_index(symbol.section_index().with_context(missing)?)?;
    let contents = section.data_range(symbol.address(), symbol.size())?;
    Ok(contents.with_context(missing)?.to_vec())
}
