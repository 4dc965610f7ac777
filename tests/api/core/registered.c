/* Runtimes that join by registration, and a refusal at each step of lending and withdrawing. */
#include "fake_runtime.h"

static struct fake_runtime fakes[] = {{.name = "alpha"}, {.name = "beta"}, {.name = "gamma"}};

#define FOR_EACH_FAKE(name)                                                                        \
    for (struct fake_runtime *name = fakes; name < fakes + COUNT_OF(fakes); name++)

static void register_all(void) {
    FOR_EACH_FAKE(fake) {
        CHECK_OK(fake_register(fake));
    }
}

static void check_everywhere(const double *host, const double *device) {
    CHECK_MAPPED(host, device);
    FOR_EACH_FAKE(fake) {
        CHECK_EQUAL(fake_address(fake, host), device);
    }
}

enum { ENTRY_COUNT = 3 };

static void enter_three_arrays(void) {
    for (int i = 0; i < ENTRY_COUNT; i++) {
        enter_filled(arena + i * COUNT, 1);
    }
}

TEST(registered_runtime_borrows_old_and_new_entries) {
    double *earlier = enter_filled(array_a, 1);
    register_all();
    double *later = associate_filled(array_b, 1);
    check_everywhere(array_a, earlier);
    check_everywhere(array_b + 1, later + 1);
    remove_associated(array_b);
    check_everywhere(array_b, NULL);

    CHECK_OK(copresent_unregister_runtime(fakes[0].handle));
    CHECK_EQUAL(fakes[0].entry_count, 0);
    CHECK_REFUSED(copresent_unregister_runtime(fakes[0].handle), COPRESENT_BAD_HANDLE, "runtime");
    fakes[0].calls = 0;
    enter_filled(array_c, 1);
    CHECK_OK(copresent_shutdown());
    CHECK_EQUAL(fakes[0].calls, 0);
    check_everywhere(array_a, NULL);
}

TEST(share_from_a_registered_runtime) {
    register_all();
    double *device = allocate_device(BYTES);
    fake_map(&fakes[1], array_a, device);
    CHECK_OK(copresent_share(array_a, BYTES));
    CHECK_EQUAL(entry_of(array_a).owner, COPRESENT_OWNER_RUNTIME);
    check_everywhere(array_a, device);

    CHECK_OK(copresent_unshare(array_a));
    CHECK_EQUAL(fake_address(&fakes[0], array_a), NULL);
    CHECK_EQUAL(fake_address(&fakes[1], array_a), device);
    CHECK_OK(copresent_free(device));
}

TEST(registration_is_validated) {
    copresent_runtime handle = 0;
    const copresent_runtime_info valid = fake_callbacks(&fakes[0]);
    CHECK_REFUSED(copresent_register_runtime(NULL, &handle), COPRESENT_INVALID, "null");
    CHECK_REFUSED(copresent_register_runtime(&valid, NULL), COPRESENT_INVALID, "null");

    copresent_runtime_info info = valid;
    info.struct_size = 0;
    CHECK_REFUSED(copresent_register_runtime(&info, &handle), COPRESENT_INVALID, "struct_size");
    info = valid;
    info.name = NULL;
    CHECK_REFUSED(copresent_register_runtime(&info, &handle), COPRESENT_INVALID, "name");
    info = valid;
    info.associate = NULL;
    CHECK_REFUSED(copresent_register_runtime(&info, &handle), COPRESENT_INVALID, "associate");
    info = valid;
    info.disassociate = NULL;
    CHECK_REFUSED(copresent_register_runtime(&info, &handle), COPRESENT_INVALID, "disassociate");
    CHECK_EQUAL(handle, 0);

    info = valid;
    info.device_address = NULL;
    info.set_device = NULL;
    CHECK_OK(copresent_register_runtime(&info, &handle));
    CHECK_OK(copresent_set_device(0));
    double *device = enter_filled(array_a, 1);
    CHECK_EQUAL(fake_address(&fakes[0], array_a), device);
    CHECK_OK(copresent_shutdown());
}

/* The call fails because `fake` refuses, and the usual array is as it was in every runtime. */
#define CHECK_ROLLED_BACK(call, fake, countdown, device)                                           \
    do {                                                                                           \
        (fake)->countdown = 1;                                                                     \
        CHECK_REFUSED(call, COPRESENT_RUNTIME_ERROR, (fake)->name);                                \
        check_everywhere(array_a, device);                                                         \
    } while (0)

TEST(lending_is_all_or_nothing) {
    register_all();
    double *device = allocate_device(BYTES);
    copresent_region region;
    CHECK_OK(copresent_region_begin(&region));
    FOR_EACH_FAKE(fake) {
        CHECK_ROLLED_BACK(copresent_associate(array_a, device, BYTES), fake, refuse_associate_in,
                          NULL);
        CHECK_ROLLED_BACK(copresent_enter(array_a, BYTES, 0), fake, refuse_associate_in, NULL);
        CHECK_ROLLED_BACK(copresent_region_map(array_a, BYTES, 0), fake, refuse_associate_in, NULL);
    }
    CHECK_NO_EFFECT(copresent_region_end(region));

    fake_map(&fakes[0], array_a, device);
    fakes[2].refuse_associate_in = 1;
    CHECK_ERROR(copresent_share(array_a, BYTES), COPRESENT_RUNTIME_ERROR, fakes[2].name);
    CHECK_EQUAL(statistics().live_mappings, 0);
    CHECK_EQUAL(fakes[0].entry_count, 1);
    CHECK_EQUAL(fakes[1].entry_count, 0);
    CHECK_OK(copresent_free(device));
}

TEST(withdrawing_is_all_or_nothing) {
    register_all();
    FOR_EACH_FAKE(fake) {
        double *device = associate_filled(array_a, 1);
        CHECK_ROLLED_BACK(copresent_disassociate(array_a), fake, refuse_disassociate_in, device);
        remove_associated(array_a);

        device = enter_filled(array_a, 100);
        copresent_mapping mapping = mapping_of(array_a);
        CHECK_ROLLED_BACK(copresent_exit(array_a, BYTES, 0), fake, refuse_disassociate_in, device);
        CHECK_ROLLED_BACK(copresent_release(mapping, NULL), fake, refuse_disassociate_in, device);
        CHECK_ROLLED_BACK(copresent_shutdown(), fake, refuse_disassociate_in, device);
        CHECK_DEVICE_VALUES(device, COUNT, 100);
        CHECK_OK(copresent_release(mapping, NULL));
        check_everywhere(array_a, NULL);
    }
}

TEST(registering_is_all_or_nothing) {
    struct fake_runtime *fake = &fakes[0];
    enter_three_arrays();
    for (int step = 1; step <= ENTRY_COUNT; step++) {
        fake->refuse_associate_in = step;
        CHECK_REFUSED(fake_register(fake), COPRESENT_RUNTIME_ERROR, fake->name);
        CHECK_EQUAL(fake->entry_count, 0);
        CHECK_EQUAL(fake->handle, 0);
    }
    fake->calls = 0;
    CHECK_OK(copresent_shutdown());
    CHECK_EQUAL(fake->calls, 0);
}

TEST(unregistering_and_shutdown_are_all_or_nothing) {
    struct fake_runtime *fake = &fakes[0];
    CHECK_OK(fake_register(fake));
    enter_three_arrays();
    for (int step = 1; step <= ENTRY_COUNT; step++) {
        fake->refuse_disassociate_in = step;
        CHECK_REFUSED(copresent_unregister_runtime(fake->handle), COPRESENT_RUNTIME_ERROR,
                      fake->name);
        CHECK_EQUAL(fake->entry_count, ENTRY_COUNT);

        fake->refuse_disassociate_in = step;
        CHECK_REFUSED(copresent_shutdown(), COPRESENT_RUNTIME_ERROR, fake->name);
        CHECK_EQUAL(fake->entry_count, ENTRY_COUNT);
    }
    CHECK_OK(copresent_shutdown());
    CHECK_EQUAL(fake->entry_count, 0);
}

TEST(registered_runtimes_follow_the_device) {
    require_two_devices();
    register_all();
    CHECK_OK(copresent_set_device(1));
    FOR_EACH_FAKE(refusing) {
        refusing->refuse_set_device_in = 1;
        CHECK_ERROR(copresent_set_device(0), COPRESENT_RUNTIME_ERROR, refusing->name);
        CHECK_EQUAL(current_device(), 1);
        FOR_EACH_FAKE(fake) {
            CHECK_EQUAL(fake->current_device, 1);
        }
    }
    enter_filled(array_a, 1);
    CHECK_EQUAL(fakes[0].entries[0].device_number, 1);
    CHECK_OK(copresent_shutdown());
}
