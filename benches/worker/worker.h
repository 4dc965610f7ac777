/* What a case is given, and what it measures with. */
#ifndef WORKER_H
#define WORKER_H

#include "../protocol.h"
#include "subject.h"

#include <stdint.h>

struct request {
    const struct subject *subject;
    size_t size;
    unsigned flags;
    int samples;
};

/* Defines a case, which the worker then knows by that name. */
#define CASE(name)                                                   \
    static void name##_case(const struct request *request);          \
    __attribute__((constructor)) static void register_##name(void) { \
        register_case(#name, name##_case);                           \
    }                                                                \
    static void name##_case(__attribute__((unused)) const struct request *request)

void register_case(const char *name, void (*run)(const struct request *));

/* The subjects that this worker was built with. A null pointer ends the list. */
extern const struct subject *const subjects[];

#define EXPECT(condition) \
    ((condition) ? (void)0 : fail("%s:%d: %s", __FILE_NAME__, __LINE__, #condition))

__attribute__((noreturn, format(printf, 1, 2))) void fail(const char *format, ...);

void report(enum metric metric, double value);

/* Times the body of `while (keep_going(&stopwatch))`. Batches of calls double until they are long
 * enough to time well; each is then reported as a sample. The first call is never part of one. */
struct stopwatch {
    enum metric metric;
    int samples_left;
    size_t calls; /* In all batches so far. */
    size_t batch;
    size_t calls_left;
    double start;
};

struct stopwatch stopwatch_for(const struct request *request, enum metric metric);
bool next_batch(struct stopwatch *stopwatch);

static inline bool keep_going(struct stopwatch *stopwatch) {
    if (stopwatch->calls_left == 0 && !next_batch(stopwatch)) {
        return false;
    }
    stopwatch->calls_left--;
    return true;
}

struct memory_use {
    double heap;
    double resident;
};

struct memory_use memory_use(void);

/* Reports the growth since `before`, divided by `count`. */
void report_memory_growth(struct memory_use before, size_t count);

/* Host memory that lasts until the next call, so that page faults are paid for once. */
double *host_buffer(size_t bytes, bool pinned);

void write_host_ramp(double *data, size_t count, double first);
bool host_holds_ramp(const double *data, size_t count, double first);

/* A cheap generator, since it runs inside timed loops. Gives a number below `limit`. */
static inline size_t random_below(uint64_t *state, size_t limit) {
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    return (*state >> 32) * limit >> 32;
}

#endif
