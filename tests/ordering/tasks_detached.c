/* Target tasks that depend on a detached task. For gcc and clang. */
#include <omp.h>
#include <pthread.h>

#include "gate.h"

static omp_event_handle_t event;
static int is_fulfilled;

static void *fulfill_soon(void *unused) {
    usleep(1000 * EXPECT_WAIT_MS);
    __atomic_store_n(&is_fulfilled, 1, __ATOMIC_SEQ_CST);
    omp_fulfill_event(event);
    return unused;
}

static void defer_behind_event(double *values) {
    omp_event_handle_t own = 0;
#pragma omp task detach(own) depend(out: values[0])
    usleep(1);
    event = own;
#pragma omp target map(values[0:COUNT]) nowait depend(in: values[0])
    ADD_TO_EACH(values, COUNT, 1)
}

TEST_THIS_OPENMP(update_follows_detached_dependence) {
    ARRAY(values);
    pthread_t thread;
    openacc.enter(TO, values, BYTES);
#pragma omp parallel num_threads(2)
#pragma omp single
    {
        defer_behind_event(values);
        CHECK_EQUAL(pthread_create(&thread, NULL, fulfill_soon, NULL), 0);
        openacc.update(FROM, values, BYTES);
        CHECK(__atomic_load_n(&is_fulfilled, __ATOMIC_SEQ_CST));
        CHECK_ADDED(values, 1);
    }
    CHECK_EQUAL(pthread_join(thread, NULL), 0);
}

TEST_THIS_OPENMP(update_goes_ahead_of_task_that_waits_for_it) {
    ARRAY(values);
    openacc.enter(TO, values, BYTES);
#pragma omp parallel num_threads(2)
#pragma omp single
    {
        defer_behind_event(values);
        openacc.update(FROM, values, BYTES);
        CHECK_STALE(values);
        omp_fulfill_event(event);
#pragma omp taskwait
    }
    openacc.exit(FROM, values, BYTES);
    CHECK_ADDED(values, 1);
}
