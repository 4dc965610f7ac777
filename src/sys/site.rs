//! Places in the program, and their source lines.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, LazyLock};

use parking_lot::Mutex;

/// A return address in the program, or the address of a compiler's record of a directive.
/// Packed, since every entry has one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(Rust, packed)]
pub struct Site(pub usize);

/// What a compiler says of a directive itself, which is surer than the line of the call it makes.
#[derive(Clone)]
pub struct Directive {
    pub file: Option<String>,
    /// Without it, the record's symbol ends in the line: `..._l94.region_id`.
    pub line: Option<u32>,
    pub call: Site,
}

static DIRECTIVES: LazyLock<Mutex<HashMap<Site, Directive>>> = LazyLock::new(Mutex::default);

/// What the debug information and the symbol table say of an address.
#[derive(Default)]
struct Source {
    line: Option<(String, u32)>,
    symbol: Option<String>,
}

impl Source {
    fn at(Site(return_address): Site) -> Self {
        let mut source = Self::default();
        // Of several inlined frames, the first is the innermost.
        backtrace::resolve(return_address as *mut _, |frame| {
            let file = frame.filename().map(|file| file.display().to_string());
            source.line = source.line.take().or(file.zip(frame.lineno()));
            let name = frame.name().map(|name| name.to_string());
            source.symbol = source.symbol.take().or(name);
        });
        source
    }
}

/// The symbol of the static variable that holds an address.
pub fn variable_at(address: usize) -> Option<String> {
    // A return address stands for the byte before it.
    Source::at(Site(address + 1)).symbol
}

impl Site {
    /// Calls that make no entry and move no data do not record their site.
    pub fn known(self) -> Option<Self> {
        (self.0 != 0).then_some(self)
    }

    pub fn describe(self, directive: Directive) {
        DIRECTIVES.lock().insert(self, directive);
    }

    /// The first that is accepted of this call, which must be under way, and those that led to it.
    pub fn outwards(self, accept: impl Fn(Self) -> bool) -> Self {
        let mut calls = Vec::new();
        backtrace::trace(|frame| {
            calls.push(Self(frame.ip() as usize));
            true
        });
        let mut outer = calls.into_iter().skip_while(|&call| call != self);
        outer.find(|&call| accept(call)).unwrap_or(self)
    }

    pub fn has_line(self) -> bool {
        Source::at(self).line.is_some()
    }

    /// `file:line` where there is debug information, else the function, else the address.
    pub fn place(self) -> Arc<str> {
        static PLACES: LazyLock<Mutex<HashMap<Site, Arc<str>>>> = LazyLock::new(Mutex::default);
        if let Some(place) = PLACES.lock().get(&self) {
            return place.clone();
        }
        let place: Arc<str> = self.find_place().into();
        PLACES.lock().insert(self, place.clone());
        place
    }

    /// For a file, where it needs no escapes.
    pub fn known_place(self) -> Option<String> {
        self.known().map(|site| site.place().to_string())
    }

    fn line_in_symbol(self) -> Option<u32> {
        let symbol = variable_at(self.0)?;
        let (_, line) = symbol.strip_suffix(".region_id")?.rsplit_once("_l")?;
        line.parse().ok()
    }

    fn find_place(self) -> String {
        let directive = DIRECTIVES.lock().get(&self).cloned();
        let (call, line) = match directive {
            Some(Directive {
                file: Some(file),
                line: Some(line),
                ..
            }) => return format!("{file}:{line}"),
            Some(Directive { line, call, .. }) => (call, line.or_else(|| self.line_in_symbol())),
            None => (self, None),
        };
        let source = Source::at(call);
        if let Some((file, line_of_call)) = source.line {
            return format!("{file}:{}", line.unwrap_or(line_of_call));
        }
        let function = source
            .symbol
            .unwrap_or_else(|| format!("{:#x}", { call.0 }));
        line.map(|line| format!("{function}:{line}"))
            .unwrap_or(function)
    }
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&copresent_setup::printable(&self.place()))
    }
}
