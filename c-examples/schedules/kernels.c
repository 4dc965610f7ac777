/* One source for every schedule, on a GPU and on the CPU device. */
#include <copresent_kernel.h>

#include "stencils.h"

COPRESENT_KERNEL(laplacian, double *__restrict next, const double *__restrict now, int64_t n) {
    COPRESENT_FOR(z, 0) COPRESENT_FOR(y, 1) COPRESENT_FOR(x, 2) {
        next[AT(z, y, x)] = LAPLACIAN(now, AT(z, y, x));
    }
}

COPRESENT_KERNEL(wave13pt, double *__restrict next, const double *__restrict now, int64_t n,
                 const double *__restrict before) {
    COPRESENT_FOR(z, 0) COPRESENT_FOR(y, 1) COPRESENT_FOR(x, 2) {
        next[AT(z, y, x)] = WAVE13PT(now, before, AT(z, y, x));
    }
}
