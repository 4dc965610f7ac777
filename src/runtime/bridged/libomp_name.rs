//! Loads `libomp_name.c`, which says why.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use copresent_setup::find_in_objects;

use crate::sys::loader::{self, Library};

/// Must come before libomptarget starts. Without it, we can still ask libomptarget what it has.
pub fn let_libomptarget_find_libomp() {
    static IS_DONE: AtomicBool = AtomicBool::new(false);
    let needs_help = || {
        !IS_DONE.swap(true, Ordering::Relaxed) && Library::loaded(Path::new("libomp.so")).is_none()
    };
    let real = || find_in_objects(|object| object.definition(c"ompt_libomp_connect"));
    if super::listens_to_llvm()
        && let Some(real) = real().filter(|_| needs_help())
        && let Ok(library) = Library::open(&loader::own_folder().join("copresent/ompt/libomp.so"))
        && let Some(pointer) = library.address(c"real_ompt_libomp_connect")
    {
        // SAFETY: the library's variable is a pointer to such a function, and nothing reads it yet.
        unsafe { (pointer as *mut usize).write(real) };
    }
}
