/* A libcuda.so.1 with devices and contexts but nothing else, enough for libgomp to open a device.
 * MOCK_GPUS is the number of devices. With MOCK_GPUS_BUSY, they give out no primary context. */
#include <stdio.h>
#include <stdlib.h>

enum { SUCCESS = 0, BUSY = 46, NO_DEVICE = 100, INVALID_CONTEXT = 201, NOT_SUPPORTED = 801 };
enum { MOST_DEVICES = 8, MOST_CONTEXTS = 16, WARP_SIZE = 32 };

/* A context is the address of its device's number. */
static int primary[MOST_DEVICES], private[MOST_DEVICES];
static _Thread_local int *stack[MOST_CONTEXTS];
static _Thread_local int depth;

int cuDeviceGetCount(int *count) {
    const char *gpus = getenv("MOCK_GPUS");
    *count = gpus ? atoi(gpus) : 0;
    return *count > 0 ? SUCCESS : NO_DEVICE;
}

int cuInit(void) {
    int count;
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

/* The warp size is the only one that libgomp checks. */
int cuDeviceGetAttribute(int *value) {
    *value = WARP_SIZE;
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
    if (depth == 0) {
        return INVALID_CONTEXT;
    }
    *device = *stack[depth - 1];
    return SUCCESS;
}

/* libgomp's plugin insists that these exist. */
#define UNSUPPORTED(name)                                                                          \
    int name(void) {                                                                               \
        return NOT_SUPPORTED;                                                                      \
    }

UNSUPPORTED(cuCtxSynchronize)
UNSUPPORTED(cuDeviceTotalMem_v2)
UNSUPPORTED(cuEventCreate)
UNSUPPORTED(cuEventDestroy_v2)
UNSUPPORTED(cuEventElapsedTime)
UNSUPPORTED(cuEventQuery)
UNSUPPORTED(cuEventRecord)
UNSUPPORTED(cuEventSynchronize)
UNSUPPORTED(cuFuncGetAttribute)
UNSUPPORTED(cuLaunchKernel)
UNSUPPORTED(cuLinkAddData)
UNSUPPORTED(cuLinkComplete)
UNSUPPORTED(cuLinkCreate)
UNSUPPORTED(cuLinkDestroy)
UNSUPPORTED(cuMemAlloc_v2)
UNSUPPORTED(cuMemAllocHost_v2)
UNSUPPORTED(cuMemcpy)
UNSUPPORTED(cuMemcpyDtoDAsync_v2)
UNSUPPORTED(cuMemcpyDtoH_v2)
UNSUPPORTED(cuMemcpyDtoHAsync_v2)
UNSUPPORTED(cuMemcpyHtoD_v2)
UNSUPPORTED(cuMemcpyHtoDAsync_v2)
UNSUPPORTED(cuMemFree_v2)
UNSUPPORTED(cuMemFreeHost)
UNSUPPORTED(cuMemGetAddressRange_v2)
UNSUPPORTED(cuMemGetInfo_v2)
UNSUPPORTED(cuMemHostGetDevicePointer_v2)
UNSUPPORTED(cuModuleGetFunction)
UNSUPPORTED(cuModuleGetGlobal_v2)
UNSUPPORTED(cuModuleLoad)
UNSUPPORTED(cuModuleLoadData)
UNSUPPORTED(cuModuleUnload)
UNSUPPORTED(cuStreamAddCallback)
UNSUPPORTED(cuStreamCreate)
UNSUPPORTED(cuStreamDestroy_v2)
UNSUPPORTED(cuStreamQuery)
UNSUPPORTED(cuStreamSynchronize)
UNSUPPORTED(cuStreamWaitEvent)
