/* A 3D FFT of a slab that stays in host memory and passes through the device in batches. */
#ifndef PIPELINE_H
#define PIPELINE_H

#include <complex.h>
#include <stdbool.h>

/* A slab is cut into BATCHES, of which the device holds SLOTS at a time. */
enum { BATCHES = 16, SLOTS = 4 };

struct pipeline;

/* For a slab of n x n x n points. BATCHES must divide n. */
struct pipeline *pipeline_create(int n);
void pipeline_destroy(struct pipeline *pipeline);

/* Where to put the slab before each run, which overwrites it. */
double complex *pipeline_input(struct pipeline *pipeline);

/* Returns the forward transform, divided by n^3. `stepwise` waits after each step. */
const double complex *pipeline_run(struct pipeline *pipeline, bool stepwise);

#endif
