#include "fock.h"

void evaluate_async(const struct chunk *chunk) {
    const struct pair *pairs = chunk->pairs;
    const long count = chunk->pair_count, first = chunk->first, rows = chunk->rows;
    double *integrals = chunk->integrals;

#pragma acc parallel loop collapse(2) present(pairs[:count], integrals[:rows * count]) \
    async(ACC_QUEUE)
    for (long row = 0; row < rows; row++) {
        for (long column = 0; column < count; column++) {
            integrals[row * count + column] = repulsion(&pairs[first + row], &pairs[column]);
        }
    }
}
