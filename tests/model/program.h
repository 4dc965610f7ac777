/* A program is a list of steps over one row of 8-byte cells. Each step belongs to a thread and to
 * a front end. The list's order is the one in which the reference takes them. */
#ifndef COPRESENT_TESTS_PROGRAM_H
#define COPRESENT_TESTS_PROGRAM_H

#include <stdint.h>

#include "models/model.h"

/* A struct with a pointer member, which always points at its `target_cell` of the array. */
struct node {
    uint64_t before;
    uint64_t *values;
    uint64_t after;
};

enum {
    ARRAY_CELLS = 48,
    NODE_COUNT = 2,
    NODE_CELLS = sizeof(struct node) / sizeof(uint64_t),
    CELL_COUNT = ARRAY_CELLS + NODE_COUNT * NODE_CELLS,

    MAX_THREADS = 3,
    MAX_DEVICES = 2,
    QUEUE_COUNT = 2,
    MAX_STEPS = 128,
};

/* Sets, with a bit for each cell and for each step. */
typedef uint64_t cell_set;
typedef unsigned __int128 step_set;

struct range {
    int first;
    int count;
};

enum front_end { OPENACC, GCC_OPENMP, LLVM_OPENMP, CALLS, FRONT_END_COUNT };

enum operation {
    ENTER,
    EXIT,
    UPDATE,
    REGION,
    REGION_END,
    KERNEL,
    COMBINE,        /* A kernel that also reads `source`. */
    UNNAMED_KERNEL, /* It gets a pointer, and no extent. */
    ADDRESS_KERNEL, /* It gets a device address. */
    READ_DEVICE,    /* A plain copy from a device address, which is compared at once. */
    HOST_WRITE,
    WAIT,   /* For `queue`, or without one for all that the front end has queued or deferred. */
    FOLLOW, /* `queue` waits for the other one. */
    CHOOSE_DEVICE,
    MEET, /* Comes after all earlier steps of all threads, and before all later ones. */

    /* These go through `node`. Their range, or MEMBER_COMBINE's source, starts at its target. */
    ENTER_MEMBER,
    EXIT_MEMBER,
    ATTACH,
    DETACH,
    MEMBER_KERNEL,
    MEMBER_COMBINE,
    POINTER_KERNEL, /* It names the node alone. */
    OPERATION_COUNT,
};

struct step {
    int thread;
    enum front_end front_end;
    enum operation operation;
    enum clause clause;
    struct range range;
    struct range source;
    int node;
    int device; /* For CHOOSE_DEVICE. */
    /* From 1: an async queue, or in OpenMP a chain of `nowait` tasks. 0 is synchronous. */
    int queue;
    /* Its queue stands still until the program is blocked. */
    bool is_held;
    int repeats;
    int amount;
};

struct program {
    /* Each thread is in a parallel region of GCC's, outside which its `nowait` defers nothing. */
    bool has_teams;
    /* On a GPU, only copies of pinned memory leave the host free to run on. */
    bool is_pinned;
    int count;
    struct step steps[MAX_STEPS];
};

static inline struct range node_range(int node) {
    return (struct range){ARRAY_CELLS + node * NODE_CELLS, NODE_CELLS};
}

static inline int pointer_cell(int node) {
    return node_range(node).first + offsetof(struct node, values) / sizeof(uint64_t);
}

static inline int target_cell(int node) {
    return node * ARRAY_CELLS / NODE_COUNT + 4;
}

static inline cell_set cell_bit(int cell) {
    return (cell_set)1 << cell;
}

static inline step_set step_bit(int index) {
    return (step_set)1 << index;
}

static inline cell_set cells_of(struct range range) {
    return (cell_bit(range.count) - 1) << range.first;
}

static inline cell_set pointer_cells(void) {
    cell_set cells = 0;
    for (int node = 0; node < NODE_COUNT; node++) {
        cells |= cell_bit(pointer_cell(node));
    }
    return cells;
}

static inline bool is_openmp(enum front_end front_end) {
    return front_end == GCC_OPENMP || front_end == LLVM_OPENMP;
}

static inline bool is_deferred(const struct step *step) {
    return step->queue && step->operation != WAIT;
}

/* Unlike queued work, a task changes the table only when it runs. */
static inline bool is_task(const struct step *step) {
    return is_deferred(step) && is_openmp(step->front_end);
}

/* What every kernel does to a cell. No two of them commute, and no error dies out. */
#define STIR(cell, keeps, addend) ((cell) = ((keeps) ? 3 * (cell) : 0) + (addend))

#endif
