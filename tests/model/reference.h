/* The reference: the host's cells and a present table for each device, as plain as possible. It
 * takes each step at once and whole, and notes what the step touched, for order.c. */
#ifndef COPRESENT_TESTS_REFERENCE_H
#define COPRESENT_TESTS_REFERENCE_H

#include "program.h"

/* Faults in the reference, one for each way to fail. They test the shrinking. */
enum fault {
    NO_FAULT,
    ENTERS_COUNT_ONCE,
    ABSENT_IS_PRESENT,
    ABSENT_HAS_ADDRESS,
    REMOVAL_AWAITS_ITSELF,
    FAULT_COUNT,
};
extern enum fault planted_fault;

/* An undefined cell is one such as device memory that was never written. */
struct memory {
    uint64_t values[CELL_COUNT];
    cell_set defined;
};

enum count { DYNAMIC, STRUCTURED, OPENMP_REGION, COUNT_KINDS };

struct entry {
    cell_set cells;
    int counts[COUNT_KINDS];
};

struct attachment {
    bool is_attached; /* The pointer's device copy leads to device memory. */
    bool restores;    /* A front end that restores pointers has attached it. */
    int count;
};

struct table {
    struct memory memory;
    cell_set present;
    int entry_count;
    struct entry entries[CELL_COUNT];
    struct attachment attachments[NODE_COUNT];
};

struct reference {
    struct memory host;
    struct table tables[MAX_DEVICES];
};

struct access {
    cell_set reads;
    cell_set writes;
};

/* Steps with a bit in common leave a pointer the same in either order, or at the same time. */
enum pointer_use { RESTORES_POINTER = 1, LEAVES_ATTACHED = 2, COPIES_AROUND_POINTER = 3 };

struct effects {
    int device;
    struct access host;
    struct access memory;
    /* Making or removing an entry writes its cells; relying on it, or on its absence, reads. */
    struct access table;
    cell_set raised;
    cell_set lowered;
    cell_set removed;
    /* Mapped only to be read, so that it does no harm if threads happen to share the entry. */
    cell_set visited;
    cell_set named;
    enum pointer_use pointer_use;
    /* Kernels and copies. To wait for one of several is not to wait for the step. */
    int pieces;
    bool keeps; /* Whether the kernel builds on the old values, which are then defined. */
    /* Cells moved, by TO and FROM, and those that may be moved or counted besides. */
    int moved[FROM + 1];
    int perhaps_moved[FROM + 1];
};

void reference_start(struct reference *reference);

/* False if the step's outcome is not defined. The reference is then of no further use. */
bool reference_take(struct reference *reference, const struct step *step, int device,
                    struct effects *effects);

/* The entry that holds the cell, or null. */
const struct entry *reference_entry(const struct table *table, int cell);

static inline struct range range_of(cell_set cells) {
    return (struct range){__builtin_ctzll(cells), __builtin_popcountll(cells)};
}

static inline uint64_t initial_value(int cell) {
    return 1000 + cell;
}

#endif
