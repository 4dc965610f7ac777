//! Declared globals (`acc declare`, `omp declare target`).
//!
//! Kernels are host code and address such a variable directly, so it is its own device copy. GCC
//! lists them in a section of each object; registering that list as an image makes them present.
//! An image stays for as long as the memory of its variables does.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{c_uint, c_void};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use copresent_setup::{Library, LoadedObject, file_of, find_in_objects, map_objects};
use object::read::elf::{FileHeader, SectionHeader};
use object::{NativeEndian, ReadCache};
use parking_lot::Mutex;

use crate::libgomp::{DEVICE_TYPE, Libgomp, RegisterImage};

/// The top bit of a size marks a `link` variable, whose device copy would be reached through a
/// pointer. Host code has no such pointer, so these are treated like the rest.
const SIZE_MASK: usize = usize::MAX >> 1;

/// The image format of GCC 12, which later releases still take.
const IMAGE_VERSION: c_uint = 1 << 16;

/// The addresses of the registered variables. A common block is listed by every file that declares
/// it, but libgomp takes no repeats. Held while libgomp is told, and taken by constructors.
static VARIABLES: Mutex<BTreeSet<usize>> = Mutex::new(BTreeSet::new());
/// By the address of the first variable, which is also libgomp's name for the image. libgomp asks
/// for them under its own locks.
static IMAGES: Mutex<BTreeMap<usize, Arc<Image>>> = Mutex::new(BTreeMap::new());

/// A row of GCC's table.
#[repr(C)]
#[derive(Clone, Copy)]
struct Variable {
    address: usize,
    bytes: usize,
}

#[repr(C)]
pub struct AddressRange {
    start: usize,
    end: usize,
}

/// Variables that lie in one object.
struct Image {
    /// Where the table of functions, which is empty, and that of variables start and end.
    host_tables: [usize; 4],
    variables: Vec<Variable>,
}

impl Image {
    fn new(variables: Vec<Variable>) -> Self {
        let rows = variables.as_ptr_range();
        let (start, end) = (rows.start as usize, rows.end as usize);
        Self {
            host_tables: [start, start, start, end],
            variables,
        }
    }

    fn name(&self) -> usize {
        self.variables[0].address
    }

    fn pass_to(&self, function: RegisterImage) {
        let (tables, name) = (self.host_tables.as_ptr().cast(), self.name() as *const _);
        // SAFETY: the tables have the layout that libgomp expects, and last while it has them.
        unsafe { function(IMAGE_VERSION, tables, DEVICE_TYPE, name) };
    }
}

/// The device side of an image's variables; `None` if the image is not one of ours.
pub fn device_ranges(name: *const c_void) -> Option<Vec<AddressRange>> {
    let image = IMAGES.lock().get(&name.addr())?.clone();
    let ranges = image.variables.iter().map(|variable| AddressRange {
        start: variable.address,
        end: variable.address + variable.bytes,
    });
    // libgomp expects one more, for its own settings on the device, and skips it if it is empty.
    Some(ranges.chain([AddressRange { start: 0, end: 0 }]).collect())
}

/// Registers the variables of all objects, while other threads may be loading and unloading them.
pub fn register_all() {
    let Some(libgomp) = Libgomp::get() else {
        return;
    };
    for listed in map_objects(Object::of) {
        // Opening it waits until it is relocated, and keeps it loaded.
        let Some(library) = listed.table().and_then(|_| Library::loaded(&listed.path)) else {
            continue;
        };
        let same =
            |object: LoadedObject| (object.path() == listed.path).then(|| Object::of(object));
        if let Some(object) = find_in_objects(same) {
            object.register(libgomp);
        }
        // Only the automatic mode tells us of an unload, so without it the object must stay.
        if libgomp.is_interposed {
            library.close();
        }
    }
}

/// For the object at an address, from inside the loader, before its constructors.
pub fn register_object(address: usize) {
    if let Some(object) = Object::at(address).filter(|object| object.table().is_some())
        && let Some(libgomp) = Libgomp::get()
    {
        object.register(libgomp);
    }
}

/// For the object at an address, from inside the loader, after its destructors.
pub fn unregister_object(address: usize) {
    let Some(object) = Object::at(address) else {
        return;
    };
    let mut registered = VARIABLES.lock();
    let images: Vec<_> = (IMAGES.lock().range(object.memory()))
        .map(|(_, image)| image.clone())
        .collect();
    for image in images {
        let libgomp = Libgomp::get().expect("the image was registered");
        image.pass_to(libgomp.unregister_image);
        IMAGES.lock().remove(&image.name());
        for variable in &image.variables {
            registered.remove(&variable.address);
        }
    }
}

/// A loaded object, after the walk that found it.
struct Object {
    path: PathBuf,
    base: usize,
    segments: Vec<Range<usize>>,
}

impl Object {
    fn of(object: LoadedObject) -> Self {
        Self {
            path: object.path().to_owned(),
            base: object.base(),
            segments: object.segments().collect(),
        }
    }

    fn at(address: usize) -> Option<Self> {
        find_in_objects(|object| {
            let holds = object.segments().any(|at| at.contains(&address));
            holds.then(|| Self::of(object))
        })
    }

    fn memory(&self) -> Range<usize> {
        let ends = self.segments.first().zip(self.segments.last());
        ends.map_or(0..0, |(first, last)| first.start..last.end)
    }

    /// The object must be relocated, and stay loaded meanwhile.
    fn register(&self, libgomp: &Libgomp) {
        let Some(table) = self.table() else {
            return;
        };
        let rows = table.len() / size_of::<Variable>();
        // SAFETY: the table lies in a loaded segment, and nothing writes it any more.
        let listed = unsafe { std::slice::from_raw_parts(table.start as *const Variable, rows) };
        let mut registered = VARIABLES.lock();
        let (own, foreign): (Vec<_>, Vec<_>) = (listed.iter())
            .map(|variable| Variable {
                bytes: variable.bytes & SIZE_MASK,
                ..*variable
            })
            .filter(|variable| variable.bytes > 0 && registered.insert(variable.address))
            .partition(|variable| self.memory().contains(&variable.address));
        // Another object's variables go when that one does.
        let mut groups = BTreeMap::from([(self.base, own)]);
        for variable in foreign {
            let holder = Self::at(variable.address).map_or(0, |holder| holder.base);
            groups.entry(holder).or_default().push(variable);
        }
        for variables in groups.into_values().filter(|group| !group.is_empty()) {
            let image = Arc::new(Image::new(variables));
            IMAGES.lock().insert(image.name(), image.clone());
            image.pass_to(libgomp.register_image);
        }
    }

    /// Section headers are not loaded, so this reads them from the file.
    fn table(&self) -> Option<Range<usize>> {
        let file = ReadCache::new(std::fs::File::open(file_of(&self.path)).ok()?);
        let header = object::elf::FileHeader64::<NativeEndian>::parse(&file).ok()?;
        let sections = header.sections(NativeEndian, &file).ok()?;
        let (_, section) = sections.section_by_name(NativeEndian, b".gnu.offload_vars")?;
        let start = (self.base).checked_add(section.sh_addr(NativeEndian) as usize)?;
        let table = start..start.checked_add(section.sh_size(NativeEndian) as usize)?;
        // The file may have been replaced since it was loaded.
        let holds_table = |at: &Range<usize>| at.start <= table.start && table.end <= at.end;
        (!table.is_empty() && self.segments.iter().any(holds_table)).then_some(table)
    }
}
