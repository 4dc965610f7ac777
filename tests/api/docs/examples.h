#ifndef COPRESENT_TESTS_API_EXAMPLES_H
#define COPRESENT_TESTS_API_EXAMPLES_H

#include <copresent.h>

void add_with_openmp(double *x, size_t n, double amount);
void add_after_event(double *x, size_t n, double amount, copresent_event event);

#endif
