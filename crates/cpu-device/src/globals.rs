//! Declared globals (`acc declare`, `omp declare target`).
//!
//! Kernels are host code and address such a variable directly, so it is its own device copy. GCC
//! lists them in a section of each object; registering that list as an image makes them present.

use std::collections::BTreeSet;
use std::ffi::{c_uint, c_void};
use std::ops::Range;
use std::path::PathBuf;

use copresent_setup::{Library, file_of, map_objects};
use object::read::elf::{FileHeader, SectionHeader};
use object::{NativeEndian, ReadCache};
use parking_lot::Mutex;

use crate::libgomp::{DEVICE_TYPE, Libgomp};

/// The top bit of a size marks a `link` variable, whose device copy would be reached through a
/// pointer. Host code has no such pointer, so these are treated like the rest.
const SIZE_MASK: usize = usize::MAX >> 1;

/// The image format of GCC 12, which later releases still take.
const IMAGE_VERSION: c_uint = 1 << 16;

static REGISTRY: Mutex<Registry> = Mutex::new(Registry {
    images: Vec::new(),
    addresses: BTreeSet::new(),
});

struct Registry {
    /// libgomp knows each by its address.
    images: Vec<&'static Image>,
    /// A common block is listed by every file that declares it, but libgomp takes no repeats.
    addresses: BTreeSet<usize>,
}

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

struct Image {
    /// Where the table of functions, which is empty, and that of variables start and end.
    host_tables: [usize; 4],
    variables: Vec<Variable>,
}

/// The device side of an image's variables; `None` if the image is not one of ours.
pub fn device_ranges(image: *const c_void) -> Option<Vec<AddressRange>> {
    let registry = REGISTRY.lock();
    let image = registry
        .images
        .iter()
        .find(|ours| std::ptr::addr_eq(**ours, image))?;
    let range = |variable: &Variable| AddressRange {
        start: variable.address,
        end: variable.address + variable.bytes,
    };
    // libgomp expects one more, for its own settings on the device, and skips it if it is empty.
    let settings = AddressRange { start: 0, end: 0 };
    Some(
        image
            .variables
            .iter()
            .map(range)
            .chain([settings])
            .collect(),
    )
}

pub fn register_new_objects() {
    let Some(libgomp) = Libgomp::get() else {
        return;
    };
    for object in Object::all() {
        let variables = object.declared_variables().unwrap_or_default();
        // The lock ends with this statement, since libgomp may load the image at once.
        let Some(image) = REGISTRY.lock().add(variables) else {
            continue;
        };
        let tables = image.host_tables.as_ptr().cast();
        let name = std::ptr::from_ref(image).cast();
        // SAFETY: the image has the layout that libgomp expects, and is never freed.
        unsafe { (libgomp.register_image)(IMAGE_VERSION, tables, DEVICE_TYPE, name) };
    }
}

impl Registry {
    /// An image of those variables that are new, if any are.
    fn add(&mut self, listed: &[Variable]) -> Option<&'static Image> {
        let variables: Vec<_> = listed
            .iter()
            .map(|variable| Variable {
                bytes: variable.bytes & SIZE_MASK,
                ..*variable
            })
            .filter(|variable| variable.bytes > 0 && self.addresses.insert(variable.address))
            .collect();
        if variables.is_empty() {
            return None;
        }
        let rows = variables.as_ptr_range();
        let (start, end) = (rows.start as usize, rows.end as usize);
        let host_tables = [start, start, start, end];
        let image = Box::leak(Box::new(Image {
            host_tables,
            variables,
        }));
        self.images.push(image);
        Some(image)
    }
}

/// A loaded object, after the walk that found it.
struct Object {
    path: PathBuf,
    base: usize,
    segments: Vec<Range<usize>>,
}

impl Object {
    fn all() -> Vec<Self> {
        map_objects(|object| Self {
            path: object.path().to_owned(),
            base: object.base(),
            segments: object.segments().collect(),
        })
    }

    /// An object that has any stays loaded, since its variables stay in libgomp's table.
    fn declared_variables(&self) -> Option<&'static [Variable]> {
        let table = self.find_table()?;
        // The file may have been replaced since it was loaded.
        let holds_table = |at: &Range<usize>| at.start <= table.start && table.end <= at.end;
        if !self.segments.iter().any(holds_table) {
            return None;
        }
        Library::loaded(&self.path)?;
        let rows = table.len() / size_of::<Variable>();
        // SAFETY: the table lies in a segment that is now loaded for good, and nothing writes it.
        Some(unsafe { std::slice::from_raw_parts(table.start as *const Variable, rows) })
    }

    /// Section headers are not loaded, so this reads them from the file.
    fn find_table(&self) -> Option<Range<usize>> {
        let file = ReadCache::new(std::fs::File::open(file_of(&self.path)).ok()?);
        let header = object::elf::FileHeader64::<NativeEndian>::parse(&file).ok()?;
        let sections = header.sections(NativeEndian, &file).ok()?;
        let (_, section) = sections.section_by_name(NativeEndian, b".gnu.offload_vars")?;
        let start = (self.base).checked_add(section.sh_addr(NativeEndian) as usize)?;
        Some(start..start.checked_add(section.sh_size(NativeEndian) as usize)?)
    }
}
