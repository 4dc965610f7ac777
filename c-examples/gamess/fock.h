#ifndef FOCK_H
#define FOCK_H

#include <math.h>

/* The product of two s-type Gaussians i >= j, which is a Gaussian too. */
struct pair {
    double exponent;
    double weight;
    double centre[3];
};

struct indices {
    long i, j;
};

/* Rows [first, first + rows) of the square table of integrals, pairs by pairs. */
struct chunk {
    const struct pair *pairs;
    const struct indices *indices;
    long pair_count;
    long first;
    long rows;
    double *integrals;
};

/* The electron repulsion integral (ij|kl). */
#pragma acc routine seq
static inline double repulsion(const struct pair *ij, const struct pair *kl) {
    double distance2 = 0;
    for (int axis = 0; axis < 3; axis++) {
        double difference = ij->centre[axis] - kl->centre[axis];
        distance2 += difference * difference;
    }
    double sum = ij->exponent + kl->exponent;
    double x = sqrt(ij->exponent * kl->exponent / sum * distance2);
    double boys = x > 1e-8 ? erf(x) / (M_2_SQRTPI * x) : 1;
    return ij->weight * kl->weight * boys / sqrt(sum);
}

enum { ACC_QUEUE = 1 };

/* Stage one, in OpenACC: puts the evaluation of a chunk on ACC_QUEUE, and returns. */
void evaluate_async(const struct chunk *chunk);

/* Stage two, in OpenMP: adds the chunk's share to `half`, an n by n matrix that gives the
 * two-electron Fock matrix when added to its transpose. */
void accumulate(const struct chunk *chunk, long n, const double *density, double *half);

#endif
