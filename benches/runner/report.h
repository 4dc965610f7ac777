/* The table and the CSV file. Each row is written as soon as it is known. */
#ifndef REPORT_H
#define REPORT_H

#include "experiment.h"

enum unit { NANOSECONDS, BYTES, TRANSFER_RATE /* The row's size over a time. */ };

/* Each compares our median with the best peer's. */
struct target {
    enum { SPEED_UP, TIME_RATIO, ADDED, AMOUNT } kind;
    bool has_limit;
    double limit;
};

static inline struct target faster_by(double factor) {
    return (struct target){SPEED_UP, true, factor};
}

static inline struct target within(double factor) {
    return (struct target){TIME_RATIO, true, factor};
}

static inline struct target adds_at_most(double nanoseconds) {
    return (struct target){ADDED, true, nanoseconds};
}

static inline struct target at_most(double amount) {
    return (struct target){AMOUNT, true, amount};
}

/* The comparison is shown on the CPU device too, but not judged. */
static inline struct target on_gpu(struct target target) {
    target.has_limit = ON_GPU;
    return target;
}

struct figure {
    const struct contender *contender;
    enum metric metric;
    const char *label; /* If not the contender's. */
};

static inline struct figure figure(const struct contender *contender, enum metric metric) {
    return (struct figure){contender, metric, NULL};
}

static inline struct figure labelled(const char *label, const struct contender *contender,
                                     enum metric metric) {
    return (struct figure){contender, metric, label};
}

enum { MAX_FIGURES = 3 };

struct row {
    const char *title;
    size_t size; /* Entries or bytes. */
    enum unit unit;
    struct target target;
    struct figure ours;
    struct figure peers[MAX_FIGURES];
    struct figure context[MAX_FIGURES]; /* Shown, but not compared with. */
};

/* `csv_path` may be null. */
void report_begin(const char *csv_path);
void report_group(const char *name, const char *heading);

/* Sizes are shown as counts in the groups that call this, and otherwise as bytes. */
void report_sizes_as(const char *noun);
void report_row(struct row row);
void report_end(void);

#endif
