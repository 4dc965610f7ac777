#ifndef MOLECULE_H
#define MOLECULE_H

#include "fock.h"

struct molecule {
    long n; /* Basis functions. */
    long pair_count;
    struct pair *pairs;
    struct indices *indices;
    double *density; /* Symmetric, n by n. */
};

/* A random cluster of s-type Gaussians, the same on every run. */
struct molecule molecule_create(long n);
void molecule_destroy(struct molecule *molecule);

/* The two-electron Fock matrix, from its definition and with no use of symmetry. Free it. */
double *serial_fock(const struct molecule *molecule);

#endif
