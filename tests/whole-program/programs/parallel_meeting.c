/* Each iteration waits until all have begun, so this ends only if they run side by side. */
#include <omp.h>
#include <stdio.h>

int main(void) {
    int begun = 0, numbers = 0;
#pragma omp parallel for num_threads(40) reduction(+ : numbers)
    for (int i = 0; i < 40; i++) {
#pragma omp atomic
        begun++;
        for (int seen = 0; seen < 40;) {
#pragma omp atomic read
            seen = begun;
#pragma omp flush
        }
        numbers += omp_get_thread_num() * omp_in_parallel();
    }
    printf("%d %d\n", begun, numbers);
}
