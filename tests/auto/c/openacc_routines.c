/* The acc_* routines, on data that OpenMP shares. */
#include <openacc.h>

#include "models/cases.h"

TEST_EACH_OPENMP(acc_enter_routines) {
    ARRAY(values);
    void *device = acc_create(values, BYTES);
    CHECK_EQUAL(openmp->device_address(values), device);
    acc_update_device(values, BYTES);
    openmp->add(TOFROM, values, BYTES, 1);
    CHECK_EQUAL(acc_copyin(values, BYTES), device);
    CHECK_EQUAL(acc_pcopyin(values, BYTES), device);
    CHECK_EQUAL(acc_present_or_create(values, BYTES), device);
    for (int surplus = 0; surplus < 3; surplus++) {
        openmp->exit(FROM, values, BYTES);
    }
    CHECK_STALE(values);
    openmp->exit(FROM, values, BYTES);
    CHECK_ADDED(values, 1);
}

TEST_EACH_OPENMP(acc_exit_routines) {
    ARRAY(values);
    for (int count = 0; count < 4; count++) {
        openmp->enter(TO, values, BYTES);
    }
    openmp->add(TOFROM, values, BYTES, 1);
    acc_delete(values, BYTES);
    acc_copyout(values, BYTES);
    CHECK_STALE(values);
    acc_copyout_finalize(values, BYTES);
    CHECK_ADDED(values, 1);

    openmp->enter(ALLOC, values, BYTES);
    openmp->enter(ALLOC, values, BYTES);
    acc_delete_finalize(values, BYTES);
    CHECK_ABSENT(values);
}

TEST_EACH_OPENMP(acc_async_routines) {
    ARRAY(values);
    acc_copyin_async(values, BYTES, 1);
    acc_wait(1);
    openmp->add(TOFROM, values, BYTES, 1);
    CHECK_STALE(values);
    acc_update_self_async(values, BYTES, 1);
    acc_wait(1);
    CHECK_ADDED(values, 1);

    openmp->add(TOFROM, values, BYTES, 2);
    acc_copyout_async(values, BYTES, 1);
    acc_wait(1);
    CHECK_ADDED(values, 3);
    CHECK_ABSENT(values);
}

TEST_EACH_OPENMP(acc_query_routines) {
    ARRAY(values);
    CHECK_EQUAL(acc_deviceptr(values), NULL);
    openmp->enter(ALLOC, values, BYTES / 2);
    double *device = openmp->device_address(values);
    CHECK(acc_is_present(&values[1], BYTES / 4));
    CHECK(!acc_is_present(values, BYTES));
    CHECK_EQUAL(acc_deviceptr(&values[3]), &device[3]);
    CHECK_EQUAL(acc_hostptr(&device[3]), &values[3]);
    openmp->exit(RELEASE, values, BYTES / 2);
    CHECK_EQUAL(acc_hostptr(device), NULL);
}

TEST_EACH_OPENMP(openacc_association) {
    ARRAY(values);
    void *device = acc_malloc(BYTES);
    acc_map_data(values, device, BYTES);
    CHECK_EQUAL(openmp->device_address(values), device);
    openmp->update(TO, values, BYTES);
    openmp->add(TOFROM, values, BYTES, 1);
    openmp->exit(DELETE, values, BYTES);
    CHECK_PRESENT(values);

    acc_unmap_data(values);
    CHECK_ABSENT(values);
    CHECK_STALE(values);
    acc_memcpy_from_device(values, device, BYTES);
    CHECK_ADDED(values, 1);
    acc_free(device);
}

/* What programs do without copresent. The association adds nothing, and takes nothing away. */
TEST_EACH_OPENMP(map_data_by_hand) {
    ARRAY(values);
    openmp->enter(TO, values, BYTES);
    acc_map_data(values, openmp->device_address(values), BYTES);
    add_in_every_model(values);
    acc_unmap_data(values);
    CHECK_PRESENT(values);
    CHECK_STALE(values);
    openmp->exit(FROM, values, BYTES);
    CHECK_ADDED(values, MODEL_COUNT);
}
