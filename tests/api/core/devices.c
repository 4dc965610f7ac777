/* Counting, describing and choosing devices. */
#include "helpers.h"

#ifdef COPRESENT_TEST_GPU
#define EXPECTED_KIND COPRESENT_DEVICE_CUDA
#else
#define EXPECTED_KIND COPRESENT_DEVICE_CPU
#endif

TEST(devices_describe_themselves) {
    CHECK(device_count() >= 1);
    CHECK_EQUAL(current_device(), 0);
    for (int device = 0; device < device_count(); device++) {
        copresent_device_info info = {.struct_size = sizeof info};
        CHECK_OK(copresent_describe_device(device, &info));
        CHECK_EQUAL(info.number, device);
        CHECK_EQUAL(info.kind, EXPECTED_KIND);
        CHECK(info.memory_bytes > 0);
        CHECK(strlen(info.name) > 0);
    }
}

TEST(bad_device_numbers) {
    double *device = enter_filled(array_a, 1);
    copresent_device_info info = {.struct_size = sizeof info};
    CHECK_REFUSED(copresent_set_device(device_count()), COPRESENT_NO_DEVICE, "device");
    CHECK_REFUSED(copresent_set_device(COPRESENT_HOST), COPRESENT_NO_DEVICE, "-1");
    CHECK_REFUSED(copresent_describe_device(99, &info), COPRESENT_NO_DEVICE, "99");
    CHECK_REFUSED(copresent_copy(device, array_a, BYTES, 99, COPRESENT_HOST, COPRESENT_SYNC),
                  COPRESENT_NO_DEVICE, "99");
    CHECK_REFUSED(copresent_copy(array_a, device, BYTES, COPRESENT_HOST, -7, COPRESENT_SYNC),
                  COPRESENT_NO_DEVICE, "-7");
    CHECK_EQUAL(current_device(), 0);
    CHECK_OK(copresent_shutdown());
}

TEST(each_device_has_its_own_table) {
    require_two_devices();
    for (int device = 0; device < device_count(); device++) {
        CHECK_OK(copresent_set_device(device));
        CHECK_ABSENT(array_a);
        enter_filled(array_a, 1000 * device);
    }
    for (int device = 0; device < device_count(); device++) {
        CHECK_OK(copresent_set_device(device));
        CHECK_EQUAL(entry_of(array_a).device_number, device);
        CHECK_EQUAL(statistics().live_mappings, 1);
        CHECK_MAPPED(array_a, device_address_of(array_a));
        double expected = 1000 * device;
        FOR_EACH_MODEL(model) {
            model->add(TOFROM, array_a, BYTES, 100);
            expected += 100;
        }
        CHECK_DEVICE_VALUES(device_address_of(array_a), COUNT, expected);
    }
    CHECK_OK(copresent_shutdown());
    CHECK_OK(copresent_set_device(0));
    CHECK_ABSENT(array_a);
}

TEST(memory_of_another_device_is_refused) {
    require_two_devices();
    double *device = allocate_device(BYTES);
    CHECK_OK(copresent_set_device(1));
    CHECK_REFUSED(copresent_associate(array_a, device, BYTES), COPRESENT_INVALID, "device 0");
    CHECK_OK(copresent_set_device(0));
    CHECK_OK(copresent_free(device));
}

static void follow_then_choose(void) {
    CHECK_EQUAL(current_device(), 1);
    CHECK_OK(copresent_set_device(0));
    CHECK_EQUAL(current_device(), 0);
}

TEST(threads_follow_the_choice_until_they_choose) {
    require_two_devices();
    CHECK_OK(copresent_set_device(1));
    run_on_new_thread(follow_then_choose);
    CHECK_EQUAL(current_device(), 1);
}
