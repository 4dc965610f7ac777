#include <copresent_host_call.h>
#include <copresent_kernel.h>

COPRESENT_KERNEL(multiply_add, double *sums, const double *left, const double *right) {
    COPRESENT_FOR(i, 0) {
        sums[i] += left[i] * right[i];
    }
}

/* Each thread has the host add one to its count, so many times. */
COPRESENT_KERNEL(count_on_host, copresent_host_function function, int64_t *counts, int calls) {
    COPRESENT_FOR(i, 0) {
        for (int call = 0; call < calls; call++) {
            copresent_call_host(function, &counts[i], 8, &counts[i], 8, NULL);
        }
    }
}
