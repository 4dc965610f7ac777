//! The objects that are loaded in this process.

use libc::Elf64_Phdr as Header;

use std::ffi::{CStr, OsStr, c_int, c_void};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// The dynamic loader's record of an object, for the length of a visit.
pub struct LoadedObject<'a>(&'a libc::dl_phdr_info);

impl LoadedObject<'_> {
    /// Empty for the program; see [`file_of`].
    pub fn path(&self) -> &Path {
        // SAFETY: the loader gives each object a NUL-terminated name.
        path_of(unsafe { CStr::from_ptr(self.0.dlpi_name) })
    }

    /// What was added to the addresses in its file.
    pub fn base(&self) -> usize {
        self.0.dlpi_addr as usize
    }

    pub fn segments(&self) -> impl Iterator<Item = Range<usize>> {
        self.segments_of(libc::PT_LOAD)
    }

    pub fn variables(&self) -> impl Iterator<Item = Range<usize>> {
        self.segments_if(|it| it.p_type == libc::PT_LOAD && it.p_flags & libc::PF_W != 0)
    }

    pub fn constants(&self) -> impl Iterator<Item = Range<usize>> {
        let access = libc::PF_R | libc::PF_W;
        self.segments_if(move |it| it.p_type == libc::PT_LOAD && it.p_flags & access == libc::PF_R)
    }

    pub fn read_only_after_relocation(&self) -> Option<Range<usize>> {
        self.segments_of(libc::PT_GNU_RELRO).next()
    }

    /// Whether the address is among its constants or its code.
    pub fn is_read_only(&self, address: usize) -> bool {
        let is_fixed = |header: &Header| match header.p_type {
            libc::PT_LOAD => header.p_flags & libc::PF_W == 0,
            kind => kind == libc::PT_GNU_RELRO,
        };
        self.segments_if(is_fixed).any(|it| it.contains(&address))
    }

    /// Its tags and their values.
    pub(crate) fn dynamic_section(&self) -> &[[usize; 2]] {
        self.segments_of(libc::PT_DYNAMIC)
            .next()
            .map_or(&[], |section| {
                let count = section.len() / size_of::<[usize; 2]>();
                // SAFETY: the section is loaded, and stays so for the length of the visit.
                unsafe { std::slice::from_raw_parts(section.start as *const _, count) }
            })
    }

    fn segments_of(&self, kind: u32) -> impl Iterator<Item = Range<usize>> {
        self.segments_if(move |header| header.p_type == kind)
    }

    fn segments_if(&self, wanted: impl Fn(&Header) -> bool) -> impl Iterator<Item = Range<usize>> {
        // SAFETY: the loader gives each object that many program headers.
        let all = unsafe { std::slice::from_raw_parts(self.0.dlpi_phdr, self.0.dlpi_phnum.into()) };
        let loaded = all.iter().filter(move |header| wanted(header));
        loaded.map(|header| {
            let start = self.base().wrapping_add(header.p_vaddr as usize);
            start..start + header.p_memsz as usize
        })
    }

    /// How many objects the process has ever loaded.
    pub fn loads(&self) -> u64 {
        self.0.dlpi_adds
    }

    /// How many it has unloaded.
    pub fn unloads(&self) -> u64 {
        self.0.dlpi_subs
    }
}

/// Visits the objects, the program first, until `visit` has an answer. The loader's list is locked
/// meanwhile, so `visit` must not load anything.
pub fn find_in_objects<T>(mut visit: impl FnMut(LoadedObject) -> Option<T>) -> Option<T> {
    type Step<'a> = &'a mut dyn FnMut(LoadedObject) -> bool;

    unsafe extern "C" fn call(info: *mut libc::dl_phdr_info, _: usize, step: *mut c_void) -> c_int {
        // SAFETY: the loader passes a valid record, and the pointer that it was given below.
        let (info, step) = unsafe { (&*info, &mut *step.cast::<Step>()) };
        step(LoadedObject(info)).into()
    }

    let mut answer = None;
    let mut step: Step = &mut |object| {
        answer = visit(object);
        answer.is_some()
    };
    // SAFETY: `step` outlives the call, and `call` reads it as the type it has.
    unsafe { libc::dl_iterate_phdr(Some(call), (&raw mut step).cast()) };
    answer
}

/// What `describe` says of each object, under the same lock.
pub fn map_objects<T>(mut describe: impl FnMut(LoadedObject) -> T) -> Vec<T> {
    let mut all = Vec::new();
    find_in_objects(|object| {
        all.push(describe(object));
        None::<()>
    });
    all
}

pub fn loaded_paths() -> Vec<PathBuf> {
    map_objects(|object| object.path().to_owned())
}

/// The file to read for the object with this path.
pub fn file_of(path: &Path) -> &Path {
    match path.as_os_str().is_empty() {
        true => Path::new("/proc/self/exe"),
        false => path,
    }
}

/// The path of the object that holds an address.
pub fn object_at(address: usize) -> Option<PathBuf> {
    let mut info = std::mem::MaybeUninit::<libc::Dl_info>::uninit();
    // SAFETY: dladdr only compares the address, and fills the record, name included, on success.
    unsafe {
        (libc::dladdr(address as *const c_void, info.as_mut_ptr()) != 0)
            .then(|| path_of(CStr::from_ptr(info.assume_init().dli_fname)).to_owned())
    }
}

fn path_of(name: &CStr) -> &Path {
    OsStr::from_bytes(name.to_bytes()).as_ref()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_walk_ends_at_the_object_with_the_answer() {
        static IN_THE_PROGRAM: u8 = 0;
        let address = (&raw const IN_THE_PROGRAM).addr();
        let mut visits = 0;
        let holder = find_in_objects(|object| {
            visits += 1;
            let holds = object.segments().any(|segment| segment.contains(&address));
            holds.then(|| file_of(object.path()).canonicalize().unwrap())
        });
        assert_eq!((holder, visits), (std::env::current_exe().ok(), 1));
        assert!(loaded_paths().len() > 1);
    }
}
