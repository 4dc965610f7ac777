/* Runs the channel in one model, and compares it with the serial code. */
#include <stdio.h>
#include <string.h>

#include "channel.h"
#include "example.h"

static struct outcome run(simulation *simulate, int n, int steps) {
    double *depth = allocate(n, sizeof *depth), *height = allocate(n, sizeof *height);
    double *flow = allocate(n, sizeof *flow), *energy = allocate(n, sizeof *energy);
    for (int i = 0; i < n; i++) {
        depth[i] = 2 - (double)i / n;
        height[i] = 0.25 * cos(0.3 * i);
        flow[i] = 0.125 * sin(0.2 * i + 1);
    }
    struct outcome outcome = simulate(n, steps, depth, height, flow, energy);
    free(depth);
    free(height);
    free(flow);
    free(energy);
    return outcome;
}

int main(int argc, char **argv) {
    bool is_openmp = argc > 1 && strcmp(argv[1], "openmp") == 0;
    if (argc < 2 || argc > 4 || (!is_openmp && strcmp(argv[1], "openacc") != 0)) {
        errx(EXIT_FAILURE, "usage: tide openacc|openmp [CELLS [STEPS]]");
    }
    int n = argc > 2 ? parse_number(argv[2], 4, 1 << 28) : 1000;
    int steps = argc > 3 ? parse_number(argv[3], 1, 1 << 20) : 40;
    struct outcome outcome = run(is_openmp ? simulate_in_openmp : simulate_in_openacc, n, steps);
    struct outcome serial = run(simulate_serially, n, steps);
    printf("gauges %.6f, energy %.6f\n", outcome.gauges, outcome.energy);
    if (!agrees(outcome.gauges, serial.gauges) || !agrees(outcome.energy, serial.energy)) {
        errx(EXIT_FAILURE, "the serial code gives %.6f and %.6f", serial.gauges, serial.energy);
    }
    return EXIT_SUCCESS;
}
