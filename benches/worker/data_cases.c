/* Creating, deleting and copying arrays. */
#include "cuda.h"
#include "worker.h"

#include <stdlib.h>

/* A new one for each check, so that what an earlier case left on the device cannot pass it. */
static double new_ramp_start(void) {
    static double first;
    return ++first;
}

CASE(create) {
    const struct subject *subject = request->subject;
    size_t count = request->size / sizeof(double);
    double *data = host_buffer(request->size, false);
    struct stopwatch stopwatch = stopwatch_for(request, TIME);
    while (keep_going(&stopwatch)) {
        subject->create(data, count);
        subject->destroy(data, count);
    }
    EXPECT(!subject->device_address(data));

    double first = new_ramp_start();
    data[0] = 0;
    subject->create(data, count);
    subject->write_ramp(data, count, first);
    EXPECT(subject->holds_ramp(data, count, first) && data[0] == 0);
    subject->destroy(data, count);
}

CASE(transfer) {
    const struct subject *subject = request->subject;
    size_t count = request->size / sizeof(double);
    double *data = host_buffer(request->size, request->flags & PINNED);
    subject->create(data, count);

    double uploaded = new_ramp_start();
    write_host_ramp(data, count, uploaded);
    struct stopwatch uploads = stopwatch_for(request, UPLOAD_TIME);
    while (keep_going(&uploads)) {
        subject->update_device(data, count);
    }
    EXPECT(subject->holds_ramp(data, count, uploaded));

    double computed = new_ramp_start();
    subject->write_ramp(data, count, computed);
    EXPECT(data[0] == uploaded);
    struct stopwatch downloads = stopwatch_for(request, DOWNLOAD_TIME);
    while (keep_going(&downloads)) {
        subject->update_host(data, count);
    }
    EXPECT(host_holds_ramp(data, count, computed));
    subject->destroy(data, count);
}

CASE(strided) {
    const struct subject *subject = request->subject;
    size_t edge = request->size;
    size_t width = edge / BLOCK_FRACTION;
    size_t rows = edge * edge;
    size_t block_bytes = rows * width * sizeof(double);
    double *cube = host_buffer(rows * edge * sizeof *cube, request->flags & PINNED);
    double first = new_ramp_start();
    write_host_ramp(cube, rows * edge, first);
    void *device = subject->allocate(block_bytes);

    /* A runtime takes seconds over one copy, which then needs no warming up. */
    if (request->samples > 1) {
        EXPECT(subject->upload_block(device, cube, edge, width));
    }
    for (int sample = 0; sample < request->samples; sample++) {
        double start = now_ns();
        EXPECT(subject->upload_block(device, cube, edge, width));
        report(TIME, now_ns() - start);
    }

    write_host_ramp(cube, rows * width, -first - rows * width);
    EXPECT(subject->read(cube, device, block_bytes));
    for (size_t row = 0; row < rows; row++) {
        EXPECT(host_holds_ramp(cube + row * width, width, first + row * edge));
    }
    subject->release(device);
}

/* Arrays of 8 bytes to 1 MiB come and go, at ever new host addresses. */
static void cycle(const struct subject *subject, double *space, size_t cycles, uint64_t *state) {
    for (size_t i = 0; i < cycles; i++) {
        double *data = space + random_below(state, 1 << 24);
        size_t count = (size_t)1 << random_below(state, 18);
        subject->create(data, count);
        EXPECT(subject->device_address(data + count - 1));
        subject->destroy(data, count);
    }
}

static double device_bytes_in_use(void) {
    size_t available = 0;
    size_t total = 0;
    if (ON_GPU) {
        CUDA(cuMemGetInfo, &available, &total);
    }
    return total - available;
}

CASE(growth) {
    double *space = malloc(sizeof *space << 25);
    uint64_t state = 0;
    EXPECT(space);
    cycle(request->subject, space, request->size / 10, &state);

    double device_before = device_bytes_in_use();
    struct memory_use before = memory_use();
    cycle(request->subject, space, request->size, &state);
    report_memory_growth(before, 1);
    report(DEVICE_BYTES, device_bytes_in_use() - device_before);
    free(space);
}
