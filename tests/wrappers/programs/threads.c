/* OpenMP for the host alone, which stays with GCC. */
#include "halves.h"
#include <omp.h>

int team_of_gcc(void)
{
    int sum = 0;
#pragma omp parallel num_threads(3) reduction(+ : sum)
    sum += omp_get_thread_num();
    return sum;
}
