/* A hand-written stencil between an OpenACC and an OpenMP kernel, with no copy and no wait.
 *
 *     schedules POINTS-A-SIDE SCHEDULE|--time
 */
#include <stdio.h>
#include <string.h>

#include "example.h"
#include "load_kernel.h"
#include "stages.h"
#include "stencils.h"

static const char *const names[STENCIL_COUNT] = {"laplacian", "wave13pt"};

void launch(copresent_kernel kernel, enum stencil stencil, const char *schedule,
            const struct fields *fields) {
    const long n = fields->n;
    const size_t bytes = n * n * n * sizeof(double);
    copresent_loop loops[] = {{2, n - 2}, {2, n - 2}, {2, n - 2}};
    copresent_argument arguments[] = {COPRESENT_WRITES(fields->next, bytes),
                                      COPRESENT_READS(fields->now, bytes), COPRESENT_INT64(n),
                                      COPRESENT_READS(fields->before, bytes)};
    int count = stencil == WAVE13PT_STENCIL ? 4 : 3;
    REQUIRE(copresent_launch(kernel, schedule, 3, loops, count, arguments, COPRESENT_SYNC));
}

static double serial_energy(enum stencil stencil, long n) {
    double *before = allocate(n * n * n, sizeof *before), *now = allocate(n * n * n, sizeof *now);
    double energy = 0;
    for (long i = 0; i < n * n * n; i++) {
        before[i] = i % 5;
        now[i] = i % 7;
    }
    for (long z = 2; z < n - 2; z++) {
        for (long y = 2; y < n - 2; y++) {
            for (long at = AT(z, y, 2); at < AT(z, y, n - 2); at++) {
                double next =
                    stencil == WAVE13PT_STENCIL ? WAVE13PT(now, before, at) : LAPLACIAN(now, at);
                energy += next * next;
            }
        }
    }
    free(before);
    free(now);
    return energy;
}

int main(int argc, char **argv) {
    if (argc != 3) {
        errx(EXIT_FAILURE, "usage: schedules POINTS-A-SIDE SCHEDULE|--time");
    }
    const long n = parse_number(argv[1], 5, 1024), points = n * n * n;
    const bool is_timed = strcmp(argv[2], "--time") == 0;
    double *before = allocate(points, sizeof *before), *now = allocate(points, sizeof *now);
    double *next = allocate(points, sizeof *next);
    const struct fields fields = {n, before, now, next};
    copresent_kernel kernels[STENCIL_COUNT];
    REQUIRE(LOAD_KERNEL(stencil_kernels, laplacian, &kernels[LAPLACIAN_STENCIL]));
    REQUIRE(LOAD_KERNEL(stencil_kernels, wave13pt, &kernels[WAVE13PT_STENCIL]));

#pragma acc data create(before[:points], now[:points]) copyin(next[:points])
    for (enum stencil stencil = 0; stencil < STENCIL_COUNT; stencil++) {
        uint64_t moved = bytes_moved();
        openacc_excite(&fields);
        launch(kernels[stencil], stencil, is_timed ? "auto" : argv[2], &fields);
        double energy = openmp_energy(&fields), expected = serial_energy(stencil, n);
        if (fabs(energy - expected) > 1e-7 * expected || bytes_moved() != moved) {
            errx(EXIT_FAILURE, "%s gives %g for %g, or has copied", names[stencil], energy,
                 expected);
        }
        printf("%s matches, and no field has moved\n", names[stencil]);
        if (is_timed) {
            print_timings(kernels[stencil], stencil, &fields);
        }
        REQUIRE(copresent_kernel_destroy(kernels[stencil]));
    }
    free(before);
    free(now);
    free(next);
}
