//! What the debug information and the symbol table say of an address.

use std::collections::BTreeMap;
use std::fs::File;
use std::ops::Range;
use std::path::PathBuf;
use std::time::SystemTime;

use addr2line::Context;
use addr2line::gimli::{Dwarf, EndianSlice, NativeEndian};
use object::{Object, ObjectSection, ObjectSymbol, ReadCache};
use parking_lot::Mutex;

use super::{copied_code, tenants};

#[derive(Default)]
pub struct Source {
    pub line: Option<(String, u32)>,
    pub symbol: Option<String>,
}

impl Source {
    /// Of the byte before a stamped address, as befits a return address.
    pub fn before(address: usize) -> Self {
        let address = copied_code::original(address);
        // `backtrace` also finds debug files, but lists the loaded objects only once.
        let listed = (!tenants::has_changed_hands(address)).then(|| Self::by_backtrace(address));
        let listed = listed.filter(|source| source.line.is_some() || source.symbol.is_some());
        (listed.or_else(|| Self::from_file(address))).unwrap_or_default()
    }

    fn by_backtrace(address: usize) -> Self {
        let mut source = Self::default();
        // Of several inlined frames, the first is the innermost.
        backtrace::resolve(address as *mut _, |frame| {
            let file = frame.filename().map(|file| file.display().to_string());
            source.line = source.line.take().or(file.zip(frame.lineno()));
            let name = frame.name().map(|name| name.to_string());
            source.symbol = source.symbol.take().or(name);
        });
        source
    }

    fn from_file(address: usize) -> Option<Self> {
        with_tables(address, |tables, offset| {
            let place = tables.lines.find_location(offset).ok().flatten();
            Some(Self {
                line: place.and_then(|place| Some((place.file?.into(), place.line?))),
                symbol: tables.symbol_at(offset).map(|(_, name)| name.into()),
            })
        })
    }
}

/// The memory of the symbol that holds an address.
#[cfg(target_arch = "x86_64")]
pub fn extent_of_variable_at(address: usize) -> Option<Range<usize>> {
    with_tables(tenants::stamp(address + 1), |tables, offset| {
        let (symbol, _) = tables.symbol_at(offset)?;
        let base = address - offset as usize;
        Some(base + symbol.start as usize..base + symbol.end as usize)
    })
}

/// `read` is given the offset in the file of the byte before the stamped address.
fn with_tables<T>(address: usize, read: impl FnOnce(&Tables, u64) -> Option<T>) -> Option<T> {
    type Version = (PathBuf, SystemTime);
    static FILES: Mutex<BTreeMap<Version, Option<Tables>>> = Mutex::new(BTreeMap::new());

    let tenant = tenants::of(address)?;
    let offset = (tenants::without_stamp(address) - tenant.base).checked_sub(1)? as u64;
    let file = File::open(&tenant.file).ok()?;
    // A file that has been rebuilt since says nothing of the object.
    let modified = file.metadata().and_then(|facts| facts.modified()).ok();
    let modified = modified.filter(|&modified| modified <= tenant.seen)?;
    let mut files = FILES.lock();
    let tables = files.entry((tenant.file, modified));
    let tables = tables.or_insert_with(|| Tables::read(file)).as_ref()?;
    read(tables, offset)
}

struct Tables {
    lines: Context<EndianSlice<'static, NativeEndian>>,
    /// By address: where each ends, and its name.
    symbols: BTreeMap<u64, (u64, String)>,
}

impl Tables {
    fn symbol_at(&self, offset: u64) -> Option<(Range<u64>, &str)> {
        let (&start, (end, name)) = self.symbols.range(..=offset).next_back()?;
        (offset < *end).then_some((start..*end, name))
    }

    fn read(file: File) -> Option<Self> {
        let contents = ReadCache::new(file);
        let object = object::File::parse(&contents).ok()?;
        let dwarf = Dwarf::load(|id| {
            let section = object.section_by_name(id.name());
            let bytes = section.and_then(|section| section.uncompressed_data().ok());
            let bytes = bytes.unwrap_or_default().into_owned().leak();
            Ok::<_, ()>(EndianSlice::new(bytes, NativeEndian))
        });
        let symbols = (object.dynamic_symbols().chain(object.symbols()))
            .filter(|symbol| symbol.is_definition() && symbol.size() != 0)
            .filter_map(|symbol| {
                let end = symbol.address().checked_add(symbol.size())?;
                Some((symbol.address(), (end, symbol.name().ok()?.into())))
            });
        Some(Self {
            lines: Context::from_dwarf(dwarf.ok()?).ok()?,
            symbols: symbols.collect(),
        })
    }
}
