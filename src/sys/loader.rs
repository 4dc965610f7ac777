//! What the dynamic loader knows: the loaded objects, and their symbols.

use std::ffi::{CStr, CString, OsStr, c_int, c_void};
use std::ops::ControlFlow;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use object::{Object, ObjectSymbol};

use copresent_table::Range;

/// An open shared object. It is never closed, so its functions stay callable.
#[derive(Clone, Copy)]
pub struct Library(usize);

impl Library {
    pub fn open(path: &Path) -> Result<Self, String> {
        Self::open_with(path, 0).ok_or_else(|| {
            // SAFETY: after a failed dlopen, dlerror gives this thread a NUL-terminated message.
            unsafe { CStr::from_ptr(libc::dlerror()) }
                .to_string_lossy()
                .into_owned()
        })
    }

    fn open_with(path: &Path, flags: c_int) -> Option<Self> {
        let path = CString::new(path.as_os_str().as_bytes()).expect("a path has no NUL");
        // SAFETY: the path is NUL-terminated.
        let handle = unsafe { libc::dlopen(path.as_ptr(), libc::RTLD_LAZY | flags) };
        (!handle.is_null()).then_some(Self(handle as usize))
    }

    /// The loaded runtime that itself defines `marker`. A file name proves nothing, as LLVM ships
    /// a `libgomp.so.1` that is libomp; it only keeps us from opening, and so initialising out of
    /// turn, the program's own libraries.
    pub fn defining(marker: &CStr) -> Option<Self> {
        const RUNTIME_NAMES: [&str; 5] =
            ["libgomp", "libomp.", "libomp-", "libomptarget", "libiomp"];
        loaded_objects().into_iter().find_map(|path| {
            let name = path.file_name()?.to_str()?;
            RUNTIME_NAMES
                .iter()
                .find(|prefix| name.starts_with(**prefix))?;
            let library = Self::open_with(&path, libc::RTLD_NOLOAD)?;
            (object_at(library.address(marker)?)? == path).then_some(library)
        })
    }

    /// The symbols that the program sees by name.
    pub fn global() -> Self {
        Self(libc::RTLD_DEFAULT as usize)
    }

    pub fn address(self, name: &CStr) -> Option<usize> {
        // SAFETY: the handle is open and the name is NUL-terminated.
        let address = unsafe { libc::dlsym(self.0 as *mut c_void, name.as_ptr()) };
        (!address.is_null()).then_some(address as usize)
    }
}

/// Declares a struct of C functions, and a `load` that finds each by its field's name.
macro_rules! function_table {
    ($(#[$doc:meta])* $table:ident { $($name:ident: $signature:ty,)* }) => {
        $(#[$doc])*
        #[allow(non_snake_case)]
        pub struct $table {
            $(pub $name: $signature,)*
        }

        impl $table {
            /// Fails with the name of the first function that is missing.
            pub fn load(
                find: impl Fn(&std::ffi::CStr) -> Option<usize>,
            ) -> std::result::Result<Self, &'static str> {
                Ok(Self {
                    $($name: {
                        let name = std::ffi::CString::new(stringify!($name)).expect("an identifier");
                        let address = find(&name).ok_or(stringify!($name))?;
                        // SAFETY: the table states the signature that the library gives this name.
                        unsafe { std::mem::transmute::<usize, $signature>(address) }
                    },)*
                })
            }
        }
    };
}

pub(crate) use function_table;

fn for_each_object(mut visit: impl FnMut(&libc::dl_phdr_info) -> ControlFlow<()>) {
    type Visitor<'a> = &'a mut dyn FnMut(&libc::dl_phdr_info) -> ControlFlow<()>;

    unsafe extern "C" fn step(
        info: *mut libc::dl_phdr_info,
        _: usize,
        visit: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader passes a valid record, and the pointer that it was given below.
        let (info, visit) = unsafe { (&*info, &mut *visit.cast::<Visitor>()) };
        visit(info).is_break().into()
    }

    let mut visit: Visitor = &mut visit;
    // SAFETY: `visit` outlives the call, and `step` reads it as the type it has.
    unsafe { libc::dl_iterate_phdr(Some(step), (&raw mut visit).cast()) };
}

/// Grows whenever an object is loaded.
pub fn load_count() -> u64 {
    let mut count = 0;
    for_each_object(|info| {
        count = info.dlpi_adds;
        ControlFlow::Break(())
    });
    count
}

/// The program itself has the empty path.
fn loaded_objects() -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for_each_object(|info| {
        // SAFETY: the loader gives each object a NUL-terminated name.
        paths.push(path_of(unsafe { CStr::from_ptr(info.dlpi_name) }));
        ControlFlow::Continue(())
    });
    paths
}

fn path_of(name: &CStr) -> PathBuf {
    OsStr::from_bytes(name.to_bytes()).into()
}

fn object_at(address: usize) -> Option<PathBuf> {
    let mut info = std::mem::MaybeUninit::<libc::Dl_info>::uninit();
    // SAFETY: dladdr only compares the address, and fills the record, name included, on success.
    unsafe {
        (libc::dladdr(address as *const c_void, info.as_mut_ptr()) != 0)
            .then(|| path_of(CStr::from_ptr(info.assume_init().dli_fname)))
    }
}

/// The segment of a loaded object that holds an address.
pub fn segment_at(address: usize) -> Option<Range> {
    let mut found = None;
    for_each_object(|info| {
        // SAFETY: the loader gives each object that many program headers.
        let headers = unsafe { std::slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into()) };
        found = headers
            .iter()
            .filter(|header| header.p_type == libc::PT_LOAD)
            .filter_map(|header| {
                let start = info.dlpi_addr.wrapping_add(header.p_vaddr) as usize;
                Range::between(start, start + header.p_memsz as usize)
            })
            .find(|segment| segment.holds(address));
        found.map_or(ControlFlow::Continue(()), |_| ControlFlow::Break(()))
    });
    found
}

/// Where libcopresent.so lies.
pub fn own_folder() -> PathBuf {
    let own = object_at(own_folder as *const () as usize).unwrap_or_default();
    own.parent().unwrap_or(&own).into()
}

/// Whether a loaded object calls a function whose name starts with one of `prefixes`. Slow.
pub fn program_imports(prefixes: &[&str]) -> bool {
    loaded_objects().iter().any(|path| {
        let path = if path.as_os_str().is_empty() {
            Path::new("/proc/self/exe")
        } else {
            path
        };
        let Ok(file) = std::fs::File::open(path) else {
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
    })
}
