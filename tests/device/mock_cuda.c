/* A libcuda.so.1 without kernels. Its memory, streams and events are on the heap, and queued work
 * runs at once. Like the real one, it is of no use to a forked child.
 * MOCK_GPUS is the number of devices. With MOCK_GPUS_BUSY, they give out no primary context. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SUCCESS = 0, OUT_OF_MEMORY = 2, NOT_INITIALIZED = 3, BUSY = 46, NO_DEVICE = 100 };
enum { INVALID_CONTEXT = 201, NOT_SUPPORTED = 801 };
enum { MOST_DEVICES = 8, MOST_CONTEXTS = 16, WARP_SIZE = 32, ALIGNMENT = 256 };

/* A context is the address of its device's number. */
static int primary[MOST_DEVICES], private[MOST_DEVICES];
static _Thread_local int *stack[MOST_CONTEXTS];
static _Thread_local int depth;
static _Atomic pid_t started_in;

int cuDeviceGetCount(int *count) {
    const char *gpus = getenv("MOCK_GPUS");
    *count = gpus ? atoi(gpus) : 0;
    return *count > 0 ? SUCCESS : NO_DEVICE;
}

int cuInit(void) {
    int count;
    started_in = getpid();
    return cuDeviceGetCount(&count);
}

int cuDriverGetVersion(int *version) {
    *version = 12040;
    return SUCCESS;
}

int cuDeviceGet(int *device, int ordinal) {
    *device = ordinal;
    return SUCCESS;
}

int cuDeviceGetName(char *name, int size, int device) {
    snprintf(name, (size_t)size, "Mock GPU %d", device);
    return SUCCESS;
}

/* An sm_90. Of the rest, the warp size is the only one that libgomp checks. */
int cuDeviceGetAttribute(int *value, int attribute) {
    enum { CAPABILITY_MAJOR = 75, CAPABILITY_MINOR };
    *value = attribute == CAPABILITY_MAJOR ? 9 : attribute == CAPABILITY_MINOR ? 0 : WARP_SIZE;
    return SUCCESS;
}

int cuDevicePrimaryCtxRetain(void **context, int device) {
    primary[device] = device;
    *context = &primary[device];
    return getenv("MOCK_GPUS_BUSY") ? BUSY : SUCCESS;
}

int cuCtxPushCurrent_v2(void *context) {
    stack[depth++] = context;
    return SUCCESS;
}

int cuCtxPopCurrent_v2(void **context) {
    if (depth == 0) {
        return INVALID_CONTEXT;
    }
    *context = stack[--depth];
    return SUCCESS;
}

int cuCtxSetCurrent(void *context) {
    void *previous;
    cuCtxPopCurrent_v2(&previous);
    return cuCtxPushCurrent_v2(context);
}

int cuCtxCreate_v2(void **context, unsigned flags, int device) {
    (void)flags;
    private[device] = device;
    *context = &private[device];
    return cuCtxPushCurrent_v2(*context);
}

int cuCtxDestroy_v2(void) {
    return SUCCESS;
}

int cuCtxGetCurrent(void **context) {
    *context = depth > 0 ? stack[depth - 1] : NULL;
    return SUCCESS;
}

int cuCtxGetDevice(int *device) {
    if (started_in != getpid()) {
        return NOT_INITIALIZED;
    }
    if (depth == 0) {
        return INVALID_CONTEXT;
    }
    *device = *stack[depth - 1];
    return SUCCESS;
}

int cuDevicePrimaryCtxGetState(int device, unsigned *flags, int *is_active) {
    (void)device;
    *flags = 0;
    *is_active = 1;
    return SUCCESS;
}

int cuDeviceTotalMem_v2(size_t *bytes) {
    *bytes = (size_t)1 << 30;
    return SUCCESS;
}

int cuMemAlloc_v2(void **memory, size_t bytes) {
    return posix_memalign(memory, ALIGNMENT, bytes) == 0 ? SUCCESS : OUT_OF_MEMORY;
}

int cuMemFree_v2(void *memory) {
    free(memory);
    return started_in == getpid() ? SUCCESS : NOT_INITIALIZED;
}

int cuMemcpyHtoD_v2(void *to, const void *from, size_t bytes) {
    memcpy(to, from, bytes);
    return SUCCESS;
}

int cuStreamCreate(void **stream) {
    return cuMemAlloc_v2(stream, 1);
}

int cuStreamSynchronize(void) {
    return SUCCESS;
}

int cuLaunchHostFunc(void *stream, void (*function)(void *), void *argument) {
    (void)stream;
    function(argument);
    return SUCCESS;
}

#define SAME_AS(other, name) __typeof__(other) name __attribute__((alias(#other)));

SAME_AS(cuMemcpyHtoD_v2, cuMemcpyDtoH_v2)
SAME_AS(cuMemcpyHtoD_v2, cuMemcpyDtoHAsync_v2)
SAME_AS(cuMemcpyHtoD_v2, cuMemcpyHtoDAsync_v2)
SAME_AS(cuMemFree_v2, cuStreamDestroy_v2)
SAME_AS(cuStreamCreate, cuEventCreate)
SAME_AS(cuStreamSynchronize, cuEventQuery)
SAME_AS(cuStreamSynchronize, cuEventRecord)
SAME_AS(cuStreamSynchronize, cuStreamWaitEvent)

/* libgomp's plugin or the library insists that these exist. */
#define UNSUPPORTED(name)                                                                          \
    int name(void) {                                                                               \
        return NOT_SUPPORTED;                                                                      \
    }

UNSUPPORTED(cuCtxSynchronize)
UNSUPPORTED(cuDevicePrimaryCtxSetFlags_v2)
UNSUPPORTED(cuEventDestroy_v2)
UNSUPPORTED(cuEventElapsedTime)
UNSUPPORTED(cuEventSynchronize)
UNSUPPORTED(cuFuncGetAttribute)
UNSUPPORTED(cuGetErrorName)
UNSUPPORTED(cuGetErrorString)
UNSUPPORTED(cuLaunchKernel)
UNSUPPORTED(cuLinkAddData)
UNSUPPORTED(cuLinkComplete)
UNSUPPORTED(cuLinkCreate)
UNSUPPORTED(cuLinkDestroy)
UNSUPPORTED(cuMemAllocHost_v2)
UNSUPPORTED(cuMemAllocManaged)
UNSUPPORTED(cuMemcpy)
UNSUPPORTED(cuMemcpy3DAsync_v2)
UNSUPPORTED(cuMemcpyAsync)
UNSUPPORTED(cuMemcpyDtoDAsync_v2)
UNSUPPORTED(cuMemFreeHost)
UNSUPPORTED(cuMemGetAddressRange_v2)
UNSUPPORTED(cuMemGetInfo_v2)
UNSUPPORTED(cuMemHostAlloc)
UNSUPPORTED(cuMemHostGetDevicePointer_v2)
UNSUPPORTED(cuMemHostRegister_v2)
UNSUPPORTED(cuMemHostUnregister)
UNSUPPORTED(cuMemPrefetchAsync)
UNSUPPORTED(cuModuleGetFunction)
UNSUPPORTED(cuModuleGetGlobal_v2)
UNSUPPORTED(cuModuleLoad)
UNSUPPORTED(cuModuleLoadData)
UNSUPPORTED(cuModuleUnload)
UNSUPPORTED(cuPointerGetAttributes)
UNSUPPORTED(cuStreamAddCallback)
UNSUPPORTED(cuStreamGetCtx)
UNSUPPORTED(cuStreamQuery)
UNSUPPORTED(cuStreamWaitValue32_v2)
