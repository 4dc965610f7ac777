/* flang compiles a target region for the CPU as it would for a GPU, with calls to LLVM's device
 * runtime, which has no CPU build. These stand-ins run such a region on one thread.
 *
 * Compile this file with the clang of flang's release and the same offload flags, and link it into
 * the library that holds the Fortran kernels.
 *
 * SPDX-License-Identifier: MIT OR Apache-2.0
 */
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <unistd.h>

#pragma omp begin declare target device_type(nohost)

/* libomp's ident_t. */
struct location {
    int32_t reserved[4];
    const char *source;
};

static const struct location unknown = {{0}, ";unknown;unknown;0;0;;"};

int32_t __kmpc_global_thread_num(const struct location *where);
void __kmpc_serialized_parallel(const struct location *where, int32_t thread);
void __kmpc_end_serialized_parallel(const struct location *where, int32_t thread);

/* Reductions and barriers are libomp's own. A team of one keeps them from waiting for the other
 * threads of a host parallel region. */
int32_t __kmpc_target_init(void *kernel_environment, void *launch_environment)
{
    enum { RUN_USER_CODE = -1, CANNOT_RUN_HERE = 77 };

    /* The runtime passes one block of arguments, and flang's kernel would take them one by one. */
    if (__clang_major__ >= 23) {
        dprintf(STDERR_FILENO, "flang %d's kernels cannot run on LLVM's CPU device; use a GPU, or "
                               "flang 22\n", __clang_major__);
        _exit(CANNOT_RUN_HERE);
    }
    __kmpc_serialized_parallel(&unknown, __kmpc_global_thread_num(&unknown));
    return RUN_USER_CODE;
}

void __kmpc_target_deinit(void)
{
    __kmpc_end_serialized_parallel(&unknown, __kmpc_global_thread_num(&unknown));
}

/* Later releases append arguments to these calls, which a callee may ignore. */

/* flang gathers what a parallel region captures into at most one argument. */
#define PARALLEL(name)                                                                             \
    void name(void *where, int32_t thread, int32_t condition, int32_t threads, int32_t binding,    \
              void (*region)(int32_t *, int32_t *, void *), void *wrapper, void **arguments,       \
              int64_t count)                                                                       \
    {                                                                                              \
        int32_t number_in_team = 0;                                                                \
        region(&thread, &number_in_team, count > 0 ? arguments[0] : NULL);                         \
    }

PARALLEL(__kmpc_parallel_51)
PARALLEL(__kmpc_parallel_60)

#define LOOP(name, index)                                                                          \
    void name(void *where, void (*body)(index, void *), void *captured, index trips)               \
    {                                                                                              \
        for (index i = 0; i < trips; i++)                                                          \
            body(i, captured);                                                                     \
    }

LOOP(__kmpc_for_static_loop_4u, uint32_t)
LOOP(__kmpc_for_static_loop_8u, uint64_t)
LOOP(__kmpc_distribute_static_loop_4u, uint32_t)
LOOP(__kmpc_distribute_static_loop_8u, uint64_t)
LOOP(__kmpc_distribute_for_static_loop_4u, uint32_t)
LOOP(__kmpc_distribute_for_static_loop_8u, uint64_t)

#pragma omp end declare target
