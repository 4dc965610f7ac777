/* The OpenMP side of the code in docs/api.md, for clang. */
#include <omp.h>

#include "check_status.h"
#include "examples.h"

void add_with_openmp(double *x, size_t n, double amount) {
#pragma omp target teams distribute parallel for map(present, tofrom : x[0:n])
    for (size_t i = 0; i < n; i++) {
        x[i] += amount;
    }
}

void add_after_event(double *x, size_t n, double amount, copresent_event event) {
#pragma omp parallel num_threads(2)
#pragma omp single
    {
        omp_event_handle_t done = 0;
#pragma omp task detach(done) depend(out : x[0])
        CHECK_OK(copresent_event_fulfill(event, (void (*)(uintptr_t))omp_fulfill_event, done));

#pragma omp task depend(in : x[0])
        add_with_openmp(x, n, amount);
    }
}
