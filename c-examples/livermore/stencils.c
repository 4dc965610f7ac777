/* Kernels on grids. Each loop nest reads neighbours only in arrays that it does not write. */
#include <math.h>

#include "kernels.h"

#pragma acc routine seq
static double larger(double a, double b) {
    return a > b ? a : b;
}

#pragma acc routine seq
static double diffused(const double *point) {
    return point[0] + 0.125 * (point[1] - 2 * point[0] + point[-1]);
}

/* Kernel 8: from the first time level to the second. */
void IN_THIS_MODEL(adi)(struct state *state) {
    const long n = state->n;
    const long level = (n + 1) * ADI_COLUMNS;
    double *u1 = state->array[U1], *u2 = state->array[U2], *u3 = state->array[U3];
    double *du1 = state->array[DU1], *du2 = state->array[DU2], *du3 = state->array[DU3];

    for (long kx = 1; kx < 3; kx++) {
#pragma acc parallel loop \
    present(u1[:2 * level], u2[:2 * level], u3[:2 * level], du1[:n], du2[:n], du3[:n])
#pragma omp target teams distribute parallel for
        for (long ky = 1; ky < n; ky++) {
            long at = ky * ADI_COLUMNS + kx;
            du1[ky] = u1[at + ADI_COLUMNS] - u1[at - ADI_COLUMNS];
            du2[ky] = u2[at + ADI_COLUMNS] - u2[at - ADI_COLUMNS];
            du3[ky] = u3[at + ADI_COLUMNS] - u3[at - ADI_COLUMNS];
            u1[level + at] = diffused(&u1[at]) + 0.11 * du1[ky] + 0.12 * du2[ky] + 0.13 * du3[ky];
            u2[level + at] = diffused(&u2[at]) + 0.21 * du1[ky] + 0.22 * du2[ky] + 0.23 * du3[ky];
            u3[level + at] = diffused(&u3[at]) + 0.31 * du1[ky] + 0.32 * du2[ky] + 0.33 * du3[ky];
        }
    }
}

/* Kernel 15. */
void IN_THIS_MODEL(casual_fortran)(struct state *state) {
    const long n = state->n;
    const long row = n + 1;
    const double ar = 0.053, br = 0.073;
    const double *vf = state->array[ZM], *vg = state->array[ZQ], *vh = state->array[ZP];
    double *vy = state->array[ZA], *vs = state->array[ZB];

#pragma acc parallel loop collapse(2) \
    present(vf[:ROWS * row], vg[:ROWS * row], vh[:ROWS * row], vy[:ROWS * row], vs[:ROWS * row])
#pragma omp target teams distribute parallel for collapse(2)
    for (long j = 1; j < ROWS; j++) {
        for (long k = 1; k < n; k++) {
            long at = j * row + k;
            if (j == ROWS - 1) {
                vy[at] = 0;
                continue;
            }
            long upwind = vf[at] < vf[at - 1] ? at - 1 : at;
            double r = larger(vh[upwind], vh[upwind + row]);
            double t = vh[at + row] > vh[at] ? ar : br;
            vy[at] = sqrt(vg[at] * vg[at] + r * r) * t / vf[upwind];

            if (k == n - 1) {
                vs[at] = 0;
                continue;
            }
            upwind = vf[at] < vf[at - row] ? at - row : at;
            r = larger(vg[upwind], vg[upwind + 1]);
            t = upwind == at ? ar : br;
            vs[at] = sqrt(vh[at] * vh[at] + r * r) * t / vf[upwind];
        }
    }
}

#pragma acc routine seq
static double net_flux(const double *za, const double *zb, const double *point, long row) {
    return za[0] * (point[0] - point[1]) - za[-1] * (point[0] - point[-1]) -
           zb[0] * (point[0] - point[-row]) + zb[row] * (point[0] - point[row]);
}

/* Kernel 18. */
void IN_THIS_MODEL(explicit_hydro)(struct state *state) {
    const long n = state->n;
    const long row = n + 1;
    const double t = 0.0037, s = 0.0041;
    const double *zm = state->array[ZM], *zp = state->array[ZP], *zq = state->array[ZQ];
    double *za = state->array[ZA], *zb = state->array[ZB];
    double *zu = state->array[ZU], *zv = state->array[ZV];
    double *zr = state->array[ZR], *zz = state->array[ZZ];

#pragma acc parallel loop collapse(2) present(za[:ROWS * row], zb[:ROWS * row], zm[:ROWS * row]) \
    present(zp[:ROWS * row], zq[:ROWS * row], zr[:ROWS * row])
#pragma omp target teams distribute parallel for collapse(2)
    for (long k = 1; k < ROWS - 1; k++) {
        for (long j = 1; j < n; j++) {
            long at = k * row + j;
            long left = at - 1;
            za[at] = (zp[left + row] + zq[left + row] - zp[left] - zq[left]) * (zr[at] + zr[left]) /
                     (zm[left] + zm[left + row]);
            zb[at] = (zp[left] + zq[left] - zp[at] - zq[at]) * (zr[at] + zr[at - row]) /
                     (zm[at] + zm[left]);
        }
    }

#pragma acc parallel loop collapse(2) present(za[:ROWS * row], zb[:ROWS * row], zr[:ROWS * row]) \
    present(zu[:ROWS * row], zv[:ROWS * row], zz[:ROWS * row])
#pragma omp target teams distribute parallel for collapse(2)
    for (long k = 1; k < ROWS - 1; k++) {
        for (long j = 1; j < n; j++) {
            long at = k * row + j;
            zu[at] += s * net_flux(&za[at], &zb[at], &zz[at], row);
            zv[at] += s * net_flux(&za[at], &zb[at], &zr[at], row);
        }
    }

#pragma acc parallel loop collapse(2) \
    present(zr[:ROWS * row], zu[:ROWS * row], zv[:ROWS * row], zz[:ROWS * row])
#pragma omp target teams distribute parallel for collapse(2)
    for (long k = 1; k < ROWS - 1; k++) {
        for (long j = 1; j < n; j++) {
            long at = k * row + j;
            zr[at] += t * zu[at];
            zz[at] += t * zv[at];
        }
    }
}
