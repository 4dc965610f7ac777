/* Draws a random program. Each has a style of its own, since a fault that takes four particular
 * steps is rare where all kinds are equally likely. */
#include "plan.h"

enum { DRAWN_STEPS = 50, MAX_ATTEMPTS = 2000, MAX_NEW_CELLS = 12, MAX_REPEATS = 60 };

struct drawing {
    uint64_t random_state;
    struct planner planner;
    /* The style. */
    int thread_count;
    int device_count;
    int deferred_in_8;
    int front_end_weights[FRONT_END_COUNT];
    int operation_weights[OPERATION_COUNT];
    bool has_nodes;
};

#define DRAW_FROM(drawing, choices) (choices)[below(drawing, COUNT_OF(choices))]

/* Knuth's 64-bit linear congruential generator, so that a seed means the same everywhere. */
static int below(struct drawing *drawing, int limit) {
    drawing->random_state = drawing->random_state * 6364136223846793005u + 1442695040888963407u;
    return (drawing->random_state >> 33) % limit;
}

static int between(struct drawing *drawing, int low, int high) {
    return low + below(drawing, high - low + 1);
}

static bool one_in(struct drawing *drawing, int chances) {
    return below(drawing, chances) == 0;
}

static int weighted(struct drawing *drawing, const int *weights, int count) {
    int total = 0, index = 0;
    for (int each = 0; each < count; each++) {
        total += weights[each];
    }
    for (int left = below(drawing, total); left >= weights[index]; index++) {
        left -= weights[index];
    }
    return index;
}

static void draw_style(struct drawing *drawing, const struct setting *setting) {
    static const int usual_weights[OPERATION_COUNT] = {
        [ENTER] = 6,          [EXIT] = 6,           [UPDATE] = 4,        [REGION] = 2,
        [REGION_END] = 3,     [KERNEL] = 6,         [COMBINE] = 4,       [UNNAMED_KERNEL] = 2,
        [ADDRESS_KERNEL] = 2, [READ_DEVICE] = 2,    [HOST_WRITE] = 3,    [WAIT] = 2,
        [FOLLOW] = 1,         [CHOOSE_DEVICE] = 3,  [ENTER_MEMBER] = 4,  [EXIT_MEMBER] = 4,
        [ATTACH] = 4,         [DETACH] = 4,         [MEMBER_KERNEL] = 3, [MEMBER_COMBINE] = 3,
        [POINTER_KERNEL] = 6,
    };
    static const int scales[] = {0, 1, 1, 3}, deferred_in_8[] = {0, 2, 4, 6};
    /* The runtimes' own attach rules differ from each other, and so from the reference. */
    bool has_nodes = !setting->is_stock && one_in(drawing, 2);
    drawing->thread_count = one_in(drawing, 2) ? 1 : between(drawing, 2, MAX_THREADS);
    drawing->device_count = one_in(drawing, 4) ? setting->device_count : 1;
    drawing->deferred_in_8 = DRAW_FROM(drawing, deferred_in_8);
    for (int each = 0; each < FRONT_END_COUNT; each++) {
        drawing->front_end_weights[each] = setting->is_stock ? 0 : DRAW_FROM(drawing, scales);
    }
    drawing->front_end_weights[setting->is_stock ? (int)setting->stock : below(drawing, CALLS)]++;
    for (int each = 0; each < OPERATION_COUNT; each++) {
        int scale = each <= EXIT ? between(drawing, 1, 3) : DRAW_FROM(drawing, scales);
        bool is_left_out = (each >= ENTER_MEMBER && !has_nodes) ||
                           ((each == WAIT || each == FOLLOW) && !drawing->deferred_in_8);
        drawing->operation_weights[each] = is_left_out ? 0 : usual_weights[each] * scale;
    }
    drawing->operation_weights[REGION_END] = drawing->operation_weights[REGION] * 3 / 2;
    drawing->operation_weights[MEET] = drawing->thread_count > 1 ? below(drawing, 3) : 0;
    drawing->has_nodes = has_nodes;
}

static struct range draw_part(struct drawing *drawing, struct range whole) {
    int count = between(drawing, 1, whole.count < MAX_NEW_CELLS ? whole.count : MAX_NEW_CELLS);
    return (struct range){whole.first + below(drawing, whole.count - count + 1), count};
}

/* One of the last few steps' ranges, an entry or a section of either, or a range anywhere. */
static struct range draw_range(struct drawing *drawing, int thread) {
    const struct planner *planner = &drawing->planner;
    const struct table *table = &planner->reference.tables[planner->threads[thread].device];
    const struct entry *entry = reference_entry(table, below(drawing, ARRAY_CELLS));
    int recent = planner->plan->count - between(drawing, 1, 3);
    struct range range = entry ? range_of(entry->cells) : (struct range){0};
    if (recent >= 0 && one_in(drawing, 2)) {
        range = planner->plan->steps[recent].step.range;
    }
    if (range.count == 0 || range.first >= ARRAY_CELLS) {
        return draw_part(drawing, (struct range){0, ARRAY_CELLS});
    }
    return one_in(drawing, 3) ? draw_part(drawing, range) : range;
}

static enum clause draw_clause(struct drawing *drawing, enum operation operation) {
    static const enum clause enters[] = {TO, TO, TO, ALLOC, ALWAYS_TO};
    static const enum clause exits[] = {FROM, FROM, RELEASE, ALWAYS_FROM, DELETE, DELETE_FROM};
    static const enum clause updates[] = {TO, FROM}, detaches[] = {RELEASE, RELEASE, DELETE};
    static const enum clause constructs[] = {TOFROM, TOFROM,        TO,     FROM,
                                             ALLOC,  ALWAYS_TOFROM, PRESENT};
    switch (operation) {
    case ENTER:
        return DRAW_FROM(drawing, enters);
    case EXIT:
        return DRAW_FROM(drawing, exits);
    case UPDATE:
        return DRAW_FROM(drawing, updates);
    case DETACH:
        return DRAW_FROM(drawing, detaches);
    case REGION:
    case KERNEL:
        return DRAW_FROM(drawing, constructs);
    case COMBINE:
    case MEMBER_KERNEL:
    case MEMBER_COMBINE:
        return TOFROM;
    case ENTER_MEMBER:
        return TO;
    case EXIT_MEMBER:
        return FROM;
    default:
        return ALLOC;
    }
}

static void draw_data(struct drawing *drawing, struct step *step) {
    struct range member = {target_cell(step->node), between(drawing, 3, 6)};
    switch (step->operation) {
    case ENTER:
    case EXIT:
    case UPDATE:
    case REGION:
    case READ_DEVICE:
    case HOST_WRITE:
        step->range = drawing->has_nodes && one_in(drawing, step->operation == EXIT ? 8 : 3)
                          ? node_range(step->node)
                          : draw_range(drawing, step->thread);
        break;
    case COMBINE:
    case MEMBER_COMBINE:
        step->source = step->operation == COMBINE ? draw_range(drawing, step->thread) : member;
        /* fall through */
    case KERNEL:
    case UNNAMED_KERNEL:
    case ADDRESS_KERNEL:
        step->range = draw_range(drawing, step->thread);
        break;
    case CHOOSE_DEVICE:
        step->device = below(drawing, drawing->device_count);
        break;
    default:
        step->range = step->operation >= ENTER_MEMBER ? member : (struct range){0};
    }
}

static struct step draw_step(struct drawing *drawing, int thread, enum operation operation) {
    struct step step = {.thread = thread, .operation = operation, .repeats = 1};
    step.front_end = weighted(drawing, drawing->front_end_weights, FRONT_END_COUNT);
    step.clause = draw_clause(drawing, operation);
    step.node = below(drawing, NODE_COUNT);
    step.amount = between(drawing, 1, 999);
    if (below(drawing, 8) < drawing->deferred_in_8) {
        step.queue = one_in(drawing, 4) ? 2 : 1;
        step.is_held = is_deferred(&step) && step.front_end != GCC_OPENMP && one_in(drawing, 2);
    }
    draw_data(drawing, &step);
    return step;
}

/* All threads set out together, and each maps, reads or updates the same data many times. */
static void draw_race(struct drawing *drawing, struct step meeting) {
    bool is_on_node = drawing->has_nodes && one_in(drawing, 2);
    enum operation reading = is_on_node ? MEMBER_COMBINE : COMBINE;
    struct step shared = draw_step(drawing, 0, reading);
    if (is_on_node) {
        struct step enter = {0, OPENACC, ENTER, TO, node_range(shared.node), .repeats = 1};
        planner_add(&drawing->planner, enter);
        enter.range = shared.source;
        planner_add(&drawing->planner, enter);
    }
    planner_add(&drawing->planner, meeting);
    int repeats = between(drawing, 2, MAX_REPEATS);
    cell_set taken = cells_of(shared.source);
    for (int thread = 0; thread < drawing->thread_count; thread++) {
        for (int attempt = 0; attempt < 8; attempt++) {
            bool updates = thread > 0 && one_in(drawing, 5);
            struct step step = draw_step(drawing, thread, updates ? UPDATE : reading);
            step.node = shared.node;
            step.repeats = is_task(&step) ? 2 : repeats;
            if (updates) {
                step.range = is_on_node ? node_range(shared.node) : shared.source;
            } else {
                step.source = shared.source;
            }
            if ((updates || !(cells_of(step.range) & taken)) &&
                planner_add(&drawing->planner, step)) {
                taken |= cells_of(step.range);
                break;
            }
        }
    }
}

static void draw_steps(struct drawing *drawing) {
    const struct plan *plan = drawing->planner.plan;
    int thread = 0;
    for (int attempt = 0; attempt < MAX_ATTEMPTS && plan->count < DRAWN_STEPS; attempt++) {
        thread = one_in(drawing, 4) ? below(drawing, drawing->thread_count) : thread;
        int operation = weighted(drawing, drawing->operation_weights, OPERATION_COUNT);
        struct step step = draw_step(drawing, thread, operation);
        if (operation != MEET) {
            planner_add(&drawing->planner, step);
        } else if (!step.queue) {
            draw_race(drawing, step);
        }
    }
}

void draw_program(const struct setting *setting, uint64_t seed, struct program *program,
                  struct plan *plan) {
    static struct drawing drawing;
    /* Neighbouring seeds must not begin alike. */
    drawing.random_state = seed * 0x9e3779b97f4a7c15u;
    drawing.random_state ^= drawing.random_state >> 29;
    do {
        draw_style(&drawing, setting);
        planner_start(&drawing.planner, setting, plan);
        draw_steps(&drawing);
        program->has_teams = plan->has_teams = !one_in(&drawing, 4);
        program->is_pinned = plan->is_pinned = one_in(&drawing, 2);
        program->count = plan->count;
        for (int index = 0; index < plan->count; index++) {
            program->steps[index] = plan->steps[index].step;
        }
    } while (!planner_finish(&drawing.planner));
}
