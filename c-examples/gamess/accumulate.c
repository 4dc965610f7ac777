#include "fock.h"

static void add(double *element, double value) {
#pragma omp atomic update
    *element += value;
}

void accumulate(const struct chunk *chunk, long n, const double *density, double *half) {
    const struct indices *pairs = chunk->indices;
    const long count = chunk->pair_count, first = chunk->first, rows = chunk->rows;
    const double *integrals = chunk->integrals;

#pragma omp target teams distribute parallel for collapse(2) \
    map(present, alloc: integrals[:rows * count], pairs[:count], density[:n * n], half[:n * n])
    for (long row = 0; row < rows; row++) {
        for (long column = 0; column < count; column++) {
            long i = pairs[first + row].i, j = pairs[first + row].j;
            long k = pairs[column].i, l = pairs[column].j;
            /* The table holds (kl|ij) as well, and a pair with itself has no mirror image. */
            double share = 0.5 * (i == j ? 0.5 : 1) * (k == l ? 0.5 : 1);
            double value = share * integrals[row * count + column];
            add(&half[i * n + j], 4 * value * density[k * n + l]);
            add(&half[k * n + l], 4 * value * density[i * n + j]);
            add(&half[i * n + k], -value * density[j * n + l]);
            add(&half[i * n + l], -value * density[j * n + k]);
            add(&half[j * n + k], -value * density[i * n + l]);
            add(&half[j * n + l], -value * density[i * n + k]);
        }
    }
}
