/* OpenACC work inside LLVM's tasks. */
#include <omp.h>
#include <stdatomic.h>

#include "gate.h"

static void await(atomic_bool *flag) {
    while (!*flag) {
        usleep(200);
    }
}

/* The detached task does its OpenACC work once a target task on the same array exists. That task
 * depends on it, so waiting for the array's deferred kernels would be a deadlock. */
static void detach_ahead_of_target_task(bool other_thread_helps) {
    ARRAY(values);
    double *pointer = values;
    atomic_bool target_exists = false;
    atomic_bool finished = false;
    openacc.enter(TO, values, BYTES);
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 0) {
        CHECK_EQUAL(omp_get_num_threads(), 2);
        omp_event_handle_t event = 0;
#pragma omp task detach(event) depend(out: pointer[0])
        {
            await(&target_exists);
            queue_kernel(gate_close(EXPECT_WAIT_MS), &(struct holder){.values = pointer});
            /* Too early: the target task must still wait for the queued kernel. */
            omp_fulfill_event(event);
        }
        llvm_openmp.add_async(values, BYTES, 1);
        target_exists = true;
#pragma omp taskwait
        finished = true;
    } else if (!other_thread_helps) {
        await(&finished);
    }
    gate_open();
    openacc.exit(FROM, values, BYTES);
    CHECK_ADDED(values, GATED_AMOUNT + 1);
}

TEST(detached_task_on_any_thread) {
    detach_ahead_of_target_task(true);
}

TEST(detached_task_on_creating_thread) {
    detach_ahead_of_target_task(false);
}

/* A deferred `enter data` has not mapped the array yet, so there is no entry to be pending on. */
TEST(openacc_after_deferred_enter) {
    static char order;
    ARRAY(values);
    uintptr_t gate = gate_close(EXPECT_WAIT_MS);
#pragma omp target nowait depend(out: order)
    PASS_GATE(gate)
#pragma omp target enter data map(to: values) nowait depend(in: order)
    openacc.add(PRESENT, values, BYTES, 1);
    gate_open();
#pragma omp taskwait
    CHECK_STALE(values);
    openacc.exit(FROM, values, BYTES);
    CHECK_ADDED(values, 1);
}
