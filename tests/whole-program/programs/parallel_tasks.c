/* Tasks, and a region inside another. */
#include <stdio.h>

static long fibonacci(int n) {
    long one = n, two = 0;
    if (n > 1) {
#pragma omp task shared(one) untied
        one = fibonacci(n - 1);
#pragma omp task shared(two) if (n > 5)
        two = fibonacci(n - 2);
#pragma omp taskwait
    }
    return one + two;
}

int main(void) {
    long sum = 0;
#pragma omp parallel for num_threads(4) reduction(+ : sum)
    for (int n = 9; n < 13; n++) {
#pragma omp parallel for reduction(+ : sum)
        for (int k = 0; k < 3; k++) {
            sum += fibonacci(n - k);
        }
    }
    printf("%ld\n", sum);
}
