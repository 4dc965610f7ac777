//! Shared objects and their functions, through the dynamic loader.

use std::error::Error;
use std::ffi::{CStr, c_int, c_void};
use std::mem::ManuallyDrop;
use std::path::Path;

use libloading::os::unix;

use crate::objects::{loaded_paths, object_at};

/// An open shared object. Its functions stay callable, unless it is closed.
#[derive(Clone, Copy)]
pub struct Library(usize);

/// The dynamic loader's own words, which name the file.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct LoadError(String);

impl Library {
    /// Runs the object's constructors, so it must be one that the program means to use.
    pub fn open(path: &Path) -> Result<Self, LoadError> {
        Self::open_with(path, 0)
    }

    /// An object that is loaded already. The empty path is the program.
    pub fn loaded(path: &Path) -> Option<Self> {
        Self::open_with(path, libc::RTLD_NOLOAD).ok()
    }

    fn open_with(path: &Path, flags: c_int) -> Result<Self, LoadError> {
        // SAFETY: only runtimes, their plugins and the CUDA driver are newly loaded, whose
        // constructors have no preconditions.
        match unsafe { unix::Library::open(Some(path), unix::RTLD_LAZY | flags) } {
            Ok(library) => Ok(Self(library.into_raw() as usize)),
            Err(error) => Err(LoadError(error.source().unwrap_or(&error).to_string())),
        }
    }

    /// The loaded runtime that itself defines `marker`. A file name proves nothing, as LLVM ships
    /// a `libgomp.so.1` that is libomp; it only keeps us from opening, and so initialising out of
    /// turn, the program's own libraries.
    pub fn defining(marker: &CStr) -> Option<Self> {
        const RUNTIME_NAMES: [&str; 5] =
            ["libgomp", "libomp.", "libomp-", "libomptarget", "libiomp"];
        loaded_paths().into_iter().find_map(|path| {
            let name = path.file_name()?.to_str()?;
            RUNTIME_NAMES
                .iter()
                .find(|prefix| name.starts_with(**prefix))?;
            let library = Self::loaded(&path)?;
            (object_at(library.address(marker)?)? == path).then_some(library)
        })
    }

    /// Lets the object go. Nothing that was found through this handle may be used afterwards.
    pub fn close(self) {
        // SAFETY: the handle came from `into_raw`.
        drop(unsafe { unix::Library::from_raw(self.0 as *mut c_void) });
    }

    /// The symbols that the program sees by name.
    pub fn global() -> Self {
        Self(libc::RTLD_DEFAULT as usize)
    }

    pub fn address(self, name: &CStr) -> Option<usize> {
        // SAFETY: the handle is open and is not closed here; the symbol is read as a bare address.
        let symbol = unsafe {
            ManuallyDrop::new(unix::Library::from_raw(self.0 as *mut c_void)).get::<usize>(name)
        };
        Some(*symbol.ok()?).filter(|&address| address != 0)
    }
}

/// Declares a struct of C functions, and a `load` that finds each by its field's name.
#[macro_export]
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
                        let name = std::ffi::CString::new(stringify!($name)).expect("a name");
                        let address = find(&name).ok_or(stringify!($name))?;
                        // SAFETY: the table states the signature that the library gives this name.
                        unsafe { std::mem::transmute::<usize, $signature>(address) }
                    },)*
                })
            }
        }
    };
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_names_the_file_or_the_function() {
        let error = Library::open(Path::new("libabsent.so.7")).err().unwrap();
        assert!(error.to_string().starts_with("libabsent.so.7: "), "{error}");

        let libc = Library::loaded(Path::new("libc.so.6")).unwrap();
        assert_eq!(
            libc.address(c"getpid"),
            Library::global().address(c"getpid")
        );
        assert!(libc.address(c"getpid").is_some() && libc.address(c"get_pid").is_none());
    }
}
