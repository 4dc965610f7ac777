/* Kernels that need another form to run in parallel. recurrences.c has their serial loops. */
#include <float.h>

#include "kernels.h"

/* Kernel 2. Each pass reads one stretch of x and writes the next, which is half as long. */
void IN_THIS_MODEL(cholesky)(struct state *state) {
    const long n = state->n;
    const double *v = state->array[V];
    double *x = state->array[X];

    long start = 0;
    for (long length = n; length > 2; length /= 2) {
#pragma acc parallel loop present(x[:2 * n], v[:2 * n])
#pragma omp target teams distribute parallel for
        for (long i = 0; i < (length - 1) / 2; i++) {
            long k = start + 2 * i + 1;
            x[start + length + i] = x[k] - v[k] * x[k - 1] - v[k + 1] * x[k + 1];
        }
        start += length;
    }
}

/* Kernel 4. The inner loop is a reduction, and one device thread stores its result. */
void IN_THIS_MODEL(banded)(struct state *state) {
    const long n = state->n;
    const double *y = state->array[Y];
    double *x = state->array[X];

    for (long k = 6; k < 1001; k += (1001 - 7) / 2) {
        double sum = 0;
#pragma acc parallel loop gang worker vector num_gangs(128) num_workers(8) reduction(+: sum) \
    present(x[:n + 1000], y[:n])
#pragma omp target teams distribute parallel for reduction(+: sum)
        for (long i = 0; i < n / 5; i++) {
            sum += x[k - 6 + i] * y[5 * i + 4];
        }

#pragma acc parallel num_gangs(1) present(x[:n + 1000], y[:n])
#pragma omp target
        x[k - 1] = y[4] * (x[k - 1] - sum);
    }
}

/* Kernel 6. Once w[j] is final, it is added to all later elements at once. The threads must meet
 * after each j, so there is one gang, or one team. */
void IN_THIS_MODEL(linear_recurrence)(struct state *state) {
    const long order = state->order;
    const double *b = state->array[LOWER];
    double *w = state->array[W];

#pragma acc parallel num_gangs(1) num_workers(8) present(w[:order], b[:order * order])
#pragma omp target parallel
    for (long j = 0; j < order - 1; j++) {
#pragma acc loop worker vector
#pragma omp for
        for (long i = j + 1; i < order; i++) {
            w[i] += b[(i - j - 1) * order + i] * w[j];
        }
    }
}

/* Kernel 11. Each block starts its running sum from the totals of the blocks before it. */
void IN_THIS_MODEL(first_sum)(struct state *state) {
    const long n = state->n;
    const long full_blocks = n / SCAN_BLOCK;
    const double *y = state->array[Y];
    double *x = state->array[X], *totals = state->array[SCRATCH];

#pragma acc parallel loop present(y[:n], totals[:full_blocks])
#pragma omp target teams distribute parallel for
    for (long block = 0; block < full_blocks; block++) {
        double sum = 0;
        for (long k = 0; k < SCAN_BLOCK; k++) {
            sum += y[block * SCAN_BLOCK + k];
        }
        totals[block] = sum;
    }

#pragma acc parallel loop present(x[:n], y[:n], totals[:full_blocks])
#pragma omp target teams distribute parallel for
    for (long block = 0; block <= full_blocks; block++) {
        double sum = 0;
        for (long earlier = 0; earlier < block; earlier++) {
            sum += totals[earlier];
        }
        long end = block < full_blocks ? (block + 1) * SCAN_BLOCK : n;
        for (long k = block * SCAN_BLOCK; k < end; k++) {
            sum += y[k];
            x[k] = sum;
        }
    }
}

/* Kernel 24. One reduction finds the least value, and another the first place that holds it. */
void IN_THIS_MODEL(first_minimum)(struct state *state) {
    const long n = state->n;
    const double *x = state->array[X];

    double least = DBL_MAX;
#pragma acc parallel loop gang worker vector num_gangs(128) num_workers(8) reduction(min: least) \
    present(x[:n])
#pragma omp target teams distribute parallel for reduction(min: least)
    for (long k = 0; k < n; k++) {
        least = x[k] < least ? x[k] : least;
    }

    long first = n;
#pragma acc parallel loop gang worker vector num_gangs(128) num_workers(8) reduction(min: first) \
    present(x[:n])
#pragma omp target teams distribute parallel for reduction(min: first)
    for (long k = 0; k < n; k++) {
        first = x[k] == least && k < first ? k : first;
    }
    state->result = first;
}
