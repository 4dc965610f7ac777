/* Pinned and managed memory. */
#include "gate.h"

/* Kernels and copies reach `host` itself through its device address. */
static void check_zero_copy(double *host) {
    void *device;
    void *interior;
    CHECK_OK(copresent_host_device_address(host, &device));
    CHECK_OK(copresent_host_device_address(host + 5, &interior));
    CHECK_EQUAL(interior, (double *)device + 5);

    fill(host, COUNT, 1);
    CHECK_DEVICE_VALUES(device, COUNT, 1);
    FOR_EACH_MODEL(model) {
        fill(host, COUNT, 1);
        model->add_on_device(device, BYTES, 10);
        CHECK_VALUES(host, COUNT, 11);
    }
}

TEST(allocated_pinned_memory) {
    double *host = allocate_pinned(BYTES);
    check_zero_copy(host);
    CHECK_REFUSED(copresent_host_register(host, BYTES), COPRESENT_CONFLICT, "pinned");
    CHECK_REFUSED(copresent_host_free(host + 1), COPRESENT_INVALID, address_text(host));

    CHECK_OK(copresent_enter(host + 1, 8, 0));
    CHECK_REFUSED(copresent_host_free(host), COPRESENT_BUSY, address_text(host + 1));
    CHECK_OK(copresent_exit(host + 1, 8, 0));
    CHECK_OK(copresent_host_free(host));
    CHECK_REFUSED(copresent_host_free(host), COPRESENT_ABSENT, address_text(host));
    CHECK_NO_EFFECT(copresent_host_free(NULL));
}

TEST(registered_pinned_memory) {
    void *device;
    double *host = allocate_host(2 * BYTES);
    CHECK_ERROR(copresent_host_device_address(host, &device), COPRESENT_ABSENT, "pinned");
    CHECK_OK(copresent_host_register(host, BYTES));
    check_zero_copy(host);
    CHECK_REFUSED(copresent_host_register(host + 1, BYTES), COPRESENT_CONFLICT, "pinned");
    CHECK_REFUSED(copresent_host_free(host), COPRESENT_INVALID, "register");

    CHECK_OK(copresent_host_unregister(host));
    CHECK_REFUSED(copresent_host_unregister(host), COPRESENT_ABSENT, address_text(host));
    CHECK_ERROR(copresent_host_device_address(host, &device), COPRESENT_ABSENT, "pinned");
    free(host);
}

TEST(managed_memory_is_associated_and_prefetched) {
    void *managed;
    CHECK_OK(copresent_alloc_managed(BYTES, &managed));
    fill(managed, COUNT, 1);
    CHECK_OK(copresent_associate(managed, managed, BYTES));
    CHECK_MAPPED(managed, managed);

    copresent_queue queue = new_queue();
    CHECK_OK(copresent_prefetch(managed, BYTES, current_device(), queue));
    finish_queue(queue);
    double expected = 1;
    FOR_EACH_MODEL(model) {
        model->add(TOFROM, managed, BYTES, 10);
        expected += 10;
    }
    CHECK_OK(copresent_prefetch(managed, BYTES, COPRESENT_HOST, COPRESENT_SYNC));
    CHECK_OK(copresent_update(managed, BYTES, COPRESENT_TO_HOST));
    CHECK_VALUES(managed, COUNT, expected);
    CHECK_EQUAL(statistics().bytes_to_device + statistics().bytes_to_host, 0);

    CHECK_REFUSED(copresent_prefetch(managed, BYTES, 99, COPRESENT_SYNC), COPRESENT_NO_DEVICE,
                  "99");
    if (on_gpu()) {
        CHECK_REFUSED(copresent_prefetch(array_a, BYTES, 0, COPRESENT_SYNC), COPRESENT_INVALID,
                      "managed");
    }
    CHECK_REFUSED(copresent_free(managed), COPRESENT_BUSY, address_text(managed));
    remove_associated(managed);
}
