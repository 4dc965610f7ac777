/* flang 19 hands a loop's trip count to LLVM 19's device runtime, which takes it for the last index
 * and runs one iteration too many, past the end of the array. These definitions replace its own.
 *
 * Compile this file with clang 19, the same offload flags and -foffload-lto, and link it into the
 * library that holds the Fortran kernels.
 *
 * SPDX-License-Identifier: MIT OR Apache-2.0
 */
#include <omp.h>
#include <stdint.h>

#pragma omp begin declare target device_type(nohost)

#define LOOP(name, index)                                                                          \
    void name(void *where, void (*body)(index, void *), void *captured, index trips,               \
              index threads, index chunk)                                                          \
    {                                                                                              \
        for (index i = omp_get_thread_num(); i < trips; i += threads)                              \
            body(i, captured);                                                                     \
    }

LOOP(__kmpc_for_static_loop_4u, uint32_t)
LOOP(__kmpc_for_static_loop_8u, uint64_t)

#pragma omp end declare target
