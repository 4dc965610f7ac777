#include "plan.h"

#include "front_end.h"

void planner_start(struct planner *planner, const struct setting *setting, struct plan *plan) {
    planner->setting = setting;
    planner->plan = plan;
    planner->order.has_chains = setting->has_chains;
    planner->order.count = plan->count = 0;
    reference_start(&planner->reference);
    memset(planner->threads, 0, sizeof planner->threads);
}

static bool is_expressible(const struct step *step) {
    bool has_queues = !is_openmp(step->front_end), has_kernels = step->front_end != CALLS;
    if (!model_has(front_ends[step->front_end]->model, step->clause)) {
        return false;
    }
    switch (step->operation) {
    case ENTER:
    case EXIT:
    case UPDATE:
        return true;
    case REGION:
    case REGION_END:
    case READ_DEVICE:
    case HOST_WRITE:
    case CHOOSE_DEVICE:
    case MEET:
        return !step->queue;
    case WAIT:
        return has_queues || !step->queue;
    case FOLLOW:
        return has_queues && step->queue;
    case ATTACH:
    case DETACH:
        return step->front_end == OPENACC || (step->front_end == CALLS && !step->queue);
    default:
        return has_kernels;
    }
}

/* A region's entry can be deleted under it; its end must then not meet part of another. */
static bool fits_open_regions(const struct planner *planner, const struct reference *reference,
                              int device) {
    const struct table *table = &reference->tables[device];
    for (int thread = 0; thread < MAX_THREADS; thread++) {
        bool is_there = planner->threads[thread].device == device;
        for (int level = 0; is_there && level < planner->threads[thread].depth; level++) {
            struct range open = planner->threads[thread].regions[level].range;
            const struct entry *entry = reference_entry(table, open.first);
            if (cells_of(open) & (entry ? ~entry->cells : table->present)) {
                return false;
            }
        }
    }
    return true;
}

static bool fits_thread(const struct planner *planner, const struct step *step) {
    int depth = planner->threads[step->thread].depth;
    switch (step->operation) {
    case REGION:
        return depth < MAX_DEPTH;
    case REGION_END:
        return depth > 0;
    case CHOOSE_DEVICE:
        /* libgomp forgets a thread's open regions when its device changes. */
        return depth == 0 && step->device != planner->threads[step->thread].device;
    default:
        return true;
    }
}

static void record(struct planner *planner, const struct event *event) {
    const struct table *table = &planner->reference.tables[event->effects.device];
    int index = planner->plan->count++;
    struct planned_step *planned = &planner->plan->steps[index];
    *planned = (struct planned_step){
        .step = event->step,
        .device = event->effects.device,
        .after = event->issued,
        .keeps = event->effects.keeps,
        .needs_added_wait = event->needs_added_wait,
        .host = planner->reference.host,
        .present = table->present,
        .entry_count = table->entry_count,
        .memory = table->memory,
    };
    for (int node = 0; node < NODE_COUNT; node++) {
        planned->is_attached[node] = table->attachments[node].is_attached;
    }
    if (planted_fault == REMOVAL_AWAITS_ITSELF && event->step.operation == EXIT &&
        (event->step.clause & FROM) && event->effects.removed) {
        planned->after |= step_bit(index);
    }
}

bool planner_add(struct planner *planner, struct step step) {
    __auto_type thread = &planner->threads[step.thread];
    if (!fits_thread(planner, &step)) {
        return false;
    }
    if (step.operation == REGION_END) {
        step = thread->regions[thread->depth - 1];
        step.operation = REGION_END;
    }
    if (!is_expressible(&step)) {
        return false;
    }
    int device = step.operation == CHOOSE_DEVICE ? step.device : thread->device;
    struct reference next = planner->reference;
    struct effects effects;
    if (!reference_take(&next, &step, device, &effects) ||
        !fits_open_regions(planner, &next, device) ||
        !order_add(&planner->order, &step, &effects)) {
        return false;
    }
    planner->reference = next;
    thread->device = device;
    if (step.operation == REGION) {
        thread->regions[thread->depth++] = step;
    } else if (step.operation == REGION_END) {
        thread->depth--;
    }
    record(planner, &planner->order.events[planner->order.count - 1]);
    return true;
}

static step_set known_to_anyone(const struct order *order) {
    step_set known = 0;
    for (int index = 0; index < order->count; index++) {
        known |= order->events[index].known;
    }
    return known;
}

static bool add_plain(struct planner *planner, int thread, enum front_end front_end,
                      enum operation operation) {
    return planner_add(planner, (struct step){thread, front_end, operation, .repeats = 1});
}

static bool go_to_device(struct planner *planner, int thread, enum front_end front_end,
                         int device) {
    struct step step = {thread, front_end, CHOOSE_DEVICE, .device = device, .repeats = 1};
    return planner->threads[thread].device == device || planner_add(planner, step);
}

/* Leaves out a queue on another device if its thread cannot go there yet. */
static bool wait_for_all_work(struct planner *planner) {
    bool is_complete = true;
    for (int index = 0; index < planner->order.count; index++) {
        const struct event *event = &planner->order.events[index];
        const struct step *step = &event->step;
        if (is_deferred(step) && !(known_to_anyone(&planner->order) & step_bit(index))) {
            is_complete &= (is_task(step) || go_to_device(planner, step->thread, step->front_end,
                                                          event->effects.device)) &&
                           add_plain(planner, step->thread, step->front_end, WAIT);
        }
    }
    return is_complete;
}

static bool meet_if_threaded(struct planner *planner, enum front_end front_end) {
    for (int index = 0; index < planner->order.count; index++) {
        if (planner->order.events[index].step.thread != 0) {
            return add_plain(planner, 0, front_end, MEET);
        }
    }
    return true;
}

static bool end_regions(struct planner *planner, enum front_end front_end) {
    bool has_met = false;
    for (int thread = 0; thread < MAX_THREADS; thread++) {
        while (planner->threads[thread].depth > 0) {
            if (add_plain(planner, thread, front_end, REGION_END)) {
                continue;
            }
            if (has_met || !meet_if_threaded(planner, front_end)) {
                return false;
            }
            has_met = true;
        }
    }
    return true;
}

static bool empty_tables(struct planner *planner, enum front_end front_end) {
    for (int device = 0; device < MAX_DEVICES; device++) {
        const struct table *table = &planner->reference.tables[device];
        while (table->present) {
            /* Nodes go first, while their pointers are as the program left them. */
            int last = 63 - __builtin_clzll(table->present);
            struct step read = {0, front_end, READ_DEVICE, .repeats = 1,
                                .range = range_of(reference_entry(table, last)->cells)};
            struct step removal = {0, front_end, EXIT, DELETE, read.range, .repeats = 1};
            if (!go_to_device(planner, 0, front_end, device) || !planner_add(planner, read) ||
                !planner_add(planner, removal)) {
                return false;
            }
        }
    }
    return true;
}

/* A visit copies nothing if it happens to find another's entry. */
static void allow_for_shared_visits(struct order *order) {
    for (int index = 0; index < order->count; index++) {
        struct event *event = &order->events[index];
        struct effects *effects = &event->effects;
        bool may_share = false;
        for (int each = 0; effects->visited && each < order->count; each++) {
            const struct event *other = &order->events[each];
            may_share |= each != index && other->effects.visited == effects->visited &&
                         (other->step.thread != event->step.thread || is_task(&other->step) ||
                          is_task(&event->step));
        }
        int visited = __builtin_popcountll(effects->visited) * event->step.repeats;
        if (event->step.operation == UPDATE) {
            effects->perhaps_moved[TO] *= may_share;
        } else if (may_share) {
            effects->moved[TO] -= visited;
            effects->perhaps_moved[TO] += visited;
        }
    }
}

static void find_what_is_settled(const struct order *order, int index,
                                 struct planned_step *planned) {
    const struct event *event = &order->events[index];
    planned->settled = ~(cell_set)0;
    for (int each = 0; each < order->count; each++) {
        const struct event *other = &order->events[each];
        const struct effects *effects = &other->effects;
        if (other->issued & step_bit(index)) {
            continue;
        }
        bool is_over = event->known & step_bit(each);
        bool has_returned = each == index || (event->issued & step_bit(each));
        bool has_counted = is_task(&other->step) ? is_over : has_returned;
        planned->host.defined &= is_over ? ~(cell_set)0 : ~effects->host.writes;
        if (effects->device != planned->device) {
            continue;
        }
        planned->settled &= has_counted ? ~(cell_set)0 : ~(effects->table.writes | effects->visited);
        for (int direction = TO; direction <= FROM; direction++) {
            int moved = effects->moved[direction];
            planned->moved[direction].least += has_counted ? moved : 0;
            planned->moved[direction].most += moved + effects->perhaps_moved[direction];
        }
    }
}

bool planner_finish(struct planner *planner) {
    enum front_end front_end = planner->setting->is_stock ? planner->setting->stock : OPENACC;
    wait_for_all_work(planner);
    if (!end_regions(planner, front_end) || !wait_for_all_work(planner) ||
        !meet_if_threaded(planner, front_end) || !empty_tables(planner, front_end)) {
        return false;
    }
    allow_for_shared_visits(&planner->order);
    for (int index = 0; index < planner->plan->count; index++) {
        find_what_is_settled(&planner->order, index, &planner->plan->steps[index]);
    }
    return true;
}

bool plan_program(const struct setting *setting, struct program *program, struct plan *plan) {
    static struct planner planner;
    planner_start(&planner, setting, plan);
    for (int index = 0; index < program->count; index++) {
        planner_add(&planner, program->steps[index]);
    }
    program->count = plan->count;
    for (int index = 0; index < program->count; index++) {
        program->steps[index] = plan->steps[index].step;
    }
    plan->has_teams = program->has_teams;
    plan->is_pinned = program->is_pinned;
    return planner_finish(&planner);
}
