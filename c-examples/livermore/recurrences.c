/* Loops whose iterations depend on earlier ones: the serial truth for those in reworked.c, and the
 * six kernels that always run on the host. */
#include <math.h>

#include "kernels.h"

/* Kernel 2. */
void serial_cholesky(struct state *state) {
    const double *v = state->array[V];
    double *x = state->array[X];

    long end = 0;
    for (long length = state->n; length > 0; length /= 2) {
        long start = end;
        end += length;
        long i = end;
        for (long k = start + 1; k < end - 1; k += 2) {
            x[i++] = x[k] - v[k] * x[k - 1] - v[k + 1] * x[k + 1];
        }
    }
}

/* Kernel 4. */
void serial_banded(struct state *state) {
    const double *y = state->array[Y];
    double *x = state->array[X];

    for (long k = 6; k < 1001; k += (1001 - 7) / 2) {
        long i = k - 6;
        double rest = x[k - 1];
        for (long j = 4; j < state->n; j += 5) {
            rest -= x[i++] * y[j];
        }
        x[k - 1] = y[4] * rest;
    }
}

/* Kernel 5. */
void tridiagonal(struct state *state) {
    const double *y = state->array[Y], *z = state->array[Z];
    double *x = state->array[X];

    for (long i = 1; i < state->n; i++) {
        x[i] = z[i] * (y[i] - x[i - 1]);
    }
}

/* Kernel 6. */
void serial_linear_recurrence(struct state *state) {
    const long order = state->order;
    const double *b = state->array[LOWER];
    double *w = state->array[W];

    for (long i = 1; i < order; i++) {
        for (long k = 0; k < i; k++) {
            w[i] += b[k * order + i] * w[i - k - 1];
        }
    }
}

/* Kernel 11. */
void serial_first_sum(struct state *state) {
    const double *y = state->array[Y];
    double *x = state->array[X];

    x[0] = y[0];
    for (long k = 1; k < state->n; k++) {
        x[k] = x[k - 1] + y[k];
    }
}

/* Which side of a surface the point (r, s, t) is on. The first n/2 surfaces are planes, in three
 * groups by axis, and the rest are quadrics. */
static double side_of(const struct state *state, long surface) {
    const double r = 0.5, s = 0.25, t = 0.375;
    const long planes = state->n / 2;
    if (surface < planes) {
        double coordinate = surface < planes / 3 ? t : surface < 2 * planes / 3 ? s : r;
        return state->array[X][surface] - coordinate;
    }
    const double *d = &state->array[W][surface];
    return d[0] - (d[-1] * (t - d[-2]) * (t - d[-2]) + (s - d[-3]) * (s - d[-3]) +
                   (r - d[-4]) * (r - d[-4]));
}

/* Kernel 16. Looks for the first zone that holds a point. A zone is a list of pairs: a sense, and
 * a surface given as a fraction of their number. The result counts the surfaces tried. */
void search(struct state *state) {
    const long faces = 8;
    long tried = 0;
    long passed = 0;
    for (long zone = 0; zone < state->n / faces && passed < faces; zone++) {
        for (passed = 0; passed < faces; passed++) {
            const double *face = &state->array[ZONE][2 * (zone * faces + passed)];
            tried++;
            if (face[0] * side_of(state, (long)(fabs(face[1]) * state->n)) < 0) {
                break;
            }
        }
    }
    state->result = tried;
}

/* Kernel 17. */
void conditional(struct state *state) {
    const double *vsp = state->array[Y], *vstp = state->array[Z];
    const double *vlr = state->array[G], *vlin = state->array[U];
    double *vxne = state->array[VX], *ve3 = state->array[DU1], *vxnd = state->array[DU2];

    double xnm = 1.0 / 3.0;
    double e6 = 1.03 / 3.07;
    for (long i = state->n - 1; i > 0; i--) {
        double e3 = xnm * vlr[i] + vlin[i];
        double limit = 5.0 / 3.0 * e3;
        vxnd[i] = e6;
        if (xnm > limit || vxne[i] > limit) {
            e6 = xnm * vsp[i] + vstp[i];
            ve3[i] = e6;
            vxne[i] = e6;
        } else {
            e6 = 2 * e3 - xnm;
            ve3[i] = e3;
            vxne[i] = 2 * e3 - vxne[i];
        }
        xnm = e6;
    }
}

/* Kernel 19. */
void two_way_recurrence(struct state *state) {
    const long n = state->n;
    const double *sa = state->array[X], *sb = state->array[Z];
    double *b5 = state->array[DU3];

    double carried = 0.5;
    for (long step = 0; step < 2 * n; step++) {
        long k = step < n ? step : 2 * n - 1 - step;
        b5[k] = sa[k] + carried * sb[k];
        carried = b5[k] - carried;
    }
}

/* Kernel 20. */
void transport(struct state *state) {
    const double dk = 2, least = 0.1, most = 0.5;
    const double *u = state->array[U], *v = state->array[V], *w = state->array[W];
    const double *y = state->array[Y], *z = state->array[Z];
    const double *g = state->array[G], *sigma = state->array[SIGMA];
    double *x = state->array[X], *xx = state->array[XX];

    for (long k = 0; k < state->n; k++) {
        double di = y[k] - g[k] / (xx[k] + dk);
        double dn = di == 0 ? 0.2 : fmax(least, fmin(z[k] / di, most));
        x[k] = ((w[k] + v[k] * dn) * xx[k] + u[k]) / (sigma[k] + v[k] * dn);
        xx[k + 1] = (x[k] - xx[k]) * dn + xx[k];
    }
}

/* Kernel 23. */
void implicit_hydro(struct state *state) {
    const long row = state->n + 1;
    const double *zb = state->array[ZB], *zr = state->array[ZR], *zz = state->array[ZZ];
    const double *zu = state->array[ZU], *zv = state->array[ZV];
    double *za = state->array[ZA];

    for (long j = 1; j < ROWS - 1; j++) {
        for (long k = 1; k < state->n; k++) {
            long at = j * row + k;
            double qa = za[at + row] * zr[at] + za[at - row] * zb[at] + za[at + 1] * zu[at] +
                        za[at - 1] * zv[at] + zz[at];
            za[at] += 0.175 * (qa - za[at]);
        }
    }
}

/* Kernel 24. */
void serial_first_minimum(struct state *state) {
    const double *x = state->array[X];

    long first = 0;
    for (long k = 1; k < state->n; k++) {
        if (x[k] < x[first]) {
            first = k;
        }
    }
    state->result = first;
}
