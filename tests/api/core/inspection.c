/* Names, descriptions, iteration and the dump. */
#include "helpers.h"

TEST(describe_and_name_an_entry) {
    double *device = enter_filled(array_a, 1);
    copresent_entry_info info = entry_of(array_a + 3);
    CHECK_EQUAL(info.host, array_a);
    CHECK_EQUAL(info.device, device);
    CHECK_EQUAL(info.bytes, BYTES);
    CHECK_EQUAL(info.structured_count, 0);
    CHECK_EQUAL(info.dynamic_count, 1);
    CHECK_EQUAL(info.owner, COPRESENT_OWNER_TABLE);
    CHECK_EQUAL(info.device_number, current_device());
    CHECK_EQUAL(info.name[0], '\0');
    CHECK_CONTAINS(info.origin, "copresent_enter");

    char name[100] = "pressure";
    CHECK_OK(copresent_set_name(array_a + 1, name));
    memset(name, 'x', sizeof name - 1);
    CHECK(strcmp(entry_of(array_a).name, "pressure") == 0);
    CHECK_OK(copresent_set_name(array_a, name));
    CHECK_EQUAL(strlen(entry_of(array_a).name), sizeof info.name - 1);

    CHECK_REFUSED(copresent_set_name(array_b, name), COPRESENT_ABSENT, address_text(array_b));
    CHECK_REFUSED(copresent_describe(array_b, &info), COPRESENT_ABSENT, address_text(array_b));
    CHECK_OK(copresent_shutdown());
}

struct visits {
    void *hosts[3];
    size_t count;
    size_t stop_after;
};

static int record_and_remove(const copresent_entry_info *info, void *user) {
    struct visits *visits = user;
    CHECK(visits->count < COUNT_OF(visits->hosts));
    visits->hosts[visits->count++] = info->host;
    CHECK_OK(copresent_exit(info->host, info->bytes, 0));
    return visits->count == visits->stop_after;
}

TEST(for_each_goes_in_address_order_and_may_call_back) {
    enter_filled(array_c, 1);
    enter_filled(array_a, 1);
    enter_filled(array_b, 1);

    struct visits visits = {.stop_after = 2};
    CHECK_OK(copresent_for_each(record_and_remove, &visits));
    CHECK_EQUAL(visits.count, 2);
    CHECK_OK(copresent_for_each(record_and_remove, &visits));
    CHECK_EQUAL(visits.hosts[0], array_a);
    CHECK_EQUAL(visits.hosts[1], array_b);
    CHECK_EQUAL(visits.hosts[2], array_c);
    CHECK_EQUAL(statistics().live_mappings, 0);
}

TEST(dump_lists_every_entry) {
    enter_filled(array_a, 1);
    double *device = associate_filled(array_c, 1);
    CHECK_OK(copresent_set_name(array_a, "pressure"));

    char text[4 * KIB];
    size_t length = copresent_dump(text, sizeof text);
    CHECK_EQUAL(length, strlen(text));
    CHECK_CONTAINS(text, "pressure");
    CHECK_CONTAINS(text, address_text(array_a));
    CHECK_CONTAINS(text, address_text(array_c));
    CHECK_CONTAINS(text, address_text(device));

    CHECK_EQUAL(copresent_dump(NULL, 0), length);
    CHECK_EQUAL(copresent_dump(text, 4), length);
    CHECK_EQUAL(strlen(text), 3);
    remove_associated(array_c);
    CHECK_OK(copresent_shutdown());
}
