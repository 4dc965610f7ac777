/* The particle-in-cell kernels. Particles share cells, so the deposits are atomic. GCC retries an
 * atomic sum of doubles until no other thread interferes, so those loops ask for few gangs. */
#include "kernels.h"

/* Kernel 13. */
void IN_THIS_MODEL(particles_2d)(struct state *state) {
    const long n = state->n;
    const long mask = MESH - 1;
    const double *b = state->array[B], *c = state->array[C];
    const double *e = state->array[E], *f = state->array[F];
    const double *y = state->array[Y], *z = state->array[Z];
    double *p = state->array[P], *h = state->array[H];

#pragma acc parallel loop num_gangs(512) present(p[:4 * n], h[:HISTOGRAM * HISTOGRAM]) \
    present(b[:MESH * MESH], c[:MESH * MESH], e[:96], f[:96], y[:96], z[:96])
#pragma omp target teams distribute parallel for
    for (long k = 0; k < n; k++) {
        double *position = &p[4 * k];
        double *velocity = &p[4 * k + 2];
        long cell = ((long)position[1] & mask) * MESH + ((long)position[0] & mask);
        velocity[0] += b[cell];
        velocity[1] += c[cell];
        position[0] += velocity[0];
        position[1] += velocity[1];

        long i = ((long)position[0] & mask) - 1;
        long j = ((long)position[1] & mask) - 1;
        position[0] += y[i + 32];
        position[1] += z[j + 32];
        i += (long)e[i + 32];
        j += (long)f[j + 32];
#pragma acc atomic update
#pragma omp atomic update
        h[j * HISTOGRAM + i] += 1;
    }
}

/* Kernel 14. */
void IN_THIS_MODEL(particles_1d)(struct state *state) {
    const long n = state->n;
    const double flx = 0.001;
    const double *grd = state->array[GRD], *ex = state->array[EX], *dex = state->array[DEX];
    double *ex1 = state->array[EX1], *dex1 = state->array[DEX1];
    double *vx = state->array[VX], *xx = state->array[XX], *xi = state->array[XI];
    double *ir = state->array[IR], *rx = state->array[RX], *rh = state->array[RH];

#pragma acc parallel loop \
    present(grd[:n], ex[:CELLS], dex[:CELLS], ex1[:n], dex1[:n], vx[:n], xx[:n], xi[:n])
#pragma omp target teams distribute parallel for
    for (long k = 0; k < n; k++) {
        long cell = (long)grd[k];
        vx[k] = 0;
        xx[k] = 0;
        xi[k] = cell;
        ex1[k] = ex[cell - 1];
        dex1[k] = dex[cell - 1];
    }

#pragma acc parallel loop present(ex1[:n], dex1[:n], vx[:n], xx[:n], xi[:n], ir[:n], rx[:n])
#pragma omp target teams distribute parallel for
    for (long k = 0; k < n; k++) {
        vx[k] += ex1[k] + (xx[k] - xi[k]) * dex1[k];
        double position = xx[k] + vx[k] + flx;
        long cell = (long)position;
        rx[k] = position - cell;
        ir[k] = (cell & (CELLS - 1)) + 1;
        xx[k] = rx[k] + ir[k];
    }

#pragma acc parallel loop num_gangs(512) present(ir[:n], rx[:n], rh[:CELLS + 1])
#pragma omp target teams distribute parallel for
    for (long k = 0; k < n; k++) {
        long cell = (long)ir[k];
#pragma acc atomic update
#pragma omp atomic update
        rh[cell - 1] += 1 - rx[k];
#pragma acc atomic update
#pragma omp atomic update
        rh[cell] += rx[k];
    }
}
