/* A plan is a program with a defined outcome, and with what must be seen after each step. */
#ifndef COPRESENT_TESTS_PLAN_H
#define COPRESENT_TESTS_PLAN_H

#include "order.h"

enum { MAX_DEPTH = 3 };

/* For holds. Short ones keep a sweep quick; long ones outlast a slow step. */
enum { USUAL_PATIENCE = 2, LONG_PATIENCE = 12 };

/* What programs may be made of. */
struct setting {
    int device_count;
    bool has_chains;
    /* Every step is `stock`'s, and its own runtime keeps the table. That checks the reference. */
    bool is_stock;
    enum front_end stock;
};

struct bounds {
    int least;
    int most;
};

struct planned_step {
    struct step step;
    int device;
    step_set after; /* The steps that must have returned before it starts. */
    bool keeps;
    bool needs_added_wait;

    /* Only what no unfinished step can change is defined, or settled. */
    struct memory host;
    cell_set settled;
    cell_set present;
    int entry_count;
    struct bounds moved[FROM + 1]; /* Cells, since the program began. */

    /* For READ_DEVICE. */
    struct memory memory;
    bool is_attached[NODE_COUNT];
};

struct plan {
    bool has_teams;
    bool is_pinned;
    int patience;
    int count;
    struct planned_step steps[MAX_STEPS];
};

struct planner {
    const struct setting *setting;
    struct plan *plan;
    struct reference reference;
    struct order order;
    struct {
        int device;
        int depth;
        struct step regions[MAX_DEPTH];
    } threads[MAX_THREADS];
};

void planner_start(struct planner *planner, const struct setting *setting, struct plan *plan);
/* False, with no change, if the step's outcome would not be defined. */
bool planner_add(struct planner *planner, struct step step);
/* Adds steps that wait for all work, end all regions, and read and remove all entries. False if
 * that is not possible. */
bool planner_finish(struct planner *planner);

/* Plans the program, and takes out of it the steps that are not defined. */
bool plan_program(const struct setting *setting, struct program *program, struct plan *plan);

/* draw.c */
void draw_program(const struct setting *setting, uint64_t seed, struct program *program,
                  struct plan *plan);

/* listing.c */
void print_plan(FILE *out, const struct plan *plan);

#endif
