/* The groups of rows, and the contenders that several of them share. */
#ifndef GROUPS_H
#define GROUPS_H

#include "report.h"

enum { KIB = 1 << 10, MIB = 1 << 20 };

void lookup_rows(void);
void thread_rows(void);
void scaling_rows(void);
void growth_rows(void);

void create_rows(void);
void large_transfer_rows(void);
void one_core_rows(void);
void pinned_rows(void);
void sweep_rows(void);
void strided_rows(void);

void step_rows(void);
void loop_rows(void);

void kernel_rows(void);
void handover_rows(void);
void hook_rows(void);
void pipeline_rows(void);
void startup_rows(void);
void tool_rows(void);

enum model { OPENACC, OPENMP, MODEL_COUNT };

/* A program in one model, served by its own runtime or by copresent. */
struct contender runtime_alone(enum model model);
struct contender under_copresent(enum model model);

struct contender c_interface(void);

/* Runs in a worker that nothing of copresent is loaded into. */
struct contender bare_driver(const char *label, const char *case_name, unsigned flags);

/* All four ways to run the same directives. */
struct both_models {
    struct contender ours[MODEL_COUNT];
    struct contender peers[MODEL_COUNT];
};

struct both_models both_models(unsigned flags);

#define PAIR_OF(models, model) &(models).ours[model], &(models).peers[model]
#define EACH_OF(models) PAIR_OF(models, OPENACC), PAIR_OF(models, OPENMP)

/* Reports `row` once per model: against that model's runtime, or against the faster of the two. */
enum opponent { OWN_RUNTIME, EITHER_RUNTIME };
void report_both(struct row row, const struct both_models *models, enum metric metric,
                 enum opponent opponent);

#endif
