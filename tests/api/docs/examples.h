#ifndef COPRESENT_TESTS_API_EXAMPLES_H
#define COPRESENT_TESTS_API_EXAMPLES_H

#include <copresent.h>

void add_with_openmp(double *x, size_t n, double amount);
void add_after_event(double *x, size_t n, double amount, copresent_event event);

copresent_status join_copresent(copresent_runtime *runtime);
const void *vendor_device_address(const void *host);

#endif
