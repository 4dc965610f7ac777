/* The reference: one present table, written as plainly as possible, over a row of 8-byte cells. */
#ifndef COPRESENT_TESTS_REFERENCE_H
#define COPRESENT_TESTS_REFERENCE_H

#include <stdint.h>

#include "models/model.h"

enum {
    HOLDER_COUNT = 2,
    HOLDER_CELLS = sizeof(struct holder) / sizeof(double),
    ARRAY_CELLS = 48,
    CELL_COUNT = ARRAY_CELLS + HOLDER_COUNT * HOLDER_CELLS,
};

struct range {
    int first;
    int count;
};

enum lifetime { DYNAMIC, STRUCTURED };

struct entry {
    struct range range;
    int counts[2]; /* By `enum lifetime`. */
};

/* Where the device copy of a holder's pointer leads. */
enum pointee { HOST_TARGET, DEVICE_TARGET, REMOVED_TARGET };

struct attachment {
    enum pointee pointee;
    int count;
    /* A model that restores pointers has attached this one. */
    bool restores;
};

/* A cell whose value is undefined, such as device memory that was never written, holds NaN. */
struct reference {
    double host[CELL_COUNT];
    double device[CELL_COUNT];
    struct entry *entry_of[CELL_COUNT]; /* Null where absent. */
    struct entry entries[CELL_COUNT];   /* By first cell. */
    struct attachment attachments[HOLDER_COUNT];
    uint64_t bytes_to_device;
    uint64_t bytes_to_host;
};

enum presence { ABSENT, CONTAINED, PARTIAL };

/* A holder's own cells, the one that is its pointer, and the first cell that this points to. */
struct range holder_range(int holder);
int pointer_cell(int holder);
int target_cell(int holder);

bool range_contains(struct range outer, struct range inner);
bool ranges_overlap(struct range one, struct range other);

enum presence reference_presence(const struct reference *table, struct range range);
int reference_entry_count(const struct reference *table);

void reference_enter(struct reference *table, enum lifetime lifetime, enum clause clause,
                     struct range range);
void reference_exit(struct reference *table, enum lifetime lifetime, enum clause clause,
                    struct range range);
void reference_update(struct reference *table, enum clause clause, struct range range);
void reference_add(struct reference *table, struct range range, double amount);
void reference_attach(struct reference *table, const struct model *model, int holder);
void reference_detach(struct reference *table, const struct model *model, int holder);

#endif
