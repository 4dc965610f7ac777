#include "pipeline.h"
#include "reference.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* The kernels index a batch with 32 bits. */
enum { LARGEST_EDGE = 2048 };

static double milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

int main(int argc, char **argv) {
    bool stepwise = argc > 1 && strcmp(argv[1], "--stepwise") == 0;
    int n = argc == 2 + stepwise ? atoi(argv[argc - 1]) : 0;
    if (n <= 0 || n > LARGEST_EDGE || n % BATCHES != 0) {
        fprintf(stderr, "usage: %s [--stepwise] N\nN is a multiple of %d, up to %d\n", argv[0],
                BATCHES, LARGEST_EDGE);
        return EXIT_FAILURE;
    }

    struct pipeline *pipeline = pipeline_create(n);
    bool right = true;
    /* The first run also loads the kernels. */
    for (int run = 1; run <= 2 && right; run++) {
        reference_fill(pipeline_input(pipeline), n);
        double start = milliseconds();
        const double complex *transform = pipeline_run(pipeline, stepwise);
        double elapsed = milliseconds() - start;
        right = reference_matches(transform, n);
        printf("run %d: %d^3 points in %.1f ms, %s the reference\n", run, n, elapsed,
               right ? "equal to" : "DIFFERENT from");
    }
    pipeline_destroy(pipeline);
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
