#include "tasks_deferred.h"

#include <omp.h>

double deferred_global[COUNT];
#pragma omp declare target to(deferred_global)

#pragma omp declare mapper(deep: struct holder h) map(h, h.values[0:COUNT])

static char order;

#define LATE nowait depend(inout: order)
#define SET(values, first, count)                                                                  \
    for (int i = first; i < first + count; i++) {                                                  \
        (values)[i] = i + GATED_AMOUNT;                                                            \
    }

void hold_late_tasks(uintptr_t gate) {
#pragma omp target LATE
    PASS_GATE(gate)
}

void late_set(double *values, int first, int count) {
#pragma omp target map(values[first:count]) LATE
    SET(values, first, count)
}

void late_set_unnamed(double *values, int first, int count) {
#pragma omp target LATE
    SET(values, first, count)
}

void late_set_on_device(double *device) {
#pragma omp target is_device_ptr(device) LATE
    SET(device, 0, COUNT)
}

void late_set_by_device_address(double *device) {
#pragma omp target has_device_addr(device[0:COUNT]) LATE
    SET(device, 0, COUNT)
}

void late_set_with_mapper(struct holder *holder) {
#pragma omp target map(mapper(deep), tofrom: holder[0:1]) LATE
    SET(holder->values, 0, COUNT)
}

void late_set_through(struct holder *holder) {
#pragma omp target map(alloc: holder[0:1]) LATE
    SET(holder->values, 0, COUNT)
}

void late_set_global(void) {
#pragma omp target LATE
    SET(deferred_global, 0, COUNT)
}

void late_enter(double *values) {
#pragma omp target enter data map(to: values[0:COUNT]) LATE
}

void late_enter_member(struct holder *holder) {
#pragma omp target enter data map(to: holder->values[0:COUNT]) LATE
}

void late_update_device(double *values) {
#pragma omp target update to(values[0:COUNT]) LATE
}

void late_exit(double *values) {
#pragma omp target exit data map(from: values[0:COUNT]) LATE
}

void late_copy_to_device(double *device, double *host) {
    omp_depend_t late;
#pragma omp depobj(late) depend(inout: order)
    int to = omp_get_default_device(), from = omp_get_initial_device();
    CHECK_EQUAL(omp_target_memcpy_async(device, host, BYTES, 0, 0, to, from, 1, &late), 0);
#pragma omp depobj(late) destroy
}

void late_copy_block_to_device(double *device, double *host) {
    omp_depend_t late;
#pragma omp depobj(late) depend(inout: order)
    const size_t size[] = {2, COUNT / 2}, corner[] = {0, 0};
    int to = omp_get_default_device(), from = omp_get_initial_device();
    CHECK_EQUAL(omp_target_memcpy_rect_async(device, host, sizeof(double), 2, size, corner, corner,
                                             size, size, to, from, 1, &late),
                0);
#pragma omp depobj(late) destroy
}

void late_host_task(int pause_ms) {
#pragma omp task depend(inout: order)
    usleep(1000 * pause_ms);
}
