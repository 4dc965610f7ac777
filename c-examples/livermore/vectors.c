/* Kernels on vectors and rows whose iterations are independent, or a plain sum. */
#include <math.h>

#include "kernels.h"

/* Kernel 1. */
void IN_THIS_MODEL(hydro)(struct state *state) {
    const long n = state->n;
    const double q = 0.25, r = 0.5, t = 0.375;
    const double *y = state->array[Y], *z = state->array[Z];
    double *x = state->array[X];

#pragma acc parallel loop present(x[:n], y[:n], z[:n + 11])
#pragma omp target teams distribute parallel for
    for (long k = 0; k < n; k++) {
        x[k] = q + y[k] * (r * z[k + 10] + t * z[k + 11]);
    }
}

/* Kernel 3. GCC's gangs add their sums one at a time, so reductions ask for few gangs. */
void IN_THIS_MODEL(inner_product)(struct state *state) {
    const long n = state->n;
    const double *x = state->array[X], *z = state->array[Z];
    double sum = 0;

#pragma acc parallel loop gang worker vector num_gangs(128) num_workers(8) reduction(+: sum) \
    present(x[:n], z[:n])
#pragma omp target teams distribute parallel for reduction(+: sum)
    for (long k = 0; k < n; k++) {
        sum += z[k] * x[k];
    }
    state->result = sum;
}

/* Kernel 7. */
void IN_THIS_MODEL(equation_of_state)(struct state *state) {
    const long n = state->n;
    const double r = 0.5, t = 0.375;
    const double *u = state->array[U], *y = state->array[Y], *z = state->array[Z];
    double *x = state->array[X];

#pragma acc parallel loop present(x[:n], u[:n + 6], y[:n], z[:n])
#pragma omp target teams distribute parallel for
    for (long k = 0; k < n; k++) {
        double near = u[k + 3] + r * (u[k + 2] + r * u[k + 1]);
        double far = u[k + 6] + r * (u[k + 5] + r * u[k + 4]);
        x[k] = u[k] + r * (z[k] + r * y[k]) + t * (near + t * far);
    }
}

/* Kernel 9. */
void IN_THIS_MODEL(integrate_predictors)(struct state *state) {
    const long n = state->n;
    double *px = state->array[PX];

#pragma acc parallel loop present(px[:n * PREDICTORS])
#pragma omp target teams distribute parallel for
    for (long i = 0; i < n; i++) {
        double *row = &px[i * PREDICTORS];
        row[0] = 0.28 * row[12] + 0.27 * row[11] + 0.26 * row[10] + 0.25 * row[9] + 0.24 * row[8] +
                 0.23 * row[7] + 0.22 * row[6] + 0.5 * (row[4] + row[5]) + row[2];
    }
}

/* Kernel 10. */
void IN_THIS_MODEL(difference_predictors)(struct state *state) {
    const long n = state->n;
    const double *cx = state->array[CX];
    double *px = state->array[PX];

#pragma acc parallel loop present(px[:n * PREDICTORS], cx[:n * PREDICTORS])
#pragma omp target teams distribute parallel for
    for (long i = 0; i < n; i++) {
        double *row = &px[i * PREDICTORS];
        double difference = cx[i * PREDICTORS + 4];
        for (int j = 4; j < 13; j++) {
            double next = difference - row[j];
            row[j] = difference;
            difference = next;
        }
        row[13] = difference;
    }
}

/* Kernel 12. */
void IN_THIS_MODEL(first_difference)(struct state *state) {
    const long n = state->n;
    const double *y = state->array[Y];
    double *x = state->array[X];

#pragma acc parallel loop present(x[:n], y[:n + 1])
#pragma omp target teams distribute parallel for
    for (long k = 0; k < n; k++) {
        x[k] = y[k + 1] - y[k];
    }
}

/* Kernel 21. The sum is innermost in the serial code too: that adds the terms in the original
 * order, and spares it 625 passes over memory. */
void IN_THIS_MODEL(matrix_product)(struct state *state) {
    const long n = state->n;
    const double *vy = state->array[B], *cx = state->array[CX];
    double *px = state->array[PX];

#pragma acc parallel loop collapse(2) \
    present(px[:n * PREDICTORS], cx[:n * PREDICTORS], vy[:PREDICTORS * PREDICTORS])
#pragma omp target teams distribute parallel for collapse(2)
    for (long j = 0; j < n; j++) {
        for (long i = 0; i < PREDICTORS; i++) {
            double sum = px[j * PREDICTORS + i];
            for (int k = 0; k < PREDICTORS; k++) {
                sum += vy[k * PREDICTORS + i] * cx[j * PREDICTORS + k];
            }
            px[j * PREDICTORS + i] = sum;
        }
    }
}

/* Kernel 22. */
void IN_THIS_MODEL(planckian)(struct state *state) {
    const long n = state->n;
    const double *u = state->array[U], *v = state->array[V], *x = state->array[X];
    double *y = state->array[Y], *w = state->array[W];

#pragma acc parallel loop present(u[:n], v[:n], x[:n], y[:n], w[:n])
#pragma omp target teams distribute parallel for
    for (long k = 0; k < n; k++) {
        y[k] = u[k] / v[k];
        w[k] = x[k] / (exp(y[k]) - 1);
    }
}
