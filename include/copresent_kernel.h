/* For the source of a hand-written kernel, which then runs under any schedule of copresent_launch.
 * nvcc and `clang --target=nvptx64-nvidia-cuda` make a GPU's kernel of it, and a host compiler
 * makes a function for the CPU device.
 *
 * SPDX-License-Identifier: MIT OR Apache-2.0
 */
#ifndef COPRESENT_KERNEL_H
#define COPRESENT_KERNEL_H

#include <stdint.h>

/* Follows a kernel's own parameters: by value on a GPU, by address on the CPU device. */
typedef struct copresent_nest {
    int64_t begin[3], end[3], stride[3];
    uint32_t weights[3][6]; /* How far each number of `place` moves a loop's first index. */
    uint32_t place[6];      /* On the CPU device, the thread's x, y and z, and then its gang's. */
} copresent_nest;

#ifdef __cplusplus
#define COPRESENT_C_LINKAGE_ extern "C"
#else
#define COPRESENT_C_LINKAGE_
#endif

#if defined(__CUDACC__)
#define COPRESENT_ENTRY_ __global__
#define COPRESENT_PLACE_(number, built_in, special) built_in
#elif defined(__NVPTX__)
#define COPRESENT_ENTRY_ __attribute__((nvptx_kernel))
#define COPRESENT_PLACE_(number, built_in, special) (uint32_t)__nvvm_read_ptx_sreg_##special()
#endif

/* COPRESENT_KERNEL(name, parameters...) begins a kernel's definition, or declares it. */
#ifdef COPRESENT_ENTRY_
#define COPRESENT_KERNEL(name, ...)                                                                \
    COPRESENT_C_LINKAGE_ COPRESENT_ENTRY_ void name(__VA_ARGS__,                                   \
                                                    const copresent_nest copresent_nest_)
#define COPRESENT_NEST_ copresent_nest_
#else
#define COPRESENT_KERNEL(name, ...)                                                                \
    COPRESENT_C_LINKAGE_ void name(__VA_ARGS__, const copresent_nest *copresent_nest_)
#define COPRESENT_NEST_ (*copresent_nest_)
#define COPRESENT_PLACE_(number, built_in, special) COPRESENT_NEST_.place[number]
#endif

#define COPRESENT_TERM_(loop, number, built_in, special, type)                                     \
    ((type)COPRESENT_NEST_.weights[loop][number] * COPRESENT_PLACE_(number, built_in, special))

#define COPRESENT_FIRST_(loop)                                                                     \
    (COPRESENT_NEST_.begin[loop] +                                                                 \
     (COPRESENT_TERM_(loop, 0, threadIdx.x, tid_x, uint32_t) +                                     \
      COPRESENT_TERM_(loop, 1, threadIdx.y, tid_y, uint32_t) +                                     \
      COPRESENT_TERM_(loop, 2, threadIdx.z, tid_z, uint32_t) +                                     \
      COPRESENT_TERM_(loop, 4, blockIdx.y, ctaid_y, uint32_t) +                                    \
      COPRESENT_TERM_(loop, 5, blockIdx.z, ctaid_z, uint32_t)) +                                   \
     COPRESENT_TERM_(loop, 3, blockIdx.x, ctaid_x, int64_t))

/* Most threads run each loop once or twice, so unrolling would only cost them registers. */
#if defined(__CUDA_ARCH__) || defined(__NVPTX__)
#define COPRESENT_ROLLED_ _Pragma("unroll 1")
#else
#define COPRESENT_ROLLED_
#endif

/* Runs the next statement for this thread's share of a loop; 0 is the outermost. The loops must be
 * nested with no other work between them, since several threads pass there. */
#define COPRESENT_FOR(index, loop)                                                                 \
    COPRESENT_ROLLED_                                                                              \
    for (int64_t index = COPRESENT_FIRST_(loop); index < COPRESENT_NEST_.end[loop];                \
         index += COPRESENT_NEST_.stride[loop])

#endif
