/* A library with declared globals, in OpenACC or OpenMP. The two variants have the same layout,
 * so that one can take the other's place. */
#include <stdlib.h>

#include "plugin.h"

int factors[4] = {FIRST_FACTOR + VARIANT};
int linked[4];
static int entered[4];

#ifdef _OPENACC
#pragma acc declare copyin(factors) link(linked)
#define UPDATE_FACTOR _Pragma("acc update device(factors[0:1])")
#define KERNEL _Pragma("acc serial copy(value)")
#define KERNEL_ON_LINKED _Pragma("acc data copyin(linked[0:4])") KERNEL
#define ENTER _Pragma("acc enter data copyin(entered)")
#else
#pragma omp declare target to(factors)
/* GCC 12 would list the two in one order for the host, and in the other for a GPU. */
#if defined __clang__ || !defined COPRESENT_TEST_GPU
#pragma omp declare target link(linked)
#endif
#define UPDATE_FACTOR _Pragma("omp target update to(factors)")
#define KERNEL _Pragma("omp target map(value)")
#define KERNEL_ON_LINKED _Pragma("omp target map(value) map(to: linked)")
#define ENTER _Pragma("omp target enter data map(to: entered)")
#endif

int *plugin_factor(void) {
    return factors;
}

void plugin_set_factor(int factor) {
    factors[0] = factor;
    UPDATE_FACTOR
}

int plugin_scale(int value) {
    KERNEL
    value *= factors[0];
    return value;
}

int plugin_read_linked(int value) {
    linked[1] = value;
    KERNEL_ON_LINKED
    value = linked[1];
    return value;
}

int plugin_read_entered(int value) {
    entered[1] = value;
    ENTER
    KERNEL
    value = entered[1];
    return value;
}

__attribute__((constructor)) static void start(void) {
    if (getenv("PLUGIN_RUNS_KERNEL_WHEN_LOADED") && plugin_scale(1) != FIRST_FACTOR + VARIANT) {
        abort();
    }
}

#if VARIANT == 0
#line 1000
#else
#line 2000
#endif
void plugin_fail(void) {
#ifdef _OPENACC
#pragma acc update device(entered)
#elif defined __clang__
#pragma omp target update to(present: entered)
#endif
    abort();
}
