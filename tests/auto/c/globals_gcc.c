/* GCC's OpenMP part of globals.c. */
#include "globals.h"

double gcc_openmp_global[COUNT];
#pragma omp declare target to(gcc_openmp_global)

void gcc_add_to_gcc_openmp_global(double amount) {
#pragma omp target
    ADD_TO_EACH(gcc_openmp_global, COUNT, amount)
}
