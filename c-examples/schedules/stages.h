#ifndef STAGES_H
#define STAGES_H

#include <copresent.h>

enum stencil { LAPLACIAN_STENCIL, WAVE13PT_STENCIL, STENCIL_COUNT };

struct fields {
    long n;
    double *before, *now, *next;
};

/* The stages before and after the hand-written one. */
void openacc_excite(const struct fields *fields);
double openmp_energy(const struct fields *fields);

/* Each compiler's own code for the stencils. */
void openacc_stencil(enum stencil stencil, const struct fields *fields);
void openacc_collapsed_stencil(enum stencil stencil, const struct fields *fields);
void openmp_stencil(enum stencil stencil, const struct fields *fields);

void launch(copresent_kernel kernel, enum stencil stencil, const char *schedule,
            const struct fields *fields);
void print_timings(copresent_kernel kernel, enum stencil stencil, const struct fields *fields);

#endif
