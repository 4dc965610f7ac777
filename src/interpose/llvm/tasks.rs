//! The tasks that LLVM's compilers make for `nowait` constructs.

use copresent_table::{POINTER_BYTES, Range};

use crate::exec::tasks;
use crate::interpose::or_exit;
use crate::runtime::{TaskRoutine, libomp};

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_auto___kmpc_omp_target_task_alloc(
    _caller: usize,
    location: usize,
    thread: i32,
    flags: i32,
    task_bytes: usize,
    shared_bytes: usize,
    routine: TaskRoutine,
    device: i64,
) -> *mut usize {
    /// The pointer to the shareds, the routine, a part number and two words for the compiler.
    const HEADER_BYTES: usize = 5 * POINTER_BYTES;
    or_exit(|| {
        let allocate = libomp()?.__kmpc_omp_target_task_alloc;
        // SAFETY: the arguments are the program's, and libomp gives a task of the size asked for.
        unsafe {
            let task = allocate(
                location,
                thread,
                flags,
                task_bytes,
                shared_bytes,
                tasks::run_llvm_task,
                device,
            );
            let data = [
                (task as usize + HEADER_BYTES, task as usize + task_bytes),
                (*task, *task + shared_bytes),
            ];
            let data = data.map(|(start, end)| Range::between(start, end));
            // Padding would otherwise hold addresses from earlier tasks.
            data.iter()
                .flatten()
                .for_each(|range| (range.start() as *mut u8).write_bytes(0, range.len()));
            tasks::announce_llvm(task as usize, routine, data);
            Ok(task)
        }
    })
}
