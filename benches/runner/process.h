/* Worker processes: starting them, asking them, and surviving their crashes and hangs. */
#ifndef PROCESS_H
#define PROCESS_H

#include "../protocol.h"

#include <stdio.h>
#include <sys/types.h>

enum program {
    OPENACC_PROGRAM, /* GCC code alone. */
    OPENMP_PROGRAM,  /* clang code alone. */
    FLANG_PROGRAM,   /* flang code alone. */
    MIXED_PROGRAM,   /* GCC and clang code. Like those above, it knows nothing of copresent. */
    LIBRARY_PROGRAM, /* GCC and clang code, and copresent's C interface. */
    TABLE_PROGRAM,   /* The C interface, with no runtime to lend to. */
    FFT_PROGRAM,
    PROGRAM_COUNT
};

enum mode {
    BARE,  /* Not under `copresent run`. */
    ALONE, /* With --no-auto. */
    ALONE_ON_ONE_CORE,
    ALONE_ON_CPU_DEVICE,
    AUTO,
    AUTO_ON_ONE_CORE,
    CHECKED,
    TRACED,
    MODE_COUNT
};

enum outcome { SUCCEEDED, SKIPPED, FAILED, TIMED_OUT };

enum { MAX_SAMPLES = 256 };

struct samples {
    int count;
    double values[MAX_SAMPLES];
};

struct worker {
    enum program program;
    enum mode mode;
    pid_t pid; /* Zero unless it is running. */
    FILE *requests;
    FILE *replies;
    char trace_file[256];
};

void add_sample(struct samples *samples, double value);

void worker_spawn(struct worker *worker);
void worker_send(struct worker *worker, const char *name, const char *subject, size_t size,
                 unsigned flags, int samples);

/* Adds the reply to `results`, which is indexed by metric and may be null. After any outcome but
 * success, the worker is gone. */
enum outcome worker_receive(struct worker *worker, struct samples *results);

/* Tells the worker to exit, and then waits for it. Apart, so that many can exit at once. */
void worker_dismiss(struct worker *worker);
enum outcome worker_reap(struct worker *worker);

#endif
