/* The CUDA driver, loaded by name, so that building needs no toolkit. */
#ifndef COPRESENT_TESTS_API_DRIVER_H
#define COPRESENT_TESTS_API_DRIVER_H

#include <dlfcn.h>

#include "gate.h"

static inline void *driver_function(const char *name) {
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY);
    CHECK(driver);
    void *function = dlsym(driver, name);
    CHECK(function);
    return function;
}

/* Calls a driver function whose parameters have these types. It must succeed. */
#define CALL_DRIVER(name, types, ...)                                                              \
    CHECK_EQUAL(((int(*) types)driver_function(name))(__VA_ARGS__), 0)

static inline void enter_context_of(copresent_queue queue) {
    void *stream;
    void *context;
    CHECK_OK(copresent_queue_stream(queue, &stream));
    CALL_DRIVER("cuStreamGetCtx", (void *, void **), stream, &context);
    CALL_DRIVER("cuCtxSetCurrent", (void *), context);
}

#endif
