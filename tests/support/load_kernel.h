/* Loads a kernel of add_hand_written_kernels, for either device. */
#ifndef COPRESENT_TESTS_LOAD_KERNEL_H
#define COPRESENT_TESTS_LOAD_KERNEL_H

#include <copresent.h>

#ifdef COPRESENT_TEST_GPU
#define LOAD_KERNEL(library, name, kernel)                                                         \
    ({                                                                                             \
        extern const char library##_cubin[], library##_cubin_end[];                                \
        size_t bytes_ = (size_t)(library##_cubin_end - library##_cubin);                           \
        copresent_kernel_load(library##_cubin, bytes_, #name, kernel);                             \
    })
#else
#define LOAD_KERNEL(library, name, kernel)                                                         \
    ({                                                                                             \
        extern void name##_function(void) __asm__(#name);                                          \
        copresent_kernel_from_function(name##_function, #name, kernel);                            \
    })
#endif

#endif
