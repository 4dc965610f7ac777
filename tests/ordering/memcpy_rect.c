/* omp_target_memcpy_rect on memory that OpenACC maps. For gcc and clang. */
#include <omp.h>

#include "gate.h"

/* The array as a cube, and a block inside it. */
enum { RANK = 3, SIDE = 4 };
static const size_t dimensions[RANK] = {SIDE, SIDE, SIDE};
static const size_t volume[RANK] = {2, 3, 2};
static const size_t corner[RANK] = {1, 0, 2};

static int copy_block(double *destination, double *source, int to, int from) {
    return omp_target_memcpy_rect(destination, source, sizeof(double), RANK, volume, corner, corner,
                                  dimensions, dimensions, to, from);
}

static void check_added_to_block(const double *values, double amount) {
    for (size_t i = 0; i < COUNT; i++) {
        size_t position[RANK] = {i / (SIDE * SIDE), i / SIDE % SIDE, i % SIDE};
        bool is_inside = true;
        for (int axis = 0; axis < RANK; axis++) {
            is_inside &= position[axis] - corner[axis] < volume[axis];
        }
        CHECK_EQUAL(values[i], is_inside ? i + amount : i);
    }
}

TEST_THIS_OPENMP(rect_between_host_and_device) {
    int host = omp_get_initial_device();
    int device = omp_get_default_device();
    ARRAY(first);
    ARRAY(second);
    ARRAY(changed);
    ARRAY(result);
    ADD_TO_EACH(changed, COUNT, 1)
    openacc.enter(TO, first, BYTES);
    openacc.enter(TO, second, BYTES);
    double *first_on_device = openacc.device_address(first);
    double *second_on_device = openacc.device_address(second);

    CHECK_EQUAL(copy_block(first_on_device, changed, device, host), 0);
    CHECK_EQUAL(copy_block(second_on_device, first_on_device, device, device), 0);
    CHECK_EQUAL(copy_block(result, second_on_device, host, device), 0);
    check_added_to_block(result, 1);
    CHECK_STALE(second);
    openacc.exit(RELEASE, first, BYTES);
    openacc.exit(FROM, second, BYTES);
    check_added_to_block(second, 1);
}

/* With no arrays, the routine answers how many dimensions it supports. */
TEST_THIS_OPENMP(rect_reports_its_rank) {
    CHECK(copy_block(NULL, NULL, omp_get_default_device(), omp_get_initial_device()) >= RANK);
}

TEST_THIS_OPENMP(rect_waits_for_queue) {
    ARRAY(values);
    openacc.enter(TO, values, BYTES);
    double *device = openacc.device_address(values);
    queue_kernel(gate_close(EXPECT_WAIT_MS), &(struct holder){.values = values});
    CHECK_EQUAL(copy_block(values, device, omp_get_initial_device(), omp_get_default_device()), 0);
    gate_open();
    openacc.wait();
    openacc.exit(RELEASE, values, BYTES);
    check_added_to_block(values, GATED_AMOUNT);
}

/* Both runtimes use the dimensions only as strides. Here rows run on into the next. */
TEST_THIS_OPENMP(rect_may_leave_its_dimensions) {
    const size_t block[] = {3, SIDE}, offsets[] = {1, 2}, declared[] = {1, SIDE};
    ARRAY(values);
    ARRAY(changed);
    ADD_TO_EACH(changed, COUNT, 1)
    openacc.enter(TO, values, BYTES);
    int to = omp_get_default_device(), from = omp_get_initial_device();
    CHECK_EQUAL(omp_target_memcpy_rect(openacc.device_address(values), changed, sizeof(double), 2,
                                       block, offsets, offsets, declared, declared, to, from),
                0);
    CHECK_EQUAL(omp_target_memcpy(NULL, changed, 0, 0, 0, to, from), 0);
    openacc.exit(FROM, values, BYTES);
    CHECK_ADDED_TO(values, SIDE + 2, 3 * SIDE, 1);
}
