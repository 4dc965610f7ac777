/* Statuses, messages, the version, and starting and shutting down. */
#include "helpers.h"

#define CHECK_STATUS_NAME(status) CHECK(strcmp(copresent_status_name(status), #status) == 0)

TEST(status_names_and_version) {
    CHECK_STATUS_NAME(COPRESENT_OK);
    CHECK_STATUS_NAME(COPRESENT_ABSENT);
    CHECK_STATUS_NAME(COPRESENT_PARTIAL);
    CHECK_STATUS_NAME(COPRESENT_BUSY);
    CHECK_STATUS_NAME(COPRESENT_INVALID);
    CHECK_STATUS_NAME(COPRESENT_CONFLICT);
    CHECK_STATUS_NAME(COPRESENT_NO_MEMORY);
    CHECK_STATUS_NAME(COPRESENT_NO_DEVICE);
    CHECK_STATUS_NAME(COPRESENT_BAD_HANDLE);
    CHECK_STATUS_NAME(COPRESENT_NOT_CONTIGUOUS);
    CHECK_STATUS_NAME(COPRESENT_RUNTIME_ERROR);
    CHECK_STATUS_NAME(COPRESENT_DEVICE_ERROR);
    CHECK_STATUS_NAME(COPRESENT_PENDING);
    CHECK_STATUS_NAME(COPRESENT_CANCELLED);
    CHECK_STATUS_NAME(COPRESENT_FAULT);
    CHECK_STATUS_NAME(COPRESENT_INTERNAL);
    CHECK(strcmp(copresent_status_name(-1), "unknown") == 0);
    CHECK(strcmp(copresent_status_name(COPRESENT_INTERNAL + 1), "unknown") == 0);

    unsigned major, minor, patch;
    char rest;
    CHECK_EQUAL(sscanf(copresent_version(), "%u.%u.%u%c", &major, &minor, &patch, &rest), 3);
}

static void fail_with_own_message(void) {
    CHECK_EQUAL(copresent_last_error(NULL, 0), 0);
    CHECK_ERROR(copresent_disassociate(array_b), COPRESENT_ABSENT, address_text(array_b));
}

TEST(last_error_is_per_thread_and_like_snprintf) {
    CHECK_STATUS(copresent_disassociate(array_a), COPRESENT_ABSENT);
    char *whole = strdup(last_message());
    CHECK_CONTAINS(whole, address_text(array_a));
    CHECK_EQUAL(copresent_last_error(NULL, 0), strlen(whole));

    char cut[] = "########";
    CHECK_EQUAL(copresent_last_error(cut, 0), strlen(whole));
    CHECK_EQUAL(cut[0], '#');
    CHECK_EQUAL(copresent_last_error(cut, 5), strlen(whole));
    CHECK(strncmp(cut, whole, 4) == 0);
    CHECK_EQUAL(cut[4], '\0');
    CHECK_EQUAL(cut[5], '#');

    CHECK_OK(copresent_init());
    run_on_new_thread(fail_with_own_message);
    CHECK(strcmp(last_message(), whole) == 0);
    free(whole);
}

TEST(shutdown_is_repeatable) {
    CHECK_OK(copresent_shutdown());
    for (int round = 0; round < 2; round++) {
        CHECK_OK(copresent_init());
        fill_device(enter_filled(array_a, 1), COUNT, 100);
        double *borrowed = associate_filled(array_b, 200);
        CHECK_NO_EFFECT(copresent_init());

        CHECK_OK(copresent_shutdown());
        CHECK_OK(copresent_shutdown());
        CHECK_ABSENT(array_a);
        CHECK_ABSENT(array_b);
        CHECK_VALUES(array_a, COUNT, 1);
        CHECK_DEVICE_VALUES(borrowed, COUNT, 200);
        CHECK_OK(copresent_free(borrowed));
        CHECK_EQUAL(statistics().bytes_in_use, 0);
    }
}

TEST(shutdown_refuses_entries_in_use) {
    void *device;
    enter_filled(array_a, 1);
    enter_filled(array_b, 1);
    CHECK_OK(copresent_hold(array_b, BYTES, &device));
    CHECK_REFUSED(copresent_shutdown(), COPRESENT_BUSY, "held");
    CHECK_OK(copresent_unhold(array_b));

    copresent_region region;
    CHECK_OK(copresent_region_begin(&region));
    CHECK_OK(copresent_region_map(array_c, BYTES, 0));
    CHECK_REFUSED(copresent_shutdown(), COPRESENT_BUSY, "region");
    CHECK_OK(copresent_region_end(region));
    CHECK_OK(copresent_shutdown());
}

TEST(struct_size_is_respected) {
    copresent_statistics unset = {0};
    CHECK_REFUSED(copresent_get_statistics(&unset), COPRESENT_INVALID, "struct_size");

    struct {
        copresent_statistics known;
        uint64_t beyond;
    } exact = {{.struct_size = sizeof exact.known}, 7};
    enter_filled(array_a, 1);
    CHECK_OK(copresent_get_statistics(&exact.known));
    CHECK_EQUAL(exact.known.live_mappings, 1);
    CHECK_EQUAL(exact.beyond, 7);

    /* A caller built against a later header. */
    exact.known = (copresent_statistics){.struct_size = sizeof exact};
    exact.beyond = 0;
    CHECK_OK(copresent_get_statistics(&exact.known));
    CHECK_EQUAL(exact.known.live_mappings, 1);
    CHECK_OK(copresent_shutdown());
}
