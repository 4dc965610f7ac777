/* A random program while it runs: its memory, and the reference that it is compared with. */
#ifndef COPRESENT_TESTS_PROGRAM_H
#define COPRESENT_TESTS_PROGRAM_H

#include "reference.h"

enum { MAX_DEPTH = 4 };

enum operation {
    ENTER,
    EXIT,
    UPDATE,
    REGION,
    KERNEL,
    UNNAMED_KERNEL,
    HOST_WRITE,
    ENTER_MEMBER,
    EXIT_MEMBER,
    MEMBER_KERNEL,
    POINTER_KERNEL,
    OPERATION_COUNT,
};

struct step {
    const struct model *model;
    enum operation operation;
    enum clause clause;
    struct range range;
    int holder; /* For the operations from ENTER_MEMBER on, whose range is the holder's target. */
    double amount;
};

struct program {
    uint64_t random_state;
    /* When set, every directive is this model's, and its own runtime keeps the table. */
    const struct model *stock_model;
    union {
        double cells[CELL_COUNT];
        struct {
            double array[ARRAY_CELLS];
            struct holder holders[HOLDER_COUNT];
        };
    };
    struct reference reference;
    struct range open_regions[MAX_DEPTH];
    int depth;
    int steps_left;
};

/* draw.c */
int draw_below(struct program *program, int limit);
/* A step whose outcome the specifications define, given the reference's state. */
struct step draw_step(struct program *program);

/* compare.c */
void compare_start(struct program *program);
/* Fails unless host data, device data, presence and bytes moved are the reference's. */
void compare_with_reference(struct program *program);

/* listing.c: the steps so far, printed if the process ends in any way before listing_finish. */
void listing_start(int seed);
void listing_add(const struct step *step, int depth);
void listing_add_region_end(int depth);
void listing_finish(void);

#endif
