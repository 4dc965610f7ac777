#include "cuda.h"
#include "worker.h"

#include <malloc.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const double SHORTEST_BATCH_NS = 1e6;

void fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("benchmark check failed: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    /* Other threads may be inside a runtime, which exit handlers would pull from under them. */
    _exit(EXIT_FAILURE);
}

void report(enum metric metric, double value) {
    printf("sample %d %.17g\n", metric, value);
}

struct stopwatch stopwatch_for(const struct request *request, enum metric metric) {
    return (struct stopwatch){.metric = metric, .samples_left = request->samples, .batch = 1};
}

bool next_batch(struct stopwatch *stopwatch) {
    double elapsed = now_ns() - stopwatch->start;
    if (stopwatch->calls > 1) {
        if (elapsed < SHORTEST_BATCH_NS) {
            stopwatch->batch *= 2;
        } else {
            report(stopwatch->metric, elapsed / stopwatch->batch);
            stopwatch->samples_left--;
        }
    }
    if (stopwatch->samples_left == 0) {
        return false;
    }
    stopwatch->calls += stopwatch->batch;
    stopwatch->calls_left = stopwatch->batch;
    stopwatch->start = now_ns();
    return true;
}

struct memory_use memory_use(void) {
    malloc_trim(0);
    double resident_pages;
    FILE *file = fopen("/proc/self/statm", "r");
    EXPECT(file && fscanf(file, "%*f %lf", &resident_pages) == 1);
    fclose(file);
    struct mallinfo2 heap = mallinfo2();
    return (struct memory_use){heap.uordblks + heap.hblkhd, resident_pages * getpagesize()};
}

void report_memory_growth(struct memory_use before, size_t count) {
    struct memory_use after = memory_use();
    report(HEAP_BYTES, (after.heap - before.heap) / count);
    report(RESIDENT_BYTES, (after.resident - before.resident) / count);
}

double *host_buffer(size_t bytes, bool pinned) {
    static struct {
        void *memory;
        size_t bytes;
    } buffers[2];
    void **memory = &buffers[pinned].memory;
    if (bytes > buffers[pinned].bytes) {
        if (pinned) {
            if (*memory) {
                CUDA(cuMemFreeHost, *memory);
            }
            CUDA(cuMemHostAlloc, memory, bytes, 0);
        } else {
            free(*memory);
            *memory = malloc(bytes);
            EXPECT(*memory);
        }
        buffers[pinned].bytes = bytes;
    }
    return *memory;
}

void write_host_ramp(double *data, size_t count, double first) {
    for (size_t i = 0; i < count; i++) {
        data[i] = first + i;
    }
}

bool host_holds_ramp(const double *data, size_t count, double first) {
    for (size_t i = 0; i < count; i++) {
        if (data[i] != first + i) {
            return false;
        }
    }
    return true;
}
