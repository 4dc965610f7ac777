/* Every schedule beside each compiler's own code for the loop. */
#include <stdio.h>

#include "example.h"
#include "stages.h"

enum { ROUNDS = 9 };

static const struct contender {
    const char *name;
    void (*directives)(enum stencil, const struct fields *);
} contenders[] = {
    {"auto", NULL},
    {"g/w/v", NULL},
    {"g/gv/v", NULL},
    {"v/gv/g", NULL},
    {"gv/gv/v", NULL},
    {"gv/gv/gv", NULL},
    {"g/gv/gv", NULL},
    {"g/g/v", NULL},
    {"GCC, nested loops", openacc_stencil},
    {"GCC, collapse(2)", openacc_collapsed_stencil},
    {"LLVM, collapse(3)", openmp_stencil},
};
enum { COUNT = sizeof contenders / sizeof *contenders };

void print_timings(copresent_kernel kernel, enum stencil stencil, const struct fields *fields) {
    double times[COUNT][ROUNDS], best[2] = {INFINITY, INFINITY};
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < COUNT; i++) {
            /* The last run counts, so that each finds the caches as it leaves them. */
            for (int run = 0; run < 3; run++) {
                double start = seconds();
                if (contenders[i].directives) {
                    contenders[i].directives(stencil, fields);
                } else {
                    launch(kernel, stencil, contenders[i].name, fields);
                }
                times[i][round] = seconds() - start;
            }
        }
    }
    for (int i = 0; i < COUNT; i++) {
        double time = median(times[i], ROUNDS), *of_kind = &best[contenders[i].directives != NULL];
        *of_kind = i > 0 ? fmin(*of_kind, time) : *of_kind;
        printf("  %-20s %10.1f us\n", contenders[i].name, 1e6 * time);
    }
    char chosen[64];
    double own = median(times[0], ROUNDS);
    REQUIRE(copresent_kernel_choice(kernel, chosen, sizeof chosen));
    printf(
        "  As %s, auto takes %.2f of the best schedule's time, and %.2f of the best compiler's\n",
        chosen, own / best[0], own / best[1]);
}
