/* Shared loops and reductions, on main's own variables. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

int main(void) {
    enum { N = 5003 };
    long values[N], sum = 0, largest = 0, histogram[4] = {0};
    int last = 0;
    double *halves = malloc(N * sizeof *halves), total = 0;
#pragma omp parallel
    {
#pragma omp for lastprivate(last)
        for (int i = 0; i < N; i++) {
            values[i] = last = i * 7 % 1001;
        }
#pragma omp for schedule(static, 3) reduction(+ : sum) reduction(max : largest) nowait
        for (long i = N - 1; i >= 0; i -= 2) {
            sum += values[i];
            largest = values[i] > largest ? values[i] : largest;
        }
        for (int round = 0; round < 20; round++) {
#pragma omp for schedule(dynamic, 7) reduction(+ : histogram[:4]) nowait
            for (unsigned i = 0; i < N; i++) {
                histogram[values[i] % 4]++;
            }
        }
#pragma omp for schedule(guided) collapse(2)
        for (int i = 0; i < 3; i++) {
            for (int j = 0; j < 5; j++) {
                halves[5 * i + j] = values[N - i - j - 1] / 2.0;
            }
        }
    }
#pragma omp parallel for reduction(+ : total) if (sum < 0)
    for (int i = 0; i < 15; i++) {
        total += halves[i] * omp_get_num_threads();
    }
    printf("%d %ld %ld %ld %ld %g\n", last, sum, largest, histogram[0], histogram[3], total);
}
