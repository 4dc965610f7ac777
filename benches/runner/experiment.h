/* Runs contenders in turns, so that a drift in the machine's speed reaches them all alike. */
#ifndef EXPERIMENT_H
#define EXPERIMENT_H

#include "process.h"

/* One case, in one program, run in one way. */
struct contender {
    const char *label;
    enum program program;
    enum mode mode;
    const char *subject;
    unsigned flags;
    const char *case_name; /* If not the experiment's. */
    bool needs_gpu;
    bool once;  /* Too slow for more than one round. */
    bool fresh; /* Each round gets a new process. */
    bool single_sample;

    enum outcome outcome;
    struct samples results[METRIC_COUNT];
};

struct experiment {
    const char *case_name;
    size_t size;
    int rounds;
    int samples; /* Per round. */
    /* Spread the rounds over several processes each: one process can be a few percent faster than
     * another for its whole life. */
    bool replicated;
};

/* One round, with little data: for checking the results, not for the figures. */
extern bool quick;

static inline size_t sized(size_t full, size_t when_quick) {
    return quick ? when_quick : full;
}

#define RUN(experiment, ...) run_experiment(experiment, (struct contender *[]){__VA_ARGS__, NULL})

void run_experiment(struct experiment experiment, struct contender **contenders);

/* Workers that failed too often are left out, until this gives them another chance. */
void forgive_workers(void);

/* Ends all workers. Returns whether every one so far has done all that it was asked. */
bool finish_workers(void);

#endif
