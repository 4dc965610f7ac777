//! The offload runtimes that borrow our entries: libgomp, libomptarget, and bridged or
//! registered ones.

mod borrower;
pub mod bridged;
pub mod callback;
mod libgomp;
mod libomp;
mod libomptarget;
mod program;
mod registered;
mod routines;

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

pub use borrower::Borrower;
pub use libgomp::{
    ACC_ASYNC_SYNC, ACC_DEVICE_DEFAULT, ACC_DEVICE_HOST, GpuKernel, Libgomp, TargetStandalone,
};
pub use libomp::{Dependence, TASK_HEADER_BYTES, TaskRoutine, libomp};
pub use libomptarget::{DataConstruct, Libomptarget};
pub use program::{
    has_detached_tasks, has_several_front_ends, watches_libgomp, watches_libomptarget,
};
pub use registered::{Registered, any_registered, copresent_runtime_info, register, unregister};
pub use routines::Routines;

use crate::device::Device;
use crate::sys::error::{Error, Result};
use crate::sys::loader;
use copresent_table::Range;

/// Why a runtime did not take a range.
pub enum Refusal {
    /// It has a mapping of its own somewhere in the range.
    Overlap,
    Code(i32),
}

/// `number` is always the runtime's own number for a device, as `open` gave it.
pub trait Runtime: Send + Sync {
    fn name(&self) -> &str;
    /// Whether the automatic mode decodes its directives, which then need no lending.
    fn is_interposed(&self) -> bool;
    /// Whether it has joined by itself, and so may have one table with another that has.
    fn is_bridged(&self) -> bool {
        false
    }
    /// Starts the runtime on the device. `None` if it offloads nothing, for now.
    fn open(&self, device: &Device) -> Result<Option<i32>>;
    /// The first byte is known to be absent.
    fn associate(&self, number: i32, host: Range, device: usize) -> Result<(), Refusal>;
    fn disassociate(&self, number: i32, host: usize) -> Result<(), i32>;
    /// Whether `device_address` can be believed when it finds nothing.
    fn answers_lookups(&self) -> bool {
        true
    }
    fn device_address(&self, number: i32, host: usize) -> Option<usize>;
    /// False if the runtime can tell that several of its mappings make up the range.
    fn is_one_mapping(&self, _number: i32, _host: Range) -> bool {
        true
    }
    /// Makes the device the calling thread's.
    fn choose(&self, device: &Device) -> Result<()>;
}

/// A runtime that is looked for again whenever the process has loaded something.
struct Discovery<T> {
    found: OnceLock<Result<Arc<T>>>,
    searched_at: AtomicU64,
}

impl<T> Discovery<T> {
    const fn new() -> Self {
        Self {
            found: OnceLock::new(),
            searched_at: AtomicU64::new(0),
        }
    }

    #[inline]
    fn get(&self, search: fn() -> Option<Result<T>>) -> Result<Option<&Arc<T>>> {
        if self.found.get().is_none() {
            self.search(search);
        }
        self.found
            .get()
            .map(|found| found.as_ref().map_err(Error::clone))
            .transpose()
    }

    /// Holds no lock: a search takes the loader's, under which constructors call us.
    fn search(&self, search: fn() -> Option<Result<T>>) {
        let loads = loader::load_count();
        if self.searched_at.load(Ordering::Acquire) != loads {
            if let Some(runtime) = search() {
                self.found.get_or_init(|| runtime.map(Arc::new));
            }
            self.searched_at.store(loads, Ordering::Release);
        }
    }
}

#[inline]
pub fn libgomp() -> Result<Option<&'static Arc<Libgomp>>> {
    static LIBGOMP: Discovery<Libgomp> = Discovery::new();
    LIBGOMP.get(Libgomp::discover)
}

#[inline]
pub fn libomptarget() -> Result<Option<&'static Arc<Libomptarget>>> {
    static LLVM: Discovery<Libomptarget> = Discovery::new();
    if bridged::leaves_llvm() {
        return Ok(None);
    }
    LLVM.get(Libomptarget::discover)
}

/// Which runtimes an entry is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LendTo {
    /// Kernels of interposed runtimes are handed device addresses, so directives lend only to others.
    #[default]
    Uninterposed,
    All,
}

impl LendTo {
    #[inline]
    pub fn is_nobody(self) -> bool {
        self == Self::Uninterposed && !any_registered()
    }

    pub fn includes(self, runtime: &dyn Runtime) -> bool {
        self == Self::All || !runtime.is_interposed()
    }

    pub fn runtimes(self) -> Result<Vec<Arc<dyn Runtime>>> {
        let mut runtimes: Vec<Arc<dyn Runtime>> = Vec::new();
        if self == Self::All {
            runtimes.extend(libgomp()?.map(|libgomp| libgomp.clone() as _));
            runtimes.extend(libomptarget()?.map(|llvm| llvm.clone() as _));
        }
        runtimes.extend(registered::all());
        Ok(runtimes)
    }
}

/// Whether the user has asked for OpenMP's host fallback.
pub fn offload_is_disabled() -> bool {
    std::env::var_os("OMP_TARGET_OFFLOAD")
        .is_some_and(|value| value.eq_ignore_ascii_case("disabled"))
}
