#include "molecule.h"

#include "example.h"

struct gaussian {
    double exponent;
    double centre[3];
};

static long pair_index(long i, long j) {
    return i >= j ? i * (i + 1) / 2 + j : pair_index(j, i);
}

static struct pair make_pair(const struct gaussian *basis, long i, long j) {
    const struct gaussian *a = &basis[i], *b = &basis[j];
    struct pair pair = {.exponent = a->exponent + b->exponent};
    double distance2 = 0;
    for (int axis = 0; axis < 3; axis++) {
        distance2 += pow(a->centre[axis] - b->centre[axis], 2);
        pair.centre[axis] =
            (a->exponent * a->centre[axis] + b->exponent * b->centre[axis]) / pair.exponent;
    }
    double overlap = exp(-a->exponent * b->exponent / pair.exponent * distance2);
    pair.weight = M_SQRT2 * pow(M_PI, 1.25) * overlap / pair.exponent;
    return pair;
}

struct molecule molecule_create(long n) {
    struct molecule molecule = {.n = n, .pair_count = n * (n + 1) / 2};
    molecule.pairs = allocate(molecule.pair_count, sizeof(struct pair));
    molecule.indices = allocate(molecule.pair_count, sizeof(struct indices));
    molecule.density = allocate(n * n, sizeof(double));

    struct gaussian *basis = allocate(n, sizeof *basis);
    uint64_t seed = 1;
    for (long i = 0; i < n; i++) {
        basis[i].exponent = uniform(&seed, 0.3, 1.5);
        for (int axis = 0; axis < 3; axis++) {
            basis[i].centre[axis] = uniform(&seed, 0, cbrt(n));
        }
        for (long j = 0; j <= i; j++) {
            molecule.pairs[pair_index(i, j)] = make_pair(basis, i, j);
            molecule.indices[pair_index(i, j)] = (struct indices){i, j};
            molecule.density[i * n + j] = uniform(&seed, -1, 1) / n;
            molecule.density[j * n + i] = molecule.density[i * n + j];
        }
    }
    free(basis);
    return molecule;
}

void molecule_destroy(struct molecule *molecule) {
    free(molecule->pairs);
    free(molecule->indices);
    free(molecule->density);
}

double *serial_fock(const struct molecule *molecule) {
    const long n = molecule->n;
    const double *density = molecule->density;
    double *fock = allocate(n * n, sizeof *fock);
    for (long ij = 0; ij < n * n; ij++) {
        for (long kl = 0; kl < n * n; kl++) {
            long i = ij / n, j = ij % n, k = kl / n, l = kl % n;
            double value =
                repulsion(&molecule->pairs[pair_index(i, j)], &molecule->pairs[pair_index(k, l)]);
            fock[ij] += 2 * value * density[kl];
            fock[i * n + k] -= value * density[j * n + l];
        }
    }
    return fock;
}
