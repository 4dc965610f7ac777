/* Compiled by GCC for OpenACC, and by clang for OpenMP. */
#include "stages.h"
#include "stencils.h"

#define INNER(index) for (long index = 2; index < n - 2; index++)
#define PRAGMA(...) _Pragma(#__VA_ARGS__)

/* Each loop gets one of the three directives. */
#define DEFINE_STENCILS(name, outer, middle, inner)                                                \
    void name(enum stencil stencil, const struct fields *fields) {                                 \
        const long n = fields->n;                                                                  \
        const double *restrict before = fields->before, *restrict now = fields->now;               \
        double *restrict next = fields->next;                                                      \
        if (stencil == LAPLACIAN_STENCIL) {                                                        \
            outer INNER(z) middle INNER(y) inner INNER(x)                                          \
                next[AT(z, y, x)] = LAPLACIAN(now, AT(z, y, x));                                   \
        } else {                                                                                   \
            outer INNER(z) middle INNER(y) inner INNER(x)                                          \
                next[AT(z, y, x)] = WAVE13PT(now, before, AT(z, y, x));                            \
        }                                                                                          \
    }

#ifdef _OPENACC
#define PRESENT present(before[:n * n * n], now[:n * n * n], next[:n * n * n])
#define PARALLEL_LOOP(...) PRAGMA(acc parallel loop __VA_ARGS__)

DEFINE_STENCILS(openacc_stencil, PARALLEL_LOOP(PRESENT), PRAGMA(acc loop), PRAGMA(acc loop))
DEFINE_STENCILS(openacc_collapsed_stencil, PARALLEL_LOOP(PRESENT collapse(2)), , PRAGMA(acc loop))

void openacc_excite(const struct fields *fields) {
    const long points = fields->n * fields->n * fields->n;
    double *before = fields->before, *now = fields->now;
#pragma acc parallel loop present(before[:points], now[:points]) async(1)
    for (long i = 0; i < points; i++) {
        before[i] = i % 5;
        now[i] = i % 7;
    }
}
#else
DEFINE_STENCILS(openmp_stencil, PRAGMA(omp target teams distribute parallel for collapse(3)), , )

double openmp_energy(const struct fields *fields) {
    const long points = fields->n * fields->n * fields->n;
    const double *next = fields->next;
    double energy = 0;
#pragma omp target teams distribute parallel for reduction(+ : energy)
    for (long i = 0; i < points; i++) {
        energy += next[i] * next[i];
    }
    return energy;
}
#endif
