/* The LLVM half. */
#include <omp.h>

int llvm_half(int *value) {
#pragma omp target map(value[0 : 1])
    value[0] += 10;
    return omp_target_is_present(value, 0) + omp_get_max_threads();
}
