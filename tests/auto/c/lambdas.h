/* OpenMP kernels in C++, each of which adds `amount` to the first `count` of 64 values. */
#ifndef COPRESENT_TESTS_LAMBDAS_H
#define COPRESENT_TESTS_LAMBDAS_H

#ifdef __cplusplus
extern "C" {
#endif

void add_with_captured_pointer(double *values, int count, double amount);
void add_with_captured_reference(double *values, int count, double amount);
void add_in_member_function(double *values, int count, double amount);

#ifdef __cplusplus
}
#endif

#endif
