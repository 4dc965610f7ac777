/* Arrays, and what the CUDA driver can tell of the fast paths. */
#ifndef FAST_SUPPORT_H
#define FAST_SUPPORT_H

#include "check.h"
#include "cuda_driver.h"
#include "directives.h"

#include <stdbool.h>

#ifdef COPRESENT_TEST_GPU
enum { ON_GPU = true };
#else
enum { ON_GPU = false };
#endif

static inline void fill(int *data, int count, int value) {
    for (int i = 0; i < count; i++) {
        data[i] = value;
    }
}

static inline void check_all(const int *data, int count, int value) {
    for (int i = 0; i < count; i++) {
        CHECK_EQUAL(data[i], value);
    }
}

static inline int *present_zeros(int count) {
    int *data = calloc((size_t)count, sizeof *data);
    ENTER(data[:count])
    return data;
}

/* A word that a kernel can wait for the host to set. */
static inline int *closed_gate(void) {
    enum { PORTABLE_AND_MAPPED = 3 };
    void *context;
    int *gate;
    CHECK_EQUAL(DRIVER("cuDevicePrimaryCtxRetain", void **, int)(&context, 0), 0);
    CHECK_EQUAL(DRIVER("cuCtxSetCurrent", void *)(context), 0);
    CHECK_EQUAL(DRIVER("cuMemHostAlloc", int **, size_t, unsigned)(&gate, 4, PORTABLE_AND_MAPPED), 0);
    *gate = 0;
    return gate;
}

static inline void open_gate(int *gate) {
    __atomic_store_n(gate, 1, __ATOMIC_SEQ_CST);
}

#endif
