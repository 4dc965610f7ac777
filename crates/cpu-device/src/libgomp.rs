//! The libgomp that loads the plugin. It is looked up at run time, because libcopresent also
//! loads the plugin into processes that have none.

use std::ffi::{CStr, c_int, c_uint, c_void};
use std::sync::OnceLock;

use crate::Function;

/// `OFFLOAD_TARGET_TYPE_GCN`, which is also `acc_device_radeon`.
pub const DEVICE_TYPE: c_int = 8;

/// The versions of libgomp's private plugin interface, with libgomp's own numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Interface {
    Gcc12 = 1,
    Gcc13 = 2,
    Gcc14 = 3,
}

type TargetExt = unsafe extern "C" fn(
    device: c_int,
    kernel: Function,
    items: usize,
    addresses: *mut c_void,
    sizes: *const usize,
    kinds: *const u16,
    flags: c_uint,
    depend: *const c_void,
    launch: *const c_void,
);

pub type RegisterImage = unsafe extern "C" fn(
    version: c_uint,
    host_tables: *const c_void,
    device_type: c_int,
    image: *const c_void,
);

pub struct Libgomp {
    pub interface: Interface,
    pub register_image: RegisterImage,
    target_ext: TargetExt,
}

impl Libgomp {
    pub fn get() -> Option<&'static Self> {
        static FOUND: OnceLock<Libgomp> = OnceLock::new();
        FOUND.get().or_else(|| {
            let found = Self::find()?;
            Some(FOUND.get_or_init(|| found))
        })
    }

    fn find() -> Option<Self> {
        let flags = libc::RTLD_LAZY | libc::RTLD_NOLOAD;
        // SAFETY: with RTLD_NOLOAD no code runs. The handle is never closed.
        let library = unsafe { libc::dlopen(c"libgomp.so.1".as_ptr(), flags) };
        if library.is_null() {
            return None;
        }
        // libgomp does not tell its interface version, but each release added symbols.
        let interface = if symbol(library, c"GOMP_add_alloc").is_some() {
            Interface::Gcc14
        } else if symbol(library, c"GOMP_taskwait_depend_nowait").is_some() {
            Interface::Gcc13
        } else {
            Interface::Gcc12
        };
        // The automatic mode interposes registration, to learn of the globals.
        let register_image = [libc::RTLD_DEFAULT, library]
            .into_iter()
            .find_map(|scope| symbol(scope, c"GOMP_offload_register_ver"))?;
        let target_ext = symbol(library, c"GOMP_target_ext")?;
        // SAFETY: both are part of libgomp's stable ABI, with these signatures.
        unsafe {
            Some(Self {
                interface,
                register_image: std::mem::transmute::<*mut c_void, RegisterImage>(register_image),
                target_ext: std::mem::transmute::<*mut c_void, TargetExt>(target_ext),
            })
        }
    }

    /// Runs an OpenMP kernel as a new initial thread. A plain call would put it in the caller's
    /// team, and leave its `teams` settings behind.
    ///
    /// # Safety
    /// `arguments` and `launch` must be what libgomp prepared for `kernel`.
    pub unsafe fn run_region(
        &self,
        kernel: Function,
        arguments: *mut c_void,
        launch: *const c_void,
    ) {
        const HOST_FALLBACK: c_int = -2;
        use std::ptr::null;
        // SAFETY: with no items to map, the host fallback hands `arguments` on unread.
        unsafe {
            (self.target_ext)(
                HOST_FALLBACK,
                kernel,
                0,
                arguments,
                null(),
                null(),
                0,
                null(),
                launch,
            );
        }
    }
}

pub fn interface() -> Interface {
    Libgomp::get().map_or(Interface::Gcc12, |libgomp| libgomp.interface)
}

fn symbol(scope: *mut c_void, name: &CStr) -> Option<*mut c_void> {
    // SAFETY: the callers in this file pass an open handle or RTLD_DEFAULT.
    let address = unsafe { libc::dlsym(scope, name.as_ptr()) };
    (!address.is_null()).then_some(address)
}
