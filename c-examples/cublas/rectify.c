#include "rectify.h"

#include <omp.h>

#include "example.h"

void rectify_after(copresent_event ready, double *values, long count) {
    /* This task stands for the library's work: it completes when the event does. */
    omp_event_handle_t done = 0;
#pragma omp task detach(done) depend(out: values[0])
    REQUIRE(copresent_event_fulfill(ready, (void (*)(uintptr_t))omp_fulfill_event, done));

#pragma omp target teams distribute parallel for nowait depend(inout: values[0]) \
    map(present, alloc: values[:count])
    for (long i = 0; i < count; i++) {
        values[i] = values[i] < 0 ? 0 : values[i];
    }
}

void wait_for_openmp(void) {
#pragma omp taskwait
}
