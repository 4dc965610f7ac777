/* A test slab whose transform can be worked out without an FFT library. */
#ifndef REFERENCE_H
#define REFERENCE_H

#include <complex.h>
#include <stdbool.h>

void reference_fill(double complex *slab, int n);

/* Whether every point is that slab's forward transform, divided by n^3, to within rounding. */
bool reference_matches(const double complex *transform, int n);

#endif
