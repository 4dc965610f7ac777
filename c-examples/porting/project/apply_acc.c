#include "heat.h"

void apply_flux(double *u, const double *flux, int n) {
#pragma acc parallel loop present(u[:n], flux[:n])
    for (int i = 1; i < n - 1; i++) {
        u[i] += flux[i] - flux[i - 1];
    }
}
