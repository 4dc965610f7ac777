/* Local arrays that a GPU's own stack could not hold, some of variable length. */
#include <alloca.h>
#include <stdio.h>
#include <string.h>

static double trace_of_square(int n, double matrix[n][n]) {
    double square[n][n], trace = 0;
    for (int i = 0; i < n; i++) {
        square[i][i] = 0;
        for (int k = 0; k < n; k++) {
            square[i][i] += matrix[i][k] * matrix[k][i];
        }
        trace += square[i][i];
    }
    return trace;
}

int main(void) {
    char is_composite[2000000];
    int primes = 0;
    memset(is_composite, 0, sizeof is_composite);
    for (int i = 2; i < 200000; i++) {
        primes += !is_composite[10 * i];
        for (int j = 2 * i; j < 200000 && !is_composite[10 * i]; j += i) {
            is_composite[10 * j] = 1;
        }
    }
    double sum = 0;
    for (int n = 1; n < 200; n += 3) {
        double matrix[n][n];
        for (int i = 0; i < n * n; i++) {
            matrix[i / n][i % n] = i % 5;
        }
        sum += trace_of_square(n, matrix);
    }
    char *text = alloca(primes);
    sprintf(text, "%d primes, %g", primes, sum);
    puts(text);
}
