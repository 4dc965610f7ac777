/* check_port [WORD...]: a time loop of six steps, changed in the ways that the words name. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "port.h"

static char **words;

static bool is(const char *word) {
    char **given = words;
    while (*given != NULL && strcmp(*given, word) != 0) {
        given++;
    }
    return *given != NULL;
}

#define KERNEL(name) (is("openmp") ? openmp_##name : openacc_##name)

static void step(int number, double *u, double *next) {
    u[0] = number;
#pragma acc update device(u[0:1]) if(!is("no_update") || number < 3) // @update
    if (is("split")) {
        KERNEL(smooth)(u, next, 1, N / 2);
        openacc_smooth(u, next, N / 2, N - 1);
    } else {
        KERNEL(smooth)(u, next, 1, is("short") ? N - 2 : N - 1);
    }
    double error = is("wrong") ? 0.25 : is("tiny") ? 1e-7 : is("nan") ? NAN : 0;
    if (is("merged")) {
        KERNEL(apply_and_scale)(u, next, 0.9);
    } else {
        if (is("healed")) {
            KERNEL(scale)(u, 7);
        }
        KERNEL(apply)(u, next, number == 4 ? 12345 : N, error);
        KERNEL(scale)(u, 0.9);
    }
#pragma acc update self(u[0:N]) if(is("moves"))
    int count = is("wrong_sum") && number == 2 ? N / 2 : N;
    printf("%.6f\n", is("lost_sum") ? KERNEL(lost_norm)(u) : KERNEL(norm)(u, count, is("split")));
}

int main(int argc, char **argv) {
    words = argv + (argc > 0);
    const char *rank = getenv("OMPI_COMM_WORLD_RANK");
    double *u = malloc(N * sizeof *u), *next = malloc(N * sizeof *next);
    for (int i = 0; i < N; i++) {
        u[i] = 2 + sin(0.01 * i) + (rank != NULL ? atoi(rank) : 0);
    }
#pragma acc data copy(u[0:N]) create(next[0:N])
    for (int number = 1; number <= (is("early_end") ? 3 : 6); number++) {
        step(number, u, next);
    }
    free(u);
    free(next);
    return EXIT_SUCCESS;
}
