/* Draws the steps of a random program. */
#include "program.h"

/* Anything smaller may be a scalar, which a kernel leaves to its own runtime. */
enum { MIN_CELLS = 3, MAX_NEW_CELLS = 16 };

#define DRAW_FROM(program, choices) (choices)[draw_below(program, COUNT_OF(choices))]

/* Knuth's 64-bit linear congruential generator, so that a seed means the same everywhere. */
int draw_below(struct program *program, int limit) {
    program->random_state = program->random_state * 6364136223846793005u + 1442695040888963407u;
    return (program->random_state >> 33) % limit;
}

static int draw_between(struct program *program, int low, int high) {
    return low + draw_below(program, high - low + 1);
}

/* A whole entry, a section of one, or a range anywhere. */
static struct range draw_array_range(struct program *program) {
    const struct entry *entry = program->reference.entry_of[draw_below(program, ARRAY_CELLS)];
    if (entry && draw_below(program, 2)) {
        return entry->range;
    }
    struct range bounds = entry ? entry->range : (struct range){0, ARRAY_CELLS};
    int count = draw_between(program, MIN_CELLS, entry ? bounds.count : MAX_NEW_CELLS);
    return (struct range){bounds.first + draw_below(program, bounds.count - count + 1), count};
}

static enum clause draw_clause(struct program *program, enum operation operation) {
    static const enum clause enters[] = {TO, TO, TO, ALLOC, ALWAYS_TO};
    static const enum clause exits[] = {FROM, FROM, RELEASE, ALWAYS_FROM, DELETE, DELETE_FROM};
    static const enum clause updates[] = {TO, FROM};
    static const enum clause constructs[] = {TOFROM, TOFROM,        TO,     FROM,
                                             ALLOC,  ALWAYS_TOFROM, PRESENT};
    switch (operation) {
    case ENTER:
        return DRAW_FROM(program, enters);
    case EXIT:
        return DRAW_FROM(program, exits);
    case UPDATE:
        return DRAW_FROM(program, updates);
    case REGION:
    case KERNEL:
        return DRAW_FROM(program, constructs);
    default:
        return ALLOC;
    }
}

static struct step draw_any_step(struct program *program) {
    struct step step;
    step.model = program->stock_model ? program->stock_model : DRAW_FROM(program, models);
    step.operation = draw_below(program, OPERATION_COUNT);
    step.clause = draw_clause(program, step.operation);
    step.holder = draw_below(program, HOLDER_COUNT);
    step.amount = draw_between(program, 1, 1000);
    if (step.operation >= ENTER_MEMBER) {
        step.range = (struct range){target_cell(step.holder), draw_between(program, MIN_CELLS, 8)};
    } else if (step.operation <= REGION && draw_below(program, 4) == 0) {
        step.range = holder_range(step.holder);
    } else {
        step.range = draw_array_range(program);
    }
    return step;
}

/* An LLVM region's entry can be deleted under it; its end must then not meet part of another. */
static bool fits_open_regions(const struct program *program, struct range range) {
    for (int level = 0; level < program->depth; level++) {
        struct range open = program->open_regions[level];
        if (ranges_overlap(range, open) && !range_contains(range, open)) {
            return false;
        }
    }
    return true;
}

static bool may_create(const struct program *program, const struct step *step) {
    /* A holder that is not copied in would bring an undefined pointer back to the host. */
    bool is_holder = step->range.first >= ARRAY_CELLS;
    return step->clause != PRESENT && (!is_holder || (step->clause & TO)) &&
           fits_open_regions(program, step->range);
}

static bool is_defined(const struct program *program, const struct step *step) {
    const struct reference *table = &program->reference;
    enum presence presence = reference_presence(table, step->range);
    if (presence == PARTIAL || !model_has(step->model, step->clause)) {
        return false;
    }
    bool may_map = presence == CONTAINED || may_create(program, step);
    struct attachment attachment = table->attachments[step->holder];
    /* The runtimes' own attach rules differ from each other, and so from the reference. */
    bool may_attach = !program->stock_model && table->entry_of[pointer_cell(step->holder)];
    switch (step->operation) {
    case ENTER:
    case KERNEL:
        return may_map;
    case REGION:
        return may_map && program->depth < MAX_DEPTH;
    case UNNAMED_KERNEL:
        return presence == CONTAINED;
    case ENTER_MEMBER:
    case MEMBER_KERNEL:
        return may_map && may_attach;
    case EXIT_MEMBER:
        return attachment.pointee != HOST_TARGET;
    case POINTER_KERNEL:
        return presence == CONTAINED && attachment.pointee == DEVICE_TARGET;
    default:
        return true;
    }
}

struct step draw_step(struct program *program) {
    struct step step;
    do {
        step = draw_any_step(program);
    } while (!is_defined(program, &step));
    return step;
}
