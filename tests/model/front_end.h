/* The four ways to take a step: openacc.c, openmp.c under gcc and under clang, and calls.c. */
#ifndef COPRESENT_TESTS_FRONT_END_H
#define COPRESENT_TESTS_FRONT_END_H

#include <unistd.h>

#include "program.h"

/* base[first:count] */
struct section {
    uint64_t *base;
    size_t first;
    size_t count;
};

/* A step, with addresses in place of cell numbers. */
struct directive {
    enum operation operation;
    enum clause clause;
    int device;
    int queue;
    struct section data;
    struct section source;
    struct node *node;
    bool keeps;
    uint64_t amount;
};

/* A word that changes for as long as the program advances. */
struct pulse {
    uintptr_t on_host;
    uintptr_t on_device;
    int patience; /* How many pauses without a change mean that the program is blocked. */
};

struct front_end_routines {
    /* For its regions, its queries and its traits. */
    const struct model *model;
    void (*perform)(const struct directive *directive);
    /* Queues work that lasts until the pulse stops. So it delays for as long as a missing wait
     * can do harm, and cannot cause a hang. */
    void (*hold)(int device, int queue, struct pulse pulse);
};

extern const struct front_end_routines openacc_routines;
extern const struct front_end_routines gcc_openmp_routines;
extern const struct front_end_routines llvm_openmp_routines;
extern const struct front_end_routines call_routines;

static const struct front_end_routines *const front_ends[FRONT_END_COUNT] = {
    [OPENACC] = &openacc_routines,
    [GCC_OPENMP] = &gcc_openmp_routines,
    [LLVM_OPENMP] = &llvm_openmp_routines,
    [CALLS] = &call_routines,
};

/* Runs `body` in a parallel region of GCC's with one thread, where tasks wait for a `taskwait`. */
void run_in_gcc_team(void (*body)(void *context), void *context);

#define HOST_PAUSE() usleep(20)

/* GCC's PTX does not mark a load as volatile, so without a fence it could leave the loop. */
#ifdef __clang__
#define LOAD_AGAIN(word) (void)*(volatile int *)(word)
#else
#define LOAD_AGAIN(word) (__sync_synchronize(), (void)*(volatile int *)(word))
#endif

/* A GPU cannot sleep, but a read of host memory takes it a microsecond or two. */
#ifdef COPRESENT_TEST_GPU
#define KERNEL_PAUSE(word)                                                                         \
    for (int reads = 0; reads < 100; reads++) {                                                    \
        LOAD_AGAIN(word);                                                                          \
    }
#else
#define KERNEL_PAUSE(word) HOST_PAUSE()
#endif

#define OUTLAST_PULSE(word, patience, PAUSE)                                                       \
    for (int quiet = 0; quiet < (patience);) {                                                     \
        int seen = *(volatile int *)(word);                                                        \
        PAUSE;                                                                                     \
        quiet = *(volatile int *)(word) == seen ? quiet + 1 : 0;                                   \
    }

/* Directives take plain variables, and a deferred kernel needs its own copies. */
#define UNPACK(directive)                                                                          \
    uint64_t *data = (directive)->data.base, *source = (directive)->source.base;                   \
    size_t first = (directive)->data.first, count = (directive)->data.count;                       \
    size_t source_first = (directive)->source.first, source_count = (directive)->source.count;     \
    uint64_t keeps = (directive)->keeps, amount = (directive)->amount;                             \
    struct node *node = (directive)->node;                                                         \
    int queue = (directive)->queue

#define STIR_EACH(values, addend)                                                                  \
    for (size_t i = 0; i < count; i++) {                                                           \
        STIR((values)[first + i], keeps, addend);                                                  \
    }

#endif
