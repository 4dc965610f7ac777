/* libomptarget's entry points, for tests that call them as no known compiler would. */
#ifndef COPRESENT_TEST_LIBOMPTARGET_H
#define COPRESENT_TEST_LIBOMPTARGET_H

#include <stdint.h>

enum { DEFAULT_DEVICE = -1, TYPE_TO = 1 };

struct location {
    int32_t flags[4];
    const char *text;
};

struct kernel_arguments {
    uint32_t version, count;
    void *arrays[6];
    uint64_t trip_count, flags;
    uint32_t grid[8];
};

/* Weak, since a program may reach the runtime only through its library. */
__attribute__((weak)) void __tgt_target_data_begin_mapper(struct location *where, int64_t device,
                                                          int32_t count, void **bases,
                                                          void **begins, int64_t *sizes,
                                                          int64_t *types, void **names,
                                                          void **mappers);
__attribute__((weak)) int __tgt_target_kernel(struct location *where, int64_t device,
                                              int32_t teams, int32_t threads, void *kernel,
                                              struct kernel_arguments *arguments);

#endif
