#ifndef KERNELS_H
#define KERNELS_H

enum { N = 10 };

/* OpenMP, by clang: maps the array, adds 0.1, and calls triple. */
void compute(double *a);

/* OpenACC, by GCC: the array must be present. */
void triple(double *a);

#endif
