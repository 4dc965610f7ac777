#include "heat.h"

void compute_flux(const double *u, double *flux, int n) {
#pragma omp target teams distribute parallel for map(to: u[:n]) map(from: flux[:n])
    for (int i = 0; i < n - 1; i++) {
        flux[i] = 0.25 * (u[i + 1] - u[i]);
    }
}
