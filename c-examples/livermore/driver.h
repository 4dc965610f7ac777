#ifndef DRIVER_H
#define DRIVER_H

#include "kernels.h"

/* A stage of the port: bit k is set if kernel k has moved from OpenACC to OpenMP. */
typedef uint32_t mix;

/* Runs the 24 kernels on resident arrays, and returns the bytes moved. Ends the program at the
 * first kernel whose output differs from the serial one. */
uint64_t run_checked(long n, mix in_openmp, const struct data_directives *data);

/* Ends the program unless these arrays and the scalar result agree, on the host. */
void require_same(const struct state *state, const struct state *serial, array_set arrays,
                  const char *when);

void print_timings(long n);

#endif
