/* GCC's `nowait` constructs, which are tasks only with dependences and in a parallel region. */
#include <omp.h>
#include <stdatomic.h>

#include "tasks_deferred.h"

static void check_passes_unrelated_task(int threads) {
    ARRAY(values);
    double *pointer = values;
    atomic_bool has_started = false, has_updated = false;
    char needed, unrelated;
    openacc.enter(TO, values, BYTES);
#pragma omp parallel num_threads(threads)
#pragma omp single
    {
#pragma omp target map(pointer[0:COUNT]) nowait depend(out: needed)
        ADD_TO_EACH(pointer, COUNT, 1)
#pragma omp target map(pointer[0:COUNT]) nowait depend(in: needed)
        ADD_TO_EACH(pointer, COUNT, 2)
#pragma omp task depend(out: unrelated)
        for (int waited_ms = 0; !has_updated; waited_ms++) {
            has_started = true;
            CHECK(waited_ms < EXPECT_NO_WAIT_MS);
            usleep(1000);
        }
        /* While another thread has the awaited task, libgomp gives the waiter any that is ready. */
        while (omp_get_num_threads() > 1 && !has_started) {
            usleep(200);
        }
        openacc.update(FROM, values, BYTES);
        has_updated = true;
        CHECK_ADDED(values, 3);
    }
    openacc.exit(RELEASE, values, BYTES);
}

TEST(update_passes_unrelated_gcc_task) {
    check_passes_unrelated_task(1);
    check_passes_unrelated_task(3);
}

TEST(update_runs_dependence_of_gcc_task) {
    ARRAY(values);
    char order;
    openacc.enter(TO, values, BYTES);
    double *device = openacc.device_address(values);
#pragma omp parallel num_threads(1)
    {
#pragma omp task depend(out: order)
        usleep(1000);
#pragma omp target is_device_ptr(device) nowait depend(mutexinoutset: order)
        ADD_TO_EACH(device, COUNT, 1)
        openacc.update(FROM, &values[1], BYTES / 2);
        CHECK_ADDED_TO(values, 1, COUNT / 2, 1);
    }
}

/* The task comes first, although the target task was made before it ran. */
TEST(gcc_task_may_come_before_target_task) {
    ARRAY(values);
    double *pointer = values;
    openacc.enter(TO, values, BYTES);
#pragma omp parallel num_threads(1)
    {
#pragma omp task depend(out: pointer[0])
        openacc.update(FROM, values, BYTES);
        gcc_openmp.add_async(values, BYTES, 1);
    }
    CHECK_STALE(values);
    openacc.exit(FROM, values, BYTES);
    CHECK_ADDED(values, 1);
}

TEST(tasks_of_both_compilers_keep_their_order) {
    ARRAY(values);
    openacc.enter(TO, values, BYTES);
#pragma omp parallel num_threads(1)
    {
        gcc_openmp.add_async(values, BYTES, 100);
        hold_late_tasks(gate_close(EXPECT_WAIT_MS));
        late_set(values, 0, COUNT);
        gcc_openmp.add_async(values, BYTES, 1);
    }
    gate_open();
    llvm_openmp.wait();
    openacc.exit(FROM, values, BYTES);
    CHECK_ADDED(values, GATED_AMOUNT + 1);
}
