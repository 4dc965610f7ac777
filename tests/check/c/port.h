#ifndef COPRESENT_TESTS_CHECK_PORT_H
#define COPRESENT_TESTS_CHECK_PORT_H

#include <stdbool.h>

#ifdef _OPENACC
#define IN_THIS_MODEL(name) openacc_##name
#else
#define IN_THIS_MODEL(name) openmp_##name
#endif

enum { N = 20000 };

void openacc_smooth(const double *, double *, int, int);
void openmp_smooth(const double *, double *, int, int);
void openacc_apply(double *, const double *, int, double);
void openmp_apply(double *, const double *, int, double);
void openacc_scale(double *, double), openmp_scale(double *, double);
void openacc_apply_and_scale(double *, const double *, double);
void openmp_apply_and_scale(double *, const double *, double);
double openacc_norm(const double *, int, bool), openmp_norm(const double *, int, bool);
double openacc_lost_norm(const double *), openmp_lost_norm(const double *);

#endif
