//! The libgomp that loads the plugin. It is looked up at run time, because libcopresent also
//! loads the plugin into processes that have none.

use std::ffi::{c_int, c_uint, c_void};
use std::path::Path;

use copresent_setup::Library;
use once_cell::race::OnceBox;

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
    pub unregister_image: RegisterImage,
    /// Whether those two are the automatic mode's.
    pub is_interposed: bool,
    target_ext: TargetExt,
}

impl Libgomp {
    pub fn get() -> Option<&'static Self> {
        static FOUND: OnceBox<Libgomp> = OnceBox::new();
        (FOUND.get_or_try_init(|| Self::find().map(Box::new).ok_or(()))).ok()
    }

    fn find() -> Option<Self> {
        let library = Library::loaded(Path::new("libgomp.so.1"))?;
        // libgomp does not tell its interface version, but each release added symbols.
        let interface = if library.address(c"GOMP_add_alloc").is_some() {
            Interface::Gcc14
        } else if library.address(c"GOMP_taskwait_depend_nowait").is_some() {
            Interface::Gcc13
        } else {
            Interface::Gcc12
        };
        // The automatic mode interposes registration, to learn of the globals.
        let scopes = [Library::global(), library];
        let find = |name| scopes.iter().find_map(|scope| scope.address(name));
        let register = find(c"GOMP_offload_register_ver")?;
        let unregister = find(c"GOMP_offload_unregister_ver")?;
        let is_interposed = Some(register) != library.address(c"GOMP_offload_register_ver");
        let target_ext = library.address(c"GOMP_target_ext")?;
        // SAFETY: all are part of libgomp's stable ABI, with these signatures.
        unsafe {
            Some(Self {
                interface,
                register_image: std::mem::transmute::<usize, RegisterImage>(register),
                unregister_image: std::mem::transmute::<usize, RegisterImage>(unregister),
                is_interposed,
                target_ext: std::mem::transmute::<usize, TargetExt>(target_ext),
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
