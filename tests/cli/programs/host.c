/* OpenMP with no offloading. */
#include <omp.h>
#include <stdio.h>

int main(void) {
    int sum = 0;
#pragma omp parallel num_threads(2) reduction(+ : sum)
    sum += omp_get_thread_num();
    printf("sum %d\n", sum);
    return 0;
}
