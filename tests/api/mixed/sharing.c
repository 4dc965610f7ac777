/* Sharing what one runtime has mapped, whichever started first and on whatever thread. */
#include "helpers.h"

/* The owner maps the usual array; after one share, every model works on that copy. */
static void share_from(const struct model *owner) {
    fill(array_a, COUNT, 1);
    owner->enter(TO, array_a, BYTES);
    CHECK_OK(copresent_share(array_a, BYTES));
    CHECK_MAPPED(array_a + 1, (double *)owner->device_address(array_a) + 1);

    double expected = 1;
    FOR_EACH_MODEL(model) {
        model->add(TOFROM, array_a, BYTES, 10);
        expected += 10;
    }
    CHECK_VALUES(array_a, COUNT, 1);
    CHECK_OK(copresent_unshare(array_a));
    owner->exit(FROM, array_a, BYTES);
    CHECK_VALUES(array_a, COUNT, expected);
    CHECK_ABSENT(array_a);
}

static void share_from_each_model(void) {
    FOR_EACH_MODEL(owner) {
        share_from(owner);
    }
}

static void start_with(const struct model *first) {
    share_from(first);
    share_from_each_model();
}

static void start_with_copresent(void) {
    double *device = enter_filled(array_b, 1);
    share_from_each_model();
    CHECK_MAPPED(array_b, device);
    CHECK_OK(copresent_exit(array_b, BYTES, 0));
}

TEST(openacc_starts_first) {
    start_with(&openacc);
}

TEST(gcc_openmp_starts_first) {
    start_with(&gcc_openmp);
}

TEST(llvm_starts_first) {
    start_with(&llvm_openmp);
}

TEST(copresent_starts_first) {
    start_with_copresent();
}

TEST(worker_thread_starts_first) {
    run_on_new_thread(start_with_copresent);
    share_from_each_model();
    run_on_new_thread(share_from_each_model);
}

static double *entered_before_main;

/* glibc passes the program's arguments to constructors. */
__attribute__((constructor)) static void enter_before_main(int argc, char **argv) {
    if (argc > 1 && strcmp(argv[1], "static_initialiser_starts_first") == 0) {
        entered_before_main = enter_filled(array_b, 1);
    }
}

TEST(static_initialiser_starts_first) {
    CHECK(entered_before_main);
    share_from_each_model();
    CHECK_MAPPED(array_b, entered_before_main);
}

TEST(shares_are_counted) {
    CHECK_REFUSED(copresent_share(array_a, BYTES), COPRESENT_ABSENT, address_text(array_a));
    FOR_EACH_MODEL(owner) {
        owner->enter(ALLOC, array_a, BYTES);
        CHECK_OK(copresent_share(array_a, BYTES));
        CHECK_OK(copresent_share(array_a + 1, 8));
        CHECK_EQUAL(entry_of(array_a).share_count, 2);
        CHECK_OK(copresent_unshare(array_a + 1));
        CHECK_MAPPED(array_a, owner->device_address(array_a));

        CHECK_OK(copresent_unshare(array_a));
        CHECK_REFUSED(copresent_unshare(array_a), COPRESENT_ABSENT, address_text(array_a));
        CHECK(owner->is_present(array_a));
        owner->exit(RELEASE, array_a, BYTES);
        CHECK_ABSENT(array_a);
    }
}

TEST(share_beyond_what_a_runtime_has) {
    FOR_EACH_MODEL(owner) {
        owner->enter(ALLOC, array_b, BYTES);
        CHECK_REFUSED(copresent_share(array_b, BYTES + 8), COPRESENT_PARTIAL,
                      address_text(array_b));
        CHECK_REFUSED(copresent_share(array_b - 1, BYTES), COPRESENT_PARTIAL,
                      address_text(array_b - 1));
        CHECK_REFUSED(copresent_enter(array_b + 1, BYTES, 0), COPRESENT_PARTIAL,
                      address_text(array_b + 1));

        /* Two mappings that are neighbours on the device too cannot be told from one. */
        owner->enter(ALLOC, array_c, BYTES);
        if ((double *)owner->device_address(array_b) + COUNT != owner->device_address(array_c)) {
            CHECK_REFUSED(copresent_share(array_b, 2 * BYTES), COPRESENT_PARTIAL,
                          address_text(array_b));
        }
        owner->exit(RELEASE, array_b, BYTES);
        owner->exit(RELEASE, array_c, BYTES);
    }
}

TEST(enter_and_associate_see_a_runtimes_mapping) {
    double *spare = allocate_device(BYTES);
    FOR_EACH_MODEL(owner) {
        fill(array_a, COUNT, 1);
        owner->enter(TO, array_a, BYTES);
        CHECK_REFUSED(copresent_associate(array_a, spare, BYTES), COPRESENT_CONFLICT,
                      address_text(array_a));

        double *device = enter_filled(array_a, 100);
        CHECK_EQUAL(device, owner->device_address(array_a));
        CHECK_MAPPED(array_a, device);
        CHECK_OK(copresent_exit(array_a, BYTES, 0));
        owner->exit(FROM, array_a, BYTES);
        CHECK_VALUES(array_a, COUNT, 1);
        CHECK_ABSENT(array_a);
    }
    CHECK_OK(copresent_free(spare));
}

TEST(thread_follows_a_runtimes_device) {
    require_two_devices();
    openacc.set_device(1);
    CHECK_EQUAL(current_device(), 1);
    double *device = enter_filled(array_a, 1);
    openacc.add(PRESENT, array_a, BYTES, 10);
    CHECK_DEVICE_VALUES(device, COUNT, 11);
    CHECK_OK(copresent_shutdown());
}

TEST(thread_follows_llvms_device) {
    require_two_devices();
    llvm_openmp.set_device(1);
    CHECK_EQUAL(current_device(), 1);
    double *device = enter_filled(array_a, 1);
    llvm_openmp.add(PRESENT, array_a, BYTES, 10);
    CHECK_DEVICE_VALUES(device, COUNT, 11);
    CHECK_OK(copresent_shutdown());
}
