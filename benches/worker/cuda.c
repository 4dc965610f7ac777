/* The bare driver: the limit that the runtimes and copresent can approach. */
#include "cuda.h"

#include "worker.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

void require_cuda(const char *call, int result) {
    if (result != 0) {
        fail("%s gave error %d", call, result);
    }
}

const struct cuda_driver *cuda_driver(void) {
    static struct cuda_driver functions;
    static void *handle;
    if (!handle) {
        handle = dlopen("libcuda.so.1", RTLD_NOW);
        EXPECT(handle);
#define LOAD(name, version, ...) EXPECT(functions.name = dlsym(handle, #name version));
        CUDA_FUNCTIONS(LOAD)
        void *context;
        CUDA(cuInit, 0);
        CUDA(cuDevicePrimaryCtxRetain, &context, 0);
        CUDA(cuCtxSetCurrent, context);
    }
    return &functions;
}

static void *allocate(size_t bytes) {
    void *device;
    CUDA(cuMemAlloc, &device, bytes);
    return device;
}

static void release(void *device) {
    CUDA(cuMemFree, device);
}

static bool read_back(void *host, void *device, size_t bytes) {
    return cuda_driver()->cuMemcpyDtoH(host, device, bytes) == 0;
}

static bool upload_block(void *device, double *cube, size_t edge, size_t width) {
    struct cuda_copy_3d copy = {
        .from = {.memory_type = CUDA_MEMORY_HOST, .host = cube, .height = edge},
        .to = {.memory_type = CUDA_MEMORY_DEVICE, .device = device, .height = edge},
        .width_bytes = width * sizeof *cube,
        .height = edge,
        .depth = edge,
    };
    copy.from.pitch = edge * sizeof *cube;
    copy.to.pitch = copy.width_bytes;
    return cuda_driver()->cuMemcpy3D(&copy) == 0;
}

const struct subject driver = {
    .name = "driver",
    .steps = &driver_steps,
    .allocate = allocate,
    .release = release,
    .read = read_back,
    .upload_block = upload_block,
};

CASE(describe) {
    char name[128];
    CUDA(cuDeviceGetName, name, sizeof name, 0);
    printf("GPU: %s\n", name);
}

CASE(driver_create) {
    struct stopwatch stopwatch = stopwatch_for(request, TIME);
    while (keep_going(&stopwatch)) {
        if (request->flags & POOLED) {
            void *device;
            CUDA(cuMemAllocAsync, &device, request->size, NULL);
            CUDA(cuMemFreeAsync, device, NULL);
        } else {
            release(allocate(request->size));
        }
    }
    require_cuda("cuCtxSynchronize", cuda_driver()->cuCtxSynchronize());
}

CASE(driver_transfer) {
    size_t bytes = request->size;
    size_t count = bytes / sizeof(double);
    double *host = host_buffer(bytes, request->flags & PINNED);
    void *device = allocate(bytes);
    write_host_ramp(host, count, 1);
    struct stopwatch uploads = stopwatch_for(request, UPLOAD_TIME);
    while (keep_going(&uploads)) {
        CUDA(cuMemcpyHtoD, device, host, bytes);
    }
    memset(host, 0, bytes);
    struct stopwatch downloads = stopwatch_for(request, DOWNLOAD_TIME);
    while (keep_going(&downloads)) {
        CUDA(cuMemcpyDtoH, host, device, bytes);
    }
    EXPECT(host_holds_ramp(host, count, 1));
    release(device);
}
