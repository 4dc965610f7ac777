/* A time step's parts in bare CUDA, with pinned memory. */
#include "cuda.h"
#include "steps.h"
#include "worker.h"

#include <string.h>

enum { THREADS = 128, HEADER = 256, NON_BLOCKING = 1 };

#define KERNEL(name, body)                                                                      \
    ".visible .entry " name "(.param .u64 data, .param .u32 count, .param .u64 total) {\n"      \
    ".reg .u64 %at; .reg .u32 %i, %n, %low, %high; .reg .f64 %x, %y; .reg .pred %idle;\n"       \
    "ld.param.u64 %at, [data]; mov.u32 %i, %ctaid.x; mov.u32 %n, %tid.x;\n"                     \
    "mad.lo.u32 %i, %i, 128, %n; ld.param.u32 %n, [count]; setp.ge.u32 %idle, %i, %n;\n"        \
    "mad.wide.u32 %at, %i, 8, %at; mov.f64 %x, 0.0; @!%idle ld.global.f64 %x, [%at];\n" body    \
    "ret; }\n"
#define FOLD(lanes)                                                                             \
    "mov.b64 {%low, %high}, %x; shfl.sync.down.b32 %low, %low, " #lanes ", 31, -1;\n"           \
    "shfl.sync.down.b32 %high, %high, " #lanes ", 31, -1; mov.b64 %y, {%low, %high};\n"         \
    "add.f64 %x, %x, %y;\n"

static const char PTX[] = ".version 6.0\n.target sm_60\n.address_size 64\n"
    KERNEL("add_one", "add.f64 %x, %x, 1.0; @!%idle st.global.f64 [%at], %x;\n")
    KERNEL("sum", FOLD(16) FOLD(8) FOLD(4) FOLD(2) FOLD(1)
           "and.b32 %i, %i, 31; setp.ne.u32 %idle, %i, 0; ld.param.u64 %at, [total];\n"
           "@!%idle red.global.add.f64 [%at], %x;\n");

static void *stream, *add_kernel, *sum_kernel;

/* Each array has its device address in front of it. */
static void **device_of(double *data) {
    return (void **)((char *)data - HEADER);
}

static void wait_for_stream(void) {
    CUDA(cuStreamSynchronize, stream);
}

static void queue_upload(double *data, int count) {
    CUDA(cuMemcpyAsync, *device_of(data), data, count * sizeof *data, stream);
}

static void queue_download(double *data, int count) {
    CUDA(cuMemcpyAsync, data, *device_of(data), count * sizeof *data, stream);
}

static void upload(double *data, int count) {
    queue_upload(data, count);
    wait_for_stream();
}

static void download(double *data, int count) {
    queue_download(data, count);
    wait_for_stream();
}

static double *new_array(int count) {
    if (!stream) {
        void *module;
        CUDA(cuStreamCreate, &stream, NON_BLOCKING);
        CUDA(cuModuleLoadData, &module, PTX);
        CUDA(cuModuleGetFunction, &add_kernel, module, "add_one");
        CUDA(cuModuleGetFunction, &sum_kernel, module, "sum");
    }
    void *host;
    CUDA(cuMemHostAlloc, &host, HEADER + count * sizeof(double), 0);
    double *data = memset((char *)host + HEADER, 0, count * sizeof *data);
    CUDA(cuMemAlloc, device_of(data), count * sizeof *data);
    upload(data, count);
    return data;
}

static void drop_array(double *data, int count) {
    (void)count;
    CUDA(cuMemFree, *device_of(data));
    CUDA(cuMemFreeHost, device_of(data));
}

static void launch(void *kernel, double *data, int count, void *total) {
    void *parameters[] = {device_of(data), &count, &total};
    unsigned blocks = (count + THREADS - 1) / THREADS;
    CUDA(cuLaunchKernel, kernel, blocks, 1, 1, THREADS, 1, 1, 0, stream, parameters, NULL);
}

static void queue_add_one(double *data, int count) {
    launch(add_kernel, data, count, NULL);
}

static void add_one(double *data, int count) {
    queue_add_one(data, count);
    wait_for_stream();
}

static double sum(double *data, int count) {
    static double *total;
    total = total ? total : new_array(1);
    CUDA(cuMemsetD32Async, *device_of(total), 0, 2, stream);
    launch(sum_kernel, data, count, *device_of(total));
    download(total, 1);
    return *total;
}

static void download_eight(double **arrays, int count) {
    for (int i = 0; i < EIGHT; i++) {
        queue_download(arrays[i], count);
    }
    wait_for_stream();
}

static void queue_upload_two(double *left, double *right, int count) {
    queue_upload(left, count);
    queue_upload(right, count);
}

static void queue_download_two(double *left, double *right, int count) {
    queue_download(left, count);
    queue_download(right, count);
}

const struct steps driver_steps = {
    .new_array = new_array,
    .drop_array = drop_array,
    .add_one = add_one,
    .sum = sum,
    .upload = upload,
    .download = download,
    .download_eight = download_eight,
    .queue_add_one = queue_add_one,
    .queue_upload_two = queue_upload_two,
    .queue_download_two = queue_download_two,
    .wait = wait_for_stream,
};
