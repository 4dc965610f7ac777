/* Runs plans in this process, which ends at the first difference from the reference. */
#ifndef COPRESENT_TESTS_RUN_H
#define COPRESENT_TESTS_RUN_H

#include "front_end.h"
#include "plan.h"

union cells {
    uint64_t all[CELL_COUNT];
    struct {
        uint64_t array[ARRAY_CELLS];
        struct node nodes[NODE_COUNT];
    };
};

struct run {
    const struct setting *setting;
    const struct plan *plan;
    union cells *cells;
    uint64_t bytes_at_start[MAX_DEVICES][FROM + 1];
};

/* Starts the runtimes and the threads, and fills in the setting's device count. */
void run_start(struct setting *setting);
void run_plan(const struct plan *plan);
void run_stop(void);

/* compare.c. Each acts on the thread's current device. */
void compare_start(struct run *run, int device);
void compare_after_step(const struct run *run, int index);
void compare_device_memory(const struct run *run, int index);
void *device_address_of(const struct run *run, int cell);

#endif
