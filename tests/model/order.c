#include "order.h"

static cell_set clash(struct access one, struct access other) {
    return (one.writes & (other.reads | other.writes)) | (one.reads & other.writes);
}

static bool on_same_device(const struct event *one, const struct event *other) {
    return one->effects.device == other->effects.device;
}

/* A device's queues are shared by all threads, whereas a task belongs to its thread. */
static bool share_queues(const struct event *one, const struct event *other) {
    return one->step.front_end == other->step.front_end &&
           (is_openmp(one->step.front_end) ? one->step.thread == other->step.thread
                                           : on_same_device(one, other));
}

/* Whether the program itself makes `later` wait for `earlier`. */
static bool is_told_to_wait(const struct event *earlier, const struct event *later) {
    const struct step *step = &later->step;
    if (!is_deferred(&earlier->step) || !share_queues(earlier, later)) {
        return false;
    }
    return step->queue == earlier->step.queue || step->operation == FOLLOW ||
           (step->operation == WAIT && !step->queue);
}

static cell_set clash_in_data(const struct event *earlier, const struct event *later) {
    const struct effects *one = &earlier->effects, *other = &later->effects;
    cell_set cells = clash(one->memory, other->memory) & earlier->live;
    if (!earlier->step.queue && !later->step.queue && (one->pointer_use & other->pointer_use)) {
        cells &= ~pointer_cells();
    }
    return clash(one->host, other->host) | (on_same_device(earlier, later) ? cells : 0);
}

static bool clash_in_table(const struct event *earlier, const struct event *later) {
    const struct effects *one = &earlier->effects, *other = &later->effects;
    cell_set visits = (one->visited & (other->table.reads | other->table.writes)) |
                      (other->visited & (one->table.reads | one->table.writes)) |
                      (one->visited == other->visited ? 0 : one->visited & other->visited);
    /* An exit that is not the last stays so, unless it overtakes an enter. */
    return on_same_device(earlier, later) &&
           (clash(one->table, other->table) || visits || (one->raised & other->lowered));
}

/* If two visits share an entry, one may find the other's upload queued, and not wait for it. */
static bool clash_in_visit(const struct event *earlier, const struct event *later) {
    return (earlier->effects.visited & later->effects.visited) && share_queues(earlier, later) &&
           !is_openmp(later->step.front_end) && (earlier->step.queue || later->step.queue);
}

static bool must_be_issued_first(const struct event *earlier, const struct event *later) {
    enum operation operation = later->step.operation;
    return earlier->step.thread == later->step.thread || earlier->step.operation == MEET ||
           operation == MEET || clash_in_data(earlier, later) || clash_in_table(earlier, later) ||
           clash_in_visit(earlier, later) ||
           ((operation == WAIT || operation == FOLLOW) && is_told_to_wait(earlier, later));
}

static bool must_be_over_first(const struct event *earlier, const struct event *later) {
    return is_deferred(&earlier->step) &&
           (clash_in_data(earlier, later) || clash_in_visit(earlier, later) ||
            (is_task(&earlier->step) && clash_in_table(earlier, later)));
}

/* Whether copresent promises that `later` waits for deferred work that it clashes with. */
static bool is_promised_to_wait(const struct event *earlier, const struct event *later) {
    const struct step *first = &earlier->step, *second = &later->step;
    if (second->operation == HOST_WRITE || clash_in_visit(earlier, later)) {
        return false;
    }
    if (!is_task(first)) {
        return first->front_end != second->front_end ||
               (second->front_end == CALLS && !second->queue);
    }
    /* The two OpenMPs have one omp_target_memcpy. */
    bool is_own = first->front_end == second->front_end ||
                  (second->operation == READ_DEVICE && is_openmp(second->front_end));
    return !is_own && first->thread == second->thread &&
           (earlier->effects.named & later->effects.named);
}

/* The test asks for a device address before the step, and a lookup waits for nothing. */
static bool looks_up_too_early(const struct event *earlier, const struct event *later) {
    enum operation operation = later->step.operation;
    return (operation == ADDRESS_KERNEL || operation == READ_DEVICE) && is_task(&earlier->step) &&
           (earlier->effects.table.writes || earlier->effects.visited) &&
           must_be_over_first(earlier, later);
}

static step_set up_to(const struct order *order, int index) {
    return order->events[index].behind | step_bit(index);
}

static void find_issued(const struct order *order, struct event *event) {
    for (int index = order->count - 1; index >= 0; index--) {
        const struct event *earlier = &order->events[index];
        if (!(event->issued & step_bit(index)) && must_be_issued_first(earlier, event)) {
            event->issued |= earlier->issued | step_bit(index);
            event->known |= earlier->known;
        }
    }
}

/* False if some work that must be over first may not be. */
static bool find_waits(const struct order *order, struct event *event) {
    step_set needed = 0, awaited = 0, known_at_start = event->known;
    event->behind = event->known;
    for (int index = 0; index < order->count; index++) {
        const struct event *earlier = &order->events[index];
        if (!(event->issued & ~known_at_start & step_bit(index))) {
            continue;
        }
        if (looks_up_too_early(earlier, event)) {
            return false;
        }
        if (is_told_to_wait(earlier, event)) {
            event->behind |= up_to(order, index);
        } else if (!must_be_over_first(earlier, event)) {
            continue;
        } else if (!is_promised_to_wait(earlier, event)) {
            needed |= step_bit(index);
        } else if (is_task(&earlier->step)) {
            event->needs_added_wait = true;
            event->behind |= up_to(order, index);
            bool returns_early = (order->has_chains ? is_deferred : is_task)(&event->step);
            event->known |= returns_early ? 0 : up_to(order, index);
        } else {
            event->needs_added_wait = true;
            /* Neither step is sure to touch a pointer, nor one with no pieces anything. */
            if (earlier->effects.pieces == 1 && event->effects.pieces > 0 &&
                (clash_in_data(earlier, event) & ~pointer_cells())) {
                awaited |= up_to(order, index);
            }
        }
    }
    /* Of several pieces, it may be only the last that waits. Nor does the table wait at all. */
    step_set over = event->behind | (event->effects.pieces == 1 ? awaited : 0);
    for (int index = 0; needed && index < order->count; index++) {
        step_set enough = is_task(&order->events[index].step) ? event->behind : over;
        if (needed & ~enough & step_bit(index)) {
            return false;
        }
    }
    event->behind |= awaited;
    return true;
}

bool order_add(struct order *order, const struct step *step, const struct effects *effects) {
    struct event event = {.step = *step, .effects = *effects, .live = ~(cell_set)0};
    find_issued(order, &event);
    if (order->count == MAX_STEPS || !find_waits(order, &event)) {
        return false;
    }
    if (!is_deferred(step)) {
        event.known = event.behind | step_bit(order->count);
    }
    order->events[order->count++] = event;
    for (int index = 0; effects->removed && index < order->count; index++) {
        if (on_same_device(&order->events[index], &event)) {
            order->events[index].live &= ~effects->removed;
        }
    }
    return true;
}
