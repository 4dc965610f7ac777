/* The kernels of one time loop, in the forms that a port gives them. */
#include <math.h>

#include "port.h"

void IN_THIS_MODEL(smooth)(const double *u, double *next, int from, int to) {
#pragma acc parallel loop present(u[0:N], next[0:N]) // @smooth
#pragma omp target teams distribute parallel for     // @smooth
    for (int i = from; i < to; i++) {
        next[i] = 0.3 * u[i - 1] + 0.4 * u[i] + 0.3 * u[i + 1];
    }
}

void IN_THIS_MODEL(apply)(double *u, const double *next, int wrong, double error) {
#pragma acc parallel loop present(u[0:N], next[0:N]) // @apply
#pragma omp target teams distribute parallel for     // @apply
    for (int i = 1; i < N - 1; i++) {
        u[i] = next[i] + (i >= wrong && i < wrong + 3 ? error * (i - wrong + 1) : 0);
    }
}

void IN_THIS_MODEL(scale)(double *u, double factor) {
#pragma acc parallel loop present(u[0:N])        // @scale
#pragma omp target teams distribute parallel for // @scale
    for (int i = 1; i < N - 1; i++) {
        u[i] *= factor;
    }
}

void IN_THIS_MODEL(apply_and_scale)(double *u, const double *next, double factor) {
#pragma acc parallel loop present(u[0:N], next[0:N])
#pragma omp target teams distribute parallel for
    for (int i = 1; i < N - 1; i++) {
        u[i] = fma(next[i], 0.7, next[i] * (factor - 0.7));
    }
}

double IN_THIS_MODEL(norm)(const double *u, int count, bool is_backwards) {
    double sum = 0;
#pragma acc parallel loop present(u[0:N]) reduction(+: sum)        // @norm
#pragma omp target teams distribute parallel for reduction(+: sum) // @norm
    for (int i = 0; i < count; i++) {
        sum += u[is_backwards ? N - 1 - i : i];
    }
    return sum;
}

double IN_THIS_MODEL(lost_norm)(const double *u) {
    double sum = 0;
#pragma acc parallel loop present(u[0:N])        // @lost
#pragma omp target teams distribute parallel for // @lost
    for (int i = 0; i < 1; i++) {
        sum += u[i];
    }
    return sum;
}
