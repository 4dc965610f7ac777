/* The parts of a time step, one by one. */
#include "steps.h"
#include "worker.h"

#include <stdlib.h>

enum { SHORT = 4096, FIELD = 80000, HALO = 1600, MEMBER = 32 };

/* A time loop has been running for a while. */
#define WARM_UP(rounds) for (int round = 0; round < (ON_GPU ? rounds : 1); round++)

/* Every kernel must have reached the device copy, and none the host's. */
static void check_and_drop(const struct steps *steps, double *data, int count, double value) {
    EXPECT(data[count - 1] == 0);
    steps->download(data, count);
    EXPECT(data[0] == value && data[count - 1] == value);
    steps->drop_array(data, count);
}

CASE(waited_kernel) {
    const struct steps *steps = request->subject->steps;
    double *data = steps->new_array(SHORT);
    struct stopwatch stopwatch = stopwatch_for(request, TIME);
    while (keep_going(&stopwatch)) {
        steps->add_one(data, SHORT);
    }
    check_and_drop(steps, data, SHORT, stopwatch.calls);
}

/* The size is the number of kernels between two waits. */
CASE(queued_kernels) {
    const struct steps *steps = request->subject->steps;
    double *data = steps->new_array(SHORT);
    steps->queue_add_one(data, SHORT);
    steps->wait();
    for (int sample = 0; sample < request->samples; sample++) {
        double start = now_ns();
        for (size_t kernel = 0; kernel < request->size; kernel++) {
            steps->queue_add_one(data, SHORT);
        }
        steps->wait();
        report(TIME, (now_ns() - start) / request->size);
    }
    check_and_drop(steps, data, SHORT, 1 + request->samples * request->size);
}

CASE(short_sum) {
    const struct steps *steps = request->subject->steps;
    double *data = steps->new_array(SHORT);
    steps->add_one(data, SHORT);
    struct stopwatch stopwatch = stopwatch_for(request, TIME);
    while (keep_going(&stopwatch)) {
        EXPECT(steps->sum(data, SHORT) == SHORT);
    }
    check_and_drop(steps, data, SHORT, 1);
}

CASE(eight_downloads) {
    const struct steps *steps = request->subject->steps;
    int count = request->size / sizeof(double);
    double *arrays[EIGHT];
    for (int i = 0; i < EIGHT; i++) {
        steps->add_one(arrays[i] = steps->new_array(count), count);
    }
    WARM_UP(32) {
        steps->download_eight(arrays, count);
    }
    struct stopwatch stopwatch = stopwatch_for(request, TIME);
    while (keep_going(&stopwatch)) {
        arrays[EIGHT - 1][count - 1] = 0;
        steps->download_eight(arrays, count);
    }
    for (int i = 0; i < EIGHT; i++) {
        EXPECT(arrays[i][count - 1] == 1);
        steps->drop_array(arrays[i], count);
    }
}

static void exchange_and_advance(const struct steps *steps, double *field, double **halos) {
    steps->queue_add_one(halos[0], HALO);
    steps->queue_download_two(halos[0], halos[1], HALO);
    steps->wait();
    halos[1][0] += halos[0][0] > 0;
    steps->queue_upload_two(halos[0], halos[1], HALO);
    for (int kernel = 1; kernel < EIGHT; kernel++) {
        steps->queue_add_one(field, FIELD);
    }
}

CASE(halo_step) {
    const struct steps *steps = request->subject->steps;
    double *field = steps->new_array(FIELD), count = 0;
    double *halos[] = {steps->new_array(HALO), steps->new_array(HALO)};
    WARM_UP(16) {
        exchange_and_advance(steps, field, halos);
        count++;
    }
    struct stopwatch stopwatch = stopwatch_for(request, TIME);
    for (; keep_going(&stopwatch); count++) {
        exchange_and_advance(steps, field, halos);
    }
    steps->wait();
    EXPECT(halos[0][HALO - 1] == count && halos[1][0] == count);
    check_and_drop(steps, field, FIELD, (EIGHT - 1) * count);
    steps->drop_array(halos[0], HALO);
    steps->drop_array(halos[1], HALO);
}

CASE(repeated_copies) {
    const struct steps *steps = request->subject->steps;
    int count = request->size / sizeof(double);
    double *data = steps->new_array(count);
    WARM_UP((request->size < 8 << 20 ? 6 : 3)) {
        steps->upload(data, count);
    }
    write_host_ramp(data, count, 1);
    struct stopwatch uploads = stopwatch_for(request, UPLOAD_TIME);
    while (keep_going(&uploads)) {
        steps->upload(data, count);
    }
    steps->add_one(data, count);
    struct stopwatch downloads = stopwatch_for(request, DOWNLOAD_TIME);
    while (keep_going(&downloads)) {
        steps->download(data, count);
    }
    EXPECT(host_holds_ramp(data, count, 2));
    steps->drop_array(data, count);
}

CASE(queued_download) {
    const struct steps *steps = request->subject->steps;
    int count = request->size / sizeof(double);
    double *data = steps->new_array(count);
    WARM_UP(3) {
        steps->download(data, count);
    }
    for (int sample = 0; sample <= request->samples; sample++) {
        steps->add_one(data, count);
        double start = now_ns();
        steps->queue_download(data, count);
        double elapsed = now_ns() - start;
        steps->wait();
        EXPECT(data[count - 1] == sample + 1);
        if (sample > 0) {
            report(TIME, elapsed);
        }
    }
    steps->drop_array(data, count);
}

CASE(deep_copy) {
    const struct steps *steps = request->subject->steps;
    int cells = request->size;
    struct cell *mesh = calloc(cells, sizeof *mesh);
    for (int i = 0; i < cells; i++) {
        mesh[i] = (struct cell){MEMBER, calloc(MEMBER, sizeof(double))};
        mesh[i].values[0] = 1;
    }
    EXPECT(steps->deep_copy(mesh, cells, true) == cells);
    for (int sample = 0; sample < request->samples; sample++) {
        double start = now_ns();
        steps->deep_copy(mesh, cells, false);
        report(TIME, now_ns() - start);
    }
    for (int i = 0; i < cells; i++) {
        free(mesh[i].values);
    }
    free(mesh);
}
