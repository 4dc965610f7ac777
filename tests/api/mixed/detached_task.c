/* Compiled by gcc, and again by clang. */
#include "detached_task.h"

#include <omp.h>

#include "check_status.h"

static void create_tasks(const struct detached_task *task) {
    omp_event_handle_t handle = 0;
#pragma omp task detach(handle) depend(out : task[0])
    CHECK_OK(copresent_event_fulfill(task->event, (void (*)(uintptr_t))omp_fulfill_event, handle));

    if (task->waiter == DEPENDENT_TASK) {
#pragma omp task depend(in : task[0])
        task->then();
    } else if (task->waiter == TASKWAIT) {
#pragma omp taskwait
        task->then();
    }
}

#ifdef __clang__
#define run_in_this_runtime run_in_libomp
#else
#define run_in_this_runtime run_in_libgomp
#endif

void run_in_this_runtime(const struct detached_task *task) {
    if (task->team_size == 0) {
        create_tasks(task);
#pragma omp taskwait
    } else {
#pragma omp parallel num_threads(task->team_size)
#pragma omp single
        create_tasks(task);
    }
    if (task->waiter == BARRIER) {
        task->then();
    }
}
