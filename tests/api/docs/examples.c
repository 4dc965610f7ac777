/* The OpenACC side of the code in docs/api.md. */
#include "examples.h"

#include <omp.h>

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

/* Stands in for another vendor's runtime, which would export the real routines. */
static const void *vendor_entry;

static int vendor_associate(const void *host, void *device, size_t bytes, size_t offset,
                            int number) {
    CHECK(device && bytes == sizeof x && offset == 0 && number == 0);
    vendor_entry = host;
    return 0;
}

static int vendor_disassociate(const void *host, int number) {
    CHECK(host == vendor_entry && number == 0);
    vendor_entry = NULL;
    return 0;
}

#define omp_target_associate_ptr vendor_associate
#define omp_target_disassociate_ptr vendor_disassociate

static int lend(void *user, const void *host, void *device, size_t bytes, int device_number) {
    (void)user;
    return omp_target_associate_ptr(host, device, bytes, 0, device_number);
}

static int withdraw(void *user, const void *host, int device_number) {
    (void)user;
    return omp_target_disassociate_ptr(host, device_number);
}

static copresent_status join_copresent(copresent_runtime *runtime) {
    const copresent_runtime_info info = {
        .struct_size = sizeof info,
        .name = "vendor",
        .associate = lend,
        .disassociate = withdraw,
    };
    return copresent_register_runtime(&info, runtime);
}

TEST(registration_example) {
    copresent_runtime runtime;
    CHECK_OK(join_copresent(&runtime));
    enter_filled(x, 1);
    CHECK_EQUAL(vendor_entry, x);
    CHECK_OK(copresent_unregister_runtime(runtime));
    CHECK_EQUAL(vendor_entry, NULL);
}
