/* Cases that each need their own COPRESENT_* variables; CMakeLists.txt sets them. */
#include <dlfcn.h>

#include "helpers.h"

/* The device has room for one and a half of these. */
#define LARGE (8 * MIB)

TEST(exhaustion_changes_nothing) {
    void *host = allocate_host(LARGE);
    void *first = allocate_device(LARGE);
    void *second = NULL;
    CHECK_REFUSED(copresent_alloc(LARGE, &second), COPRESENT_NO_MEMORY, "memory");
    CHECK_EQUAL(second, NULL);
    CHECK_REFUSED(copresent_enter(host, LARGE, COPRESENT_TO_DEVICE), COPRESENT_NO_MEMORY, "memory");
    CHECK_ABSENT(host);

    CHECK_OK(copresent_free(first));
    CHECK_OK(copresent_enter(host, LARGE, COPRESENT_TO_DEVICE));
    CHECK_OK(copresent_exit(host, LARGE, 0));
    free(host);
}

TEST(pool_gives_way_before_exhaustion) {
    CHECK_OK(copresent_pool_set_limit(2 * LARGE));
    void *halves[] = {allocate_device(LARGE / 2), allocate_device(LARGE / 2)};
    CHECK_OK(copresent_free(halves[0]));
    CHECK_OK(copresent_free(halves[1]));
    CHECK(statistics().bytes_pooled >= LARGE);
    CHECK_OK(copresent_free(allocate_device(LARGE + MIB)));
}

TEST(pool_limit_from_the_environment) {
    CHECK_OK(copresent_free(allocate_device(MIB)));
    CHECK_EQUAL(statistics().bytes_pooled, 0);
}

TEST(device_from_the_environment) {
    CHECK_EQUAL(device_count(), 3);
    CHECK_EQUAL(current_device(), 2);
    double *device = enter_filled(array_a, 1);
    CHECK_MAPPED(array_a, device);
}

TEST(nonsense_in_the_environment) {
    CHECK_ERROR(copresent_init(), COPRESENT_INVALID, "COPRESENT_DEVICE");
    CHECK_ERROR(copresent_enter(array_a, BYTES, 0), COPRESENT_INVALID, "abacus");
}

static void require_no_driver(void) {
    if (dlopen("libcuda.so.1", RTLD_LAZY)) {
        SKIP("this machine has a CUDA driver");
    }
}

TEST(cuda_without_a_driver) {
    require_no_driver();
    void *device = NULL;
    copresent_queue queue;
    CHECK_ERROR(copresent_init(), COPRESENT_NO_DEVICE, "driver");
    CHECK_ERROR(copresent_alloc(BYTES, &device), COPRESENT_NO_DEVICE, "driver");
    CHECK_ERROR(copresent_enter(array_a, BYTES, 0), COPRESENT_NO_DEVICE, "driver");
    CHECK_ERROR(copresent_queue_create(&queue), COPRESENT_NO_DEVICE, "driver");
    CHECK_EQUAL(device, NULL);
    CHECK_OK(copresent_shutdown());
}

TEST(no_runtime_and_no_launcher) {
    CHECK(!dlsym(RTLD_DEFAULT, "omp_get_num_devices"));
    double *device = associate_filled(array_a, 1);
    CHECK_MAPPED(array_a + 1, device + 1);
    remove_associated(array_a);

    copresent_queue queue;
    CHECK_ERROR(copresent_share(array_a, BYTES), COPRESENT_ABSENT, address_text(array_a));
    CHECK_ERROR(copresent_queue_from_acc(1, &queue), COPRESENT_NO_DEVICE, "OpenACC");
}
