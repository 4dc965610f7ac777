/* Compares what a program can observe with the plan. Only READ_DEVICE may wait for anything. */
#include <inttypes.h>

#include "check_status.h"
#include "run.h"

/* Exit handlers would run under the other threads. */
#define DIFFER(index, format, ...)                                                                 \
    (fprintf(stderr, "after step %d, " format "\n", index, __VA_ARGS__), _exit(EXIT_CHECK_FAILED))

static copresent_statistics statistics(void) {
    copresent_statistics totals = {.struct_size = sizeof totals};
    CHECK_OK(copresent_get_statistics(&totals));
    return totals;
}

void compare_start(struct run *run, int device) {
    copresent_statistics totals = statistics();
    run->bytes_at_start[device][TO] = totals.bytes_to_device;
    run->bytes_at_start[device][FROM] = totals.bytes_to_host;
}

static const struct model *observer(const struct run *run, enum front_end choice) {
    return front_ends[run->setting->is_stock ? run->setting->stock : choice]->model;
}

void *device_address_of(const struct run *run, int cell) {
    return observer(run, CALLS)->device_address(&run->cells->all[cell]);
}

static void compare_totals(const struct run *run, int index) {
    const struct planned_step *planned = &run->plan->steps[index];
    copresent_statistics totals = statistics();
    for (int direction = TO; direction <= FROM; direction++) {
        uint64_t bytes = (direction == TO ? totals.bytes_to_device : totals.bytes_to_host) -
                         run->bytes_at_start[planned->device][direction];
        uint64_t least = planned->moved[direction].least * sizeof(uint64_t);
        uint64_t most = planned->moved[direction].most * sizeof(uint64_t);
        if (bytes < least || bytes > most) {
            DIFFER(index, "%" PRIu64 " bytes have gone to the %s, not %" PRIu64 " to %" PRIu64,
                   bytes, direction == TO ? "device" : "host", least, most);
        }
    }
    if (!~planned->settled && totals.live_mappings != (uint64_t)planned->entry_count) {
        DIFFER(index, "there are %" PRIu64 " entries, not %d", totals.live_mappings,
               planned->entry_count);
    }
}

static void compare_cells(int index, const char *side, const uint64_t *actual,
                          const struct memory *expected, struct range range) {
    for (int cell = range.first; cell < range.first + range.count; cell++) {
        if ((expected->defined & cell_bit(cell)) && actual[cell] != expected->values[cell]) {
            DIFFER(index, "%s cell %d is %" PRIu64 ", not %" PRIu64, side, cell, actual[cell],
                   expected->values[cell]);
        }
    }
}

static void compare_pointer(const struct run *run, int index, const char *side, int node,
                            const uint64_t *actual, bool is_attached) {
    void *host = &run->cells->all[target_cell(node)];
    void *expected = is_attached ? device_address_of(run, target_cell(node)) : host;
    if (actual != expected) {
        DIFFER(index, "node%d.values on the %s is %p, not the %s address %p", node, side,
               (void *)actual, is_attached ? "device" : "host", expected);
    }
}

/* Both ends of the step's range, their neighbours, and a cell that changes from step to step. */
static void compare_presence(const struct run *run, int index) {
    const struct planned_step *planned = &run->plan->steps[index];
    const struct model *model = observer(run, index % FRONT_END_COUNT);
    int first = planned->step.range.first, end = first + planned->step.range.count;
    int cells[] = {first - 1, first, end - 1, end, planned->step.amount};
    for (size_t each = 0; each < COUNT_OF(cells); each++) {
        int cell = (cells[each] + CELL_COUNT) % CELL_COUNT;
        bool expected = planned->present & cell_bit(cell);
        if ((planned->settled & cell_bit(cell)) &&
            model->is_present(&run->cells->all[cell]) != expected) {
            DIFFER(index, "%s finds cell %d %s", model->name, cell,
                   expected ? "absent" : "present");
        }
    }
}

void compare_after_step(const struct run *run, int index) {
    const struct planned_step *planned = &run->plan->steps[index];
    compare_cells(index, "host", run->cells->all, &planned->host, (struct range){0, CELL_COUNT});
    for (int node = 0; node < NODE_COUNT; node++) {
        compare_pointer(run, index, "host", node, run->cells->nodes[node].values, false);
    }
    compare_presence(run, index);
    if (!run->setting->is_stock) {
        compare_totals(run, index);
    }
}

void compare_device_memory(const struct run *run, int index) {
    const struct planned_step *planned = &run->plan->steps[index];
    const struct model *model = front_ends[planned->step.front_end]->model;
    struct range range = planned->step.range;
    union cells copy;
    void *address = device_address_of(run, range.first);
    if (!address) {
        DIFFER(index, "cell %d has no device address", range.first);
    }
    model->read_device(&copy.all[range.first], address, range.count * sizeof(uint64_t));
    compare_cells(index, "device", copy.all, &planned->memory, range);
    for (int node = 0; node < NODE_COUNT; node++) {
        if (cells_of(range) & cell_bit(pointer_cell(node))) {
            compare_pointer(run, index, "device", node, copy.nodes[node].values,
                            planned->is_attached[node]);
        }
    }
}
