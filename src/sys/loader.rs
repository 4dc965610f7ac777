//! What the dynamic loader knows: the loaded objects, and their symbols.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

pub use copresent_setup::{Library, function_table};
use copresent_setup::{file_of, find_in_objects, loaded_paths, object_at};
use copresent_table::Range;
use object::{Object, ObjectSymbol};

/// Grows whenever an object is loaded.
pub fn load_count() -> u64 {
    find_in_objects(|object| Some(object.loads())).unwrap_or(0)
}

pub fn file_name_starts(path: &Path, prefixes: &[&str]) -> bool {
    let name = path.file_name().unwrap_or_default().as_bytes();
    (prefixes.iter()).any(|prefix| name.starts_with(prefix.as_bytes()))
}

/// An answer that is slow to find, and holds until another object is loaded.
pub struct Fact(AtomicU64);

impl Fact {
    pub const fn new() -> Self {
        Self(AtomicU64::new(0))
    }

    pub fn get(&self, find: impl FnOnce() -> bool) -> bool {
        let (loads, known) = (load_count(), self.0.load(Ordering::Acquire));
        if known >> 1 == loads {
            return known & 1 != 0;
        }
        let answer = find();
        self.0
            .store(loads << 1 | u64::from(answer), Ordering::Release);
        answer
    }
}

/// Returns once no other thread is loading or unloading anything, constructors included.
pub fn wait_until_idle() {
    object_at(wait_until_idle as *const () as usize);
}

/// The segment of a loaded object that holds an address.
pub fn segment_at(address: usize) -> Option<Range> {
    let found = find_in_objects(|object| object.segments().find(|at| at.contains(&address)))?;
    Range::between(found.start, found.end)
}

/// Whether an address is among the constants of a loaded object.
pub fn is_constant(address: usize) -> bool {
    find_in_objects(|object| object.is_read_only(address).then_some(())).is_some()
}

/// Where libcopresent.so lies.
pub fn own_folder() -> PathBuf {
    let own = object_at(own_folder as *const () as usize).unwrap_or_default();
    own.parent().unwrap_or(&own).into()
}

/// Whether a loaded object calls a function whose name starts with one of `prefixes`. Slow.
pub fn program_imports(prefixes: &[&str]) -> bool {
    (loaded_paths().iter()).any(|path| object_imports(path, prefixes))
}

/// The loader's name for the object that holds an address, which is empty for the program.
pub fn path_at(address: usize) -> Option<PathBuf> {
    find_in_objects(|object| {
        let holds = object.segments().any(|at| at.contains(&address));
        holds.then(|| object.path().to_owned())
    })
}

/// As `program_imports`, for the object with this name.
pub fn object_imports(path: &Path, prefixes: &[&str]) -> bool {
    let Ok(file) = std::fs::File::open(file_of(path)) else {
        return false;
    };
    let contents = object::ReadCache::new(file);
    object::File::parse(&contents).is_ok_and(|object| {
        let imports = object
            .dynamic_symbols()
            .filter(|symbol| symbol.is_undefined());
        let mut names = imports.filter_map(|symbol| symbol.name().ok());
        names.any(|name| prefixes.iter().any(|prefix| name.starts_with(prefix)))
    })
}
