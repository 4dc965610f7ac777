#include <omp.h>

#include "halves.h"

int llvm_run_team(int threads, void (*work)(void))
{
    int numbers = 0;
#pragma omp parallel num_threads(threads) reduction(+ : numbers)
    {
        numbers += omp_get_thread_num();
        work();
    }
    return numbers;
}
