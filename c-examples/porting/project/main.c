/* The same at every step of the port. */
#include <math.h>
#include <stdio.h>

#include "heat.h"

enum { N = 10000, STEPS = 100 };

static double u[N], flux[N], serial[N];

static void serial_step(void) {
    double left = serial[0];
    for (int i = 1; i < N - 1; i++) {
        double middle = serial[i];
        serial[i] += 0.25 * (left - 2 * middle + serial[i + 1]);
        left = middle;
    }
}

int main(void) {
    for (int i = 0; i < N; i++) {
        u[i] = serial[i] = i % 100;
    }

    move_to_device(u, flux, N);
    for (int step = 0; step < STEPS; step++) {
        compute_flux(u, flux, N);
        apply_flux(u, flux, N);
        serial_step();
    }
    move_to_host(u, flux, N);

    for (int i = 0; i < N; i++) {
        if (!(fabs(u[i] - serial[i]) < 1e-10)) {
            printf("wrong: u[%d] is %g, not %g\n", i, u[i], serial[i]);
            return 1;
        }
    }
    printf("matches the serial code\n");
    return 0;
}
