/* The serial Livermore loops, with a digest of what each leaves. */
#include <stdio.h>

#include "kernels.h"

#define EACH_LOOP(X)                                                                               \
    X(serial_hydro) X(serial_cholesky) X(serial_inner_product) X(serial_banded) X(tridiagonal)     \
    X(serial_linear_recurrence) X(serial_equation_of_state) X(serial_adi)                          \
    X(serial_integrate_predictors) X(serial_difference_predictors) X(serial_first_sum)             \
    X(serial_first_difference) X(serial_particles_2d) X(serial_particles_1d)                       \
    X(serial_casual_fortran) X(search) X(conditional) X(serial_explicit_hydro)                     \
    X(two_way_recurrence) X(transport) X(serial_matrix_product) X(serial_planckian)                \
    X(implicit_hydro) X(serial_first_minimum)

#define DECLARE(name) kernel_function name;
#define RUN(name) run(#name, name);

EACH_LOOP(DECLARE)

static void run(const char *name, kernel_function *loop) {
    struct state state = state_create(200, ALL_ARRAYS);
    double digest = 0;
    loop(&state);
    FOR_EACH_ARRAY(id, ALL_ARRAYS) {
        for (long i = 0; i < state.length[id]; i++) {
            digest += state.array[id][i] * (1 + i % 3);
        }
    }
    printf("%-30s %.12g %.12g\n", name, digest, state.result);
    state_destroy(&state);
}

int main(void) {
    EACH_LOOP(RUN)
}
