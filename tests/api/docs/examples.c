/* The OpenACC side of the code in docs/api.md. */
#include "examples.h"

#include "gate.h"

static double x[COUNT];
static const size_t n = COUNT;

TEST(share_example) {
    fill(x, n, 1);
#pragma acc data copy(x[0:n])
    {
        CHECK_OK(copresent_share(x, n * sizeof *x));
        add_with_openmp(x, n, 10);
        CHECK_OK(copresent_unshare(x));
    }
    CHECK_VALUES(x, n, 11);
}

TEST(enter_example) {
    fill(x, n, 1);
    CHECK_OK(copresent_enter(x, n * sizeof *x, COPRESENT_TO_DEVICE));
    add_with_openmp(x, n, 10);
    CHECK_OK(copresent_exit(x, n * sizeof *x, COPRESENT_TO_HOST));
    CHECK_VALUES(x, n, 11);
}

TEST(detach_example) {
    copresent_event event;
    enter_filled(x, 1);
#pragma acc parallel loop present(x[0:n]) async(1)
    for (size_t i = 0; i < n; i++) {
        x[i] += 100;
    }
    CHECK_OK(copresent_event_record_queue(1, &event));
    add_after_event(x, n, 10, event);
    CHECK_OK(copresent_event_destroy(event));
    CHECK_DEVICE_VALUES(device_address_of(x), n, 111);
}

TEST(block_example) {
    static double grid[16][32];
    CHECK_OK(copresent_enter(grid, sizeof grid, COPRESENT_TO_DEVICE));
    grid[15][3] = 1;

    const size_t dimensions[] = {16, 32};
    const size_t offsets[] = {0, 2};
    const size_t volume[] = {16, 2};
    CHECK_OK(copresent_update_rect(grid, sizeof(double), 2, volume, offsets, dimensions,
                                   COPRESENT_TO_DEVICE, COPRESENT_SYNC));

    CHECK_EQUAL(statistics().bytes_to_device, sizeof grid + 16 * 2 * sizeof(double));
    CHECK_DEVICE_VALUES(device_address_of(&grid[15][3]), 1, 1);
}

TEST(no_transfers_example) {
    enter_filled(x, 1);
    CHECK_OK(copresent_assert_no_transfers_begin());
    add_with_openmp(x, n, 10);
    CHECK_OK(copresent_assert_no_transfers_end());
    CHECK_VALUES(x, n, 1);
    CHECK_DEVICE_VALUES(device_address_of(x), n, 11);
}
