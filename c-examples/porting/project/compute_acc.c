#include "heat.h"

void compute_flux(const double *u, double *flux, int n) {
#pragma acc parallel loop present(u[:n], flux[:n])
    for (int i = 0; i < n - 1; i++) {
        flux[i] = 0.25 * (u[i + 1] - u[i]);
    }
}
