//! libgomp's tasks.

use std::ffi::{c_int, c_long, c_uint, c_void};
use std::thread;
use std::time::Duration;

use super::Libgomp;

impl Libgomp {
    pub fn in_parallel_region(&self) -> bool {
        // SAFETY: no preconditions.
        unsafe { (self.functions.omp_get_level)() > 0 }
    }

    pub fn team_size(&self) -> c_int {
        // SAFETY: no preconditions.
        unsafe { (self.functions.omp_get_num_threads)() }
    }

    /// A number that only the current task has. libgomp shows one only as a nested lock's owner.
    pub fn current_task(&self) -> usize {
        // A lock word and a count, then the owner.
        let mut lock = [0; 2];
        // SAFETY: the lock has the size that `omp.h` gives it, and no other thread sees it.
        unsafe {
            (self.functions.omp_init_nest_lock)(&mut lock);
            (self.functions.omp_set_nest_lock)(&mut lock);
        }
        lock[1]
    }

    /// Waits for the current task's child that has an `out` dependence on the address.
    pub fn wait_for_writer_of(&self, address: usize) {
        // SAFETY: the array holds a count, the number of writers among them, and the address.
        unsafe { (self.functions.GOMP_taskwait_depend)([1, 0, address].as_mut_ptr()) };
    }

    /// libgomp cannot yield, but runs the current task's children while a taskgroup is incomplete.
    /// This one holds a detached task that a timer fulfils.
    pub fn run_ready_tasks(&self) {
        let fulfill = self.functions.omp_fulfill_event;
        let set_timer = move |event| {
            // SAFETY: libgomp has given the task this event, and one of the two calls is made.
            let fulfill = move || unsafe { fulfill(event) };
            let timer = thread::Builder::new().spawn(move || {
                thread::sleep(Duration::from_micros(500));
                fulfill();
            });
            timer.map_or_else(|_| fulfill(), drop);
        };
        // SAFETY: the task has no dependences.
        unsafe {
            (self.functions.GOMP_taskgroup_start)();
            self.spawn_task(std::ptr::null_mut(), true, set_timer);
            (self.functions.GOMP_taskgroup_end)();
        }
    }

    /// Makes `body` a task of the calling thread's team. It gets its event if `detached`.
    ///
    /// # Safety
    /// `depend` must be null, or a dependence array as GCC lays them out.
    pub unsafe fn spawn_task(
        &self,
        depend: *mut usize,
        detached: bool,
        body: impl FnOnce(usize) + Send + 'static,
    ) {
        const DEPEND: c_uint = 1 << 3;
        const DETACH: c_uint = 1 << 13;

        /// libgomp copies this, and stores a detached task's event in the first word.
        #[repr(C)]
        struct Data {
            event: usize,
            body: *mut (dyn FnOnce(usize) + Send),
        }

        unsafe extern "C" fn run(data: *mut c_void) {
            // SAFETY: libgomp runs the task once, with its copy of the data below.
            let (event, body) = unsafe {
                let data = data.cast::<Data>().read();
                (data.event, Box::from_raw(data.body))
            };
            body(event);
        }

        let mut data = Data {
            event: 0,
            body: Box::into_raw(Box::new(body)),
        };
        let mut event = 0;
        let flags = if depend.is_null() { 0 } else { DEPEND } | if detached { DETACH } else { 0 };
        let (size, alignment) = (size_of::<Data>() as c_long, align_of::<Data>() as c_long);
        // SAFETY: the data has the stated size, and the caller vouches for `depend`.
        unsafe {
            (self.functions.GOMP_task)(
                run,
                (&raw mut data).cast(),
                0,
                size,
                alignment,
                true,
                flags,
                depend,
                0,
                &mut event,
            )
        };
    }
}
