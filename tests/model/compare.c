/* Compares what a program can observe with the reference. */
#include <math.h>

#include "check_status.h"
#include "program.h"

static copresent_statistics statistics(void) {
    copresent_statistics totals = {.struct_size = sizeof totals};
    CHECK_OK(copresent_get_statistics(&totals));
    return totals;
}

/* Also called after each comparison, whose own reads of the device are not the program's. */
void compare_start(struct program *program) {
    if (!program->stock_model) {
        copresent_statistics totals = statistics();
        program->reference.bytes_to_device = totals.bytes_to_device;
        program->reference.bytes_to_host = totals.bytes_to_host;
    }
}

static void compare_totals(const struct reference *table) {
    copresent_statistics totals = statistics();
    CHECK_EQUAL(totals.bytes_to_device, table->bytes_to_device);
    CHECK_EQUAL(totals.bytes_to_host, table->bytes_to_host);
    CHECK_EQUAL(totals.live_mappings, (uint64_t)reference_entry_count(table));
}

static void compare_cells(const char *side, const double *actual, const double *expected,
                          struct range range) {
    for (int cell = range.first; cell < range.first + range.count; cell++) {
        if (!isnan(expected[cell]) && actual[cell] != expected[cell]) {
            FAIL("%s cell %d is %g, not %g", side, cell, actual[cell], expected[cell]);
        }
    }
}

static void compare_presence(struct program *program, const struct model *observer) {
    for (int cell = 0; cell < CELL_COUNT; cell++) {
        bool expected = program->reference.entry_of[cell];
        if (observer->is_present(&program->cells[cell]) != expected) {
            FAIL("%s finds cell %d %s", observer->name, cell, expected ? "absent" : "present");
        }
    }
}

static void compare_device(struct program *program, const struct model *observer) {
    const struct reference *table = &program->reference;
    double device[CELL_COUNT];
    for (int cell = 0; cell < CELL_COUNT; cell++) {
        if (table->entry_of[cell] == &table->entries[cell]) {
            struct range range = table->entries[cell].range;
            void *address = observer->device_address(&program->cells[cell]);
            observer->read_device(&device[cell], address, range.count * sizeof(double));
            compare_cells("device", device, table->device, range);
        }
    }
    for (int holder = 0; holder < HOLDER_COUNT; holder++) {
        struct attachment attachment = table->attachments[holder];
        if (table->entry_of[pointer_cell(holder)] && attachment.pointee != REMOVED_TARGET) {
            void *target = &program->cells[target_cell(holder)];
            void *pointer;
            memcpy(&pointer, &device[pointer_cell(holder)], sizeof pointer);
            bool is_attached = attachment.pointee == DEVICE_TARGET;
            CHECK_EQUAL(pointer, is_attached ? observer->device_address(target) : target);
        }
    }
}

void compare_with_reference(struct program *program) {
    const struct model *observer = program->stock_model;
    if (!observer) {
        observer = models[draw_below(program, MODEL_COUNT)];
        compare_totals(&program->reference);
    }
    compare_cells("host", program->cells, program->reference.host, (struct range){0, CELL_COUNT});
    for (int holder = 0; holder < HOLDER_COUNT; holder++) {
        CHECK_EQUAL(program->holders[holder].values, &program->cells[target_cell(holder)]);
    }
    compare_presence(program, observer);
    compare_device(program, observer);
    compare_start(program);
}
