//! Places in the program, and their source lines.

use std::collections::HashMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use parking_lot::Mutex;

use super::source::Source;
#[cfg(target_arch = "x86_64")]
pub use super::source::extent_of_variable_at;
use super::{copied_code, loader, tenants};

/// A return address in the program, or the address of a compiler's record of a directive.
/// It has the stamp of [`tenants`]. Packed, since every entry has one.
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

/// The symbol of the static variable that holds an address, unless several libraries have had it.
pub fn variable_at(address: usize) -> Option<String> {
    (!tenants::has_changed_hands(address)).then(|| Source::before(address + 1).symbol)?
}

impl Site {
    /// For an address in code that is running.
    #[inline]
    pub fn at(address: usize) -> Self {
        Self(tenants::stamp(address))
    }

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
            calls.push(Self::at(frame.ip() as usize));
            true
        });
        let this = Self::at(self.0);
        let mut outer = calls.into_iter().skip_while(|&call| call != this);
        outer.find(|&call| accept(call)).unwrap_or(this)
    }

    /// As against in one of its libraries.
    pub fn is_in_program(self) -> bool {
        self.object()
            .is_some_and(|path| path.as_os_str().is_empty())
    }

    fn object(self) -> Option<PathBuf> {
        loader::path_at(copied_code::original(tenants::without_stamp(self.0)))
    }

    pub fn has_line(self) -> bool {
        Source::before(self.0).line.is_some()
    }

    /// Without debug information, any code counts as Fortran whose object calls gfortran's library.
    pub fn is_in_fortran(self) -> bool {
        let call = DIRECTIVES.lock().get(&self).map_or(self, |it| it.call);
        match Source::before(call.0).line {
            Some((file, _)) => (Path::new(&file).extension())
                .is_some_and(|it| it.to_string_lossy().starts_with(['f', 'F']) || it == "inc"),
            None => (call.object())
                .is_some_and(|object| loader::object_imports(&object, &["_gfortran_"])),
        }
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
        let symbol = Source::before(self.0 + 1).symbol?;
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
        let source = Source::before(call.0);
        if let Some((file, line_of_call)) = source.line {
            return format!("{file}:{}", line.unwrap_or(line_of_call));
        }
        let function = source
            .symbol
            .unwrap_or_else(|| format!("{:#x}", tenants::without_stamp(call.0)));
        line.map(|line| format!("{function}:{line}"))
            .unwrap_or(function)
    }
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&copresent_setup::printable(&self.place()))
    }
}
