/* The GCC half. With -fopenmp it also has an OpenMP region. */
#include <omp.h>
#include <stdio.h>

int llvm_half(int *value);

/* doctor must never get this far. */
__attribute__((constructor)) static void announce(void) {
    puts("the program runs");
}

int main(void) {
    int value = 0;
#pragma acc parallel num_gangs(1) copy(value)
    value += 1;
#ifdef _OPENMP
#pragma omp parallel num_threads(2) reduction(+ : value)
    value += omp_get_thread_num();
#endif
#ifndef GCC_ONLY
    llvm_half(&value);
#endif
    printf("value %d\n", value);
    return 0;
}
