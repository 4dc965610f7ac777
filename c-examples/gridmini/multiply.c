/* Compiled as OpenACC by GCC, or as OpenMP by clang. */
#include "lattice.h"

/* A thread for each element, not each site, so that neighbouring threads share cache lines. */
void multiply(struct view *z, const struct view *x, const struct view *y) {
    const long elements = 9 * z->sites;

#pragma acc parallel loop present(z[:1], x[:1], y[:1])
#pragma omp target teams distribute parallel for
    for (long e = 0; e < elements; e++) {
        long site = e / 9;
        int row = e % 9 / 3;
        int column = e % 3;
        struct number sum = {0, 0};
        for (int k = 0; k < 3; k++) {
            struct number a = x->data[site].element[row][k];
            struct number b = y->data[site].element[k][column];
            sum.re += a.re * b.re - a.im * b.im;
            sum.im += a.re * b.im + a.im * b.re;
        }
        z->data[site].element[row][column] = sum;
    }
}
