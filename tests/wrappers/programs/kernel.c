#include "halves.h"
#include <omp.h>

#pragma omp declare target to(square)

void square_with_llvm(double *a)
{
#pragma omp target teams distribute parallel for map(tofrom : a[:N])
    for (int i = 0; i < N; i++)
        a[i] = square(a[i]);
}

int team_of_llvm(void)
{
    int sum = 0;
#pragma omp parallel num_threads(3) reduction(+ : sum)
    sum += omp_get_thread_num();
    return sum;
}

int call_back(void) { return team_of_gcc(); }

int present_for_llvm(const void *host)
{
    return omp_target_is_present(host, omp_get_default_device());
}
