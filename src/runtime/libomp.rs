//! LLVM's libomp, which runs its tasks. A program may have it without libomptarget.

use std::ffi::c_int;
use std::time::Duration;

use copresent_abi::markers;
use once_cell::race::OnceBox;

use crate::sys::error::{Result, error};
use crate::sys::loader::{Library, function_table};

pub type TaskRoutine = unsafe extern "C" fn(i32, *mut usize) -> i32;
type AllocateTask =
    unsafe extern "C" fn(usize, i32, i32, usize, usize, TaskRoutine, i64) -> *mut usize;
type SubmitTask =
    unsafe extern "C" fn(usize, i32, *mut usize, i32, *mut Dependence, i32, usize) -> i32;

/// The pointer to the shareds, the routine, a part number and two words for the compiler.
pub const TASK_HEADER_BYTES: usize = 5 * size_of::<usize>();

#[repr(C)]
pub struct Dependence {
    address: usize,
    bytes: usize,
    flags: u8,
}

impl Dependence {
    const IN: u8 = 1;
    const ALL_MEMORY: u8 = 0x80;

    /// `None` for all memory.
    pub fn address(&self) -> Option<usize> {
        (self.flags & Self::ALL_MEMORY == 0 && self.address != usize::MAX).then_some(self.address)
    }

    pub fn writes(&self) -> bool {
        self.flags != Self::IN
    }
}

function_table! {
    Libomp {
        __kmpc_omp_target_task_alloc: AllocateTask,
        __kmpc_omp_task_with_deps: SubmitTask,
        __kmpc_omp_wait_deps: unsafe extern "C" fn(usize, i32, i32, *mut Dependence, i32, usize),
        __kmpc_omp_taskyield: unsafe extern "C" fn(usize, i32, c_int) -> i32,
        __kmpc_global_thread_num: unsafe extern "C" fn(usize) -> i32,
        __kmpc_omp_get_target_async_handle_ptr: unsafe extern "C" fn(i32) -> usize,
        omp_set_default_device: unsafe extern "C" fn(c_int),
        omp_get_default_device: unsafe extern "C" fn() -> c_int,
        omp_get_level: unsafe extern "C" fn() -> c_int,
        omp_in_explicit_task: unsafe extern "C" fn() -> c_int,
        omp_get_cancellation: unsafe extern "C" fn() -> c_int,
    }
}

/// Takes no lock, since finding a runtime can run constructors that call us.
pub fn libomp() -> Result<&'static Libomp> {
    static LIBOMP: OnceBox<Libomp> = OnceBox::new();
    LIBOMP.get_or_try_init(|| {
        let library = Library::defining(markers::LIBOMP.0)
            .ok_or_else(|| error!(RuntimeError, "libomp is not loaded"))?;
        Libomp::load(|name| library.address(name))
            .map(Box::new)
            .map_err(|name| {
                error!(
                    RuntimeError,
                    "libomp lacks {name}; LLVM 19 or later is needed"
                )
            })
    })
}

impl Libomp {
    fn thread(&self) -> i32 {
        // SAFETY: it takes any thread, and needs no location.
        unsafe { (self.__kmpc_global_thread_num)(0) }
    }

    /// An address that only the current task has.
    pub fn current_task(&self) -> usize {
        // SAFETY: it only computes an address.
        unsafe { (self.__kmpc_omp_get_target_async_handle_ptr)(self.thread()) }
    }

    /// # Safety
    /// Each list must have as many of a compiler's dependences as its count says.
    pub unsafe fn wait_for(&self, location: usize, [first, second]: [(i32, usize); 2]) {
        let (thread, list) = (self.thread(), first.1 as *mut Dependence);
        // SAFETY: the caller vouches for the lists.
        unsafe { (self.__kmpc_omp_wait_deps)(location, thread, first.0, list, second.0, second.1) };
    }

    pub fn in_explicit_task(&self) -> bool {
        // SAFETY: no preconditions.
        unsafe { (self.omp_in_explicit_task)() != 0 }
    }

    pub fn in_parallel_region(&self) -> bool {
        // SAFETY: no preconditions.
        unsafe { (self.omp_get_level)() > 0 }
    }

    pub fn can_cancel(&self) -> bool {
        // SAFETY: no preconditions.
        unsafe { (self.omp_get_cancellation)() != 0 }
    }

    /// A yield does nothing outside a parallel region. There, a wait for a dependence runs tasks,
    /// so this waits for a short one of its own, which a helper thread runs.
    pub fn run_ready_tasks(&self) {
        const TIED: i32 = 1;
        const INOUT: u8 = 3;
        static TOKEN: u8 = 0;
        extern "C" fn pause(_: i32, _: *mut usize) -> i32 {
            std::thread::sleep(Duration::from_micros(100));
            0
        }
        let dependence = || Dependence {
            address: &raw const TOKEN as usize,
            bytes: 1,
            flags: INOUT,
        };
        let thread = self.thread();
        // SAFETY: these are the calls that compilers make for a task and for a wait.
        unsafe {
            (self.__kmpc_omp_taskyield)(0, thread, 0);
            let allocate = self.__kmpc_omp_target_task_alloc;
            let task = allocate(0, thread, TIED, TASK_HEADER_BYTES, 0, pause, -1);
            (self.__kmpc_omp_task_with_deps)(0, thread, task, 1, &mut dependence(), 0, 0);
            (self.__kmpc_omp_wait_deps)(0, thread, 1, &mut dependence(), 0, 0);
        }
    }
}
