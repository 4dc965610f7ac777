/* The kernels and the data directives, in each model.
 *
 * A loop carries the directives of both models, and its file is compiled once for each: by GCC
 * with -fopenacc, by clang with -fopenmp, and with neither. The OpenMP loops need no map clauses,
 * because a target region translates pointers to present data. */
#ifndef KERNELS_H
#define KERNELS_H

#include "state.h"

#if defined(_OPENACC)
#define IN_THIS_MODEL(name) openacc_##name
#elif defined(_OPENMP)
#define IN_THIS_MODEL(name) openmp_##name
#else
#define IN_THIS_MODEL(name) serial_##name
#endif

enum model { SERIAL, OPENACC, OPENMP, MODEL_COUNT };
enum { KERNEL_COUNT = 24 };

typedef void kernel_function(struct state *state);

struct kernel {
    const char *name;
    kernel_function *in[MODEL_COUNT]; /* Only SERIAL for the six that stay on the host. */
    array_set reads;                  /* Beyond those that it writes. */
    array_set writes;
};

/* Indexed by the kernel's number, from 1. */
extern const struct kernel kernels[KERNEL_COUNT + 1];

typedef void data_function(struct state *state, array_set arrays);

struct data_directives {
    data_function *copy_in;
    data_function *copy_out;
    data_function *release;
    data_function *update_host;
    data_function *update_device;
};

extern const struct data_directives openacc_data, openmp_data;

#endif
