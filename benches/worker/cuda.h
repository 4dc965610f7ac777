/* The few CUDA driver calls that the benchmark makes, loaded at run time. */
#ifndef CUDA_H
#define CUDA_H

#include <stddef.h>

enum { CUDA_NOT_READY = 600, CUDA_MEMORY_HOST = 1, CUDA_MEMORY_DEVICE = 2, CUDA_NO_TIMING = 2 };

/* One end of a CUDA_MEMCPY3D. */
struct cuda_copy_end {
    size_t x_bytes, y, z, level;
    int memory_type;
    void *host, *device, *array, *reserved;
    size_t pitch, height;
};

struct cuda_copy_3d {
    struct cuda_copy_end from, to;
    size_t width_bytes, height, depth;
};

#define CUDA_FUNCTIONS(X)                                     \
    X(cuInit, "", unsigned)                                   \
    X(cuDeviceGetName, "", char *, int, int)                  \
    X(cuDevicePrimaryCtxRetain, "", void **, int)             \
    X(cuCtxSetCurrent, "", void *)                            \
    X(cuCtxSynchronize, "", void)                             \
    X(cuMemAlloc, "_v2", void **, size_t)                     \
    X(cuMemFree, "_v2", void *)                               \
    X(cuMemAllocAsync, "", void **, size_t, void *)           \
    X(cuMemFreeAsync, "", void *, void *)                     \
    X(cuMemGetInfo, "_v2", size_t *, size_t *)                \
    X(cuMemHostAlloc, "", void **, size_t, unsigned)          \
    X(cuMemFreeHost, "", void *)                              \
    X(cuMemcpyHtoD, "_v2", void *, const void *, size_t)      \
    X(cuMemcpyDtoH, "_v2", void *, void *, size_t)            \
    X(cuMemcpy3D, "_v2", const struct cuda_copy_3d *)         \
    X(cuMemsetD32Async, "", void *, unsigned, size_t, void *) \
    X(cuMemcpyAsync, "", void *, void *, size_t, void *)      \
    X(cuStreamCreate, "", void **, unsigned)                  \
    X(cuStreamSynchronize, "", void *)                        \
    X(cuModuleLoadData, "", void **, const char *)            \
    X(cuModuleGetFunction, "", void **, void *, const char *) \
    X(cuLaunchKernel, "", void *, unsigned, unsigned,         \
      unsigned, unsigned, unsigned, unsigned, unsigned,       \
      void *, void **, void **)                               \
    X(cuEventCreate, "", void **, unsigned)                   \
    X(cuEventRecord, "", void *, void *)                      \
    X(cuEventQuery, "", void *)                               \
    X(cuEventDestroy, "_v2", void *)

struct cuda_driver {
#define DECLARE(name, version, ...) int (*name)(__VA_ARGS__);
    CUDA_FUNCTIONS(DECLARE)
#undef DECLARE
};

/* The first call loads the driver and makes the first GPU's primary context current. */
const struct cuda_driver *cuda_driver(void);

void require_cuda(const char *call, int result);

#define CUDA(name, ...) require_cuda(#name, cuda_driver()->name(__VA_ARGS__))

#endif
