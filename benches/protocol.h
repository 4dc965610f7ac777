/* What the runner and its workers say to each other, a line at a time.
 *
 *     request:  CASE SUBJECT SIZE FLAGS SAMPLES
 *     reply:    any number of "sample METRIC VALUE", then "done"
 *
 * A worker that sees a wrong result says so on standard error, and exits. */
#ifndef PROTOCOL_H
#define PROTOCOL_H

#include <stdbool.h>
#include <time.h>

#ifdef COPRESENT_TEST_GPU
#define ON_GPU true
#else
#define ON_GPU false
#endif

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

enum { EXIT_SKIPPED = 77 };

enum flag {
    INTERPOSED = 1 << 0,  /* The worker runs in the automatic mode. */
    LENT = 1 << 1,        /* Every runtime in the worker must see the entries. */
    HOT = 1 << 2,         /* Threads look up eight entries, rather than all. */
    MAPPER = 1 << 3,      /* One more thread maps and unmaps... */
    PACED = 1 << 4,       /* ...and sleeps in between. */
    SPARE_CORE = 1 << 5,  /* Use few enough threads that each has a core. */
    PINNED = 1 << 6,      /* Host memory is page-locked. */
    POOLED = 1 << 7,      /* The driver allocates in stream order. */
    BY_HAND = 1 << 8,     /* Hand over by associating around each call. */
    THROUGH_HOST = 1 << 9 /* Hand over by copying. */
};

/* Times are in nanoseconds per operation, and the rest in bytes. */
enum metric {
    TIME,
    WALL_TIME, /* From the start of a fresh worker to its reply. The runner measures it. */
    ADD_TIME,
    HOT_TIME,
    RANDOM_TIME,
    REVERSE_TIME,
    SLOWEST_THREAD_TIME,
    ONE_THREAD_TIME,
    MAPPER_TIME,
    UPLOAD_TIME,
    DOWNLOAD_TIME,
    POLL_TIME,
    STEPWISE_TIME,
    HEAP_BYTES,
    RESIDENT_BYTES,
    DEVICE_BYTES,
    METRIC_COUNT
};

/* A strided upload takes this share of each row of a cube. */
enum { BLOCK_FRACTION = 4 };

enum { LOOKUP_THREADS = 16 };

static inline double now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e9 + now.tv_nsec;
}

#endif
