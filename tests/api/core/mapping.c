/* Enter, exit, update, regions and attachment. */
#include "helpers.h"

TEST(only_first_enter_and_last_exit_copy) {
    double *device = enter_filled(array_a, 1);
    CHECK_MAPPED(array_a, device);
    enter_filled(array_a, 100);
    CHECK_EQUAL(entry_of(array_a).dynamic_count, 2);
    CHECK_DEVICE_VALUES(device, COUNT, 1);

    CHECK_OK(copresent_exit(array_a, BYTES, COPRESENT_TO_HOST));
    CHECK_VALUES(array_a, COUNT, 100);
    CHECK_OK(copresent_exit(array_a, BYTES, COPRESENT_TO_HOST));
    CHECK_VALUES(array_a, COUNT, 1);
    CHECK_ABSENT(array_a);

    CHECK_REFUSED(copresent_exit(array_a, BYTES, 0), COPRESENT_ABSENT, address_text(array_a));
    CHECK_NO_EFFECT(copresent_exit(array_a, BYTES, COPRESENT_TO_HOST | COPRESENT_IF_PRESENT));
}

TEST(entered_data_moves_once_each_way) {
    enter_filled(array_a, 1);
    double expected = 1;
    FOR_EACH_MODEL(model) {
        model->add(TOFROM, array_a, BYTES, 10);
        expected += 10;
    }
    CHECK_VALUES(array_a, COUNT, 1);
    CHECK_OK(copresent_exit(array_a, BYTES, COPRESENT_TO_HOST));
    CHECK_VALUES(array_a, COUNT, expected);
    CHECK_EQUAL(statistics().bytes_to_device, BYTES);
    CHECK_EQUAL(statistics().bytes_to_host, BYTES);
}

TEST(always_present_and_finalize) {
    CHECK_REFUSED(copresent_enter(array_a, BYTES, COPRESENT_PRESENT), COPRESENT_ABSENT,
                  address_text(array_a));
    double *device = enter_filled(array_a, 1);
    CHECK_OK(copresent_enter(array_a + 1, 8, COPRESENT_PRESENT));

    fill(array_a, COUNT, 100);
    CHECK_OK(copresent_enter(array_a, BYTES, COPRESENT_TO_DEVICE | COPRESENT_ALWAYS));
    CHECK_DEVICE_VALUES(device, COUNT, 100);

    fill_device(device, COUNT, 200);
    CHECK_OK(copresent_exit(array_a, BYTES, COPRESENT_TO_HOST | COPRESENT_ALWAYS));
    CHECK_VALUES(array_a, COUNT, 200);
    CHECK_EQUAL(entry_of(array_a).dynamic_count, 2);

    fill_device(device, COUNT, 300);
    CHECK_OK(copresent_exit(array_a, BYTES, COPRESENT_FINALIZE));
    CHECK_ABSENT(array_a);
    CHECK_VALUES(array_a, COUNT, 200);
}

TEST(update_moves_only_its_range) {
    const size_t half = COUNT / 2;
    double *device = enter_filled(array_a, 0);
    fill(array_a, COUNT, 100);
    CHECK_OK(copresent_update(array_a + half, BYTES / 2, COPRESENT_TO_DEVICE));
    CHECK_DEVICE_VALUES(device, half, 0);
    CHECK_DEVICE_VALUES(device + half, half, 100 + half);

    CHECK_OK(copresent_update(array_a + 1, 8, COPRESENT_TO_HOST));
    CHECK_EQUAL(array_a[0], 100);
    CHECK_EQUAL(array_a[1], 1);
    CHECK_EQUAL(array_a[2], 102);

    CHECK_REFUSED(copresent_update(array_b, BYTES, COPRESENT_TO_HOST), COPRESENT_ABSENT,
                  address_text(array_b));
    CHECK_NO_EFFECT(copresent_update(array_b, BYTES, COPRESENT_TO_HOST | COPRESENT_IF_PRESENT));
    CHECK_OK(copresent_exit(array_a, BYTES, 0));
}

static copresent_region begin_region_with(double *host) {
    copresent_region region;
    CHECK_OK(copresent_region_begin(&region));
    CHECK_OK(copresent_region_map(host, BYTES, COPRESENT_TO_DEVICE | COPRESENT_TO_HOST));
    return region;
}

TEST(nested_regions_release_what_they_made) {
    fill(array_a, COUNT, 1);
    copresent_region outer = begin_region_with(array_a);
    copresent_region inner = begin_region_with(array_a);
    CHECK_OK(copresent_region_map(array_b, BYTES, COPRESENT_TO_HOST));
    CHECK_EQUAL(entry_of(array_a).structured_count, 2);
    double *device = device_address_of(array_a);
    CHECK_DEVICE_VALUES(device, COUNT, 1);
    fill_device(device, COUNT, 100);
    fill_device(device_address_of(array_b), COUNT, 200);

    CHECK_OK(copresent_region_end(inner));
    CHECK_ABSENT(array_b);
    CHECK_VALUES(array_b, COUNT, 200);
    CHECK_MAPPED(array_a, device);
    CHECK_VALUES(array_a, COUNT, 1);

    CHECK_OK(copresent_region_end(outer));
    CHECK_ABSENT(array_a);
    CHECK_VALUES(array_a, COUNT, 100);
}

TEST(structured_and_dynamic_counts_are_separate) {
    copresent_region region = begin_region_with(array_a);
    double *device = device_address_of(array_a);
    CHECK_REFUSED(copresent_exit(array_a, BYTES, COPRESENT_FINALIZE), COPRESENT_ABSENT, "no enter");
    CHECK_NO_EFFECT(copresent_exit(array_a, BYTES, COPRESENT_TO_HOST | COPRESENT_IF_PRESENT));
    CHECK_REFUSED(copresent_release(mapping_of(array_a), NULL), COPRESENT_BUSY, "region");

    CHECK_OK(copresent_enter(array_a, BYTES, 0));
    fill_device(device, COUNT, 100);
    CHECK_OK(copresent_region_end(region));
    CHECK_MAPPED(array_a, device);
    CHECK_EQUAL(array_a[0], 0);
    CHECK_OK(copresent_exit(array_a, BYTES, COPRESENT_TO_HOST));
    CHECK_VALUES(array_a, COUNT, 100);
}

static void map_without_a_region(void) {
    CHECK_REFUSED(copresent_region_map(array_c, BYTES, 0), COPRESENT_INVALID, "region");
}

TEST(regions_are_a_stack_per_thread) {
    map_without_a_region();
    copresent_region outer = begin_region_with(array_a);
    copresent_region inner = begin_region_with(array_b);
    run_on_new_thread(map_without_a_region);
    CHECK_REFUSED(copresent_region_map(array_c, BYTES, COPRESENT_PRESENT), COPRESENT_ABSENT,
                  address_text(array_c));
    CHECK_REFUSED(copresent_region_end(outer), COPRESENT_INVALID, "innermost");
    CHECK_REFUSED(copresent_region_end(0), COPRESENT_BAD_HANDLE, "region");
    CHECK_REFUSED(copresent_region_end(mapping_of(array_a)), COPRESENT_BAD_HANDLE, "region");

    CHECK_OK(copresent_region_end(inner));
    CHECK_REFUSED(copresent_region_end(inner), COPRESENT_BAD_HANDLE, "region");
    CHECK_OK(copresent_region_end(outer));
    CHECK_EQUAL(statistics().live_mappings, 0);
}

static struct holder device_copy_of(const struct holder *holder) {
    struct holder copy;
    download(&copy, device_address_of(holder), sizeof copy);
    return copy;
}

TEST(attachment_is_counted) {
    struct holder holder = {.values = array_a + 1};
    CHECK_REFUSED(copresent_attach(&holder.values), COPRESENT_ABSENT, address_text(&holder.values));
    CHECK_OK(copresent_enter(&holder, sizeof holder, COPRESENT_TO_DEVICE));
    CHECK_REFUSED(copresent_attach(&holder.values), COPRESENT_ABSENT, address_text(holder.values));
    double *device = enter_filled(array_a, 1);
    CHECK_REFUSED(copresent_detach(&holder.values, 0), COPRESENT_ABSENT, "attached");

    for (int i = 0; i < 3; i++) {
        CHECK_OK(copresent_attach(&holder.values));
    }
    CHECK_OK(copresent_detach(&holder.values, 0));
    CHECK_EQUAL(entry_of(&holder).attach_count, 2);
    CHECK_EQUAL(device_copy_of(&holder).values, device + 1);
    FOR_EACH_MODEL(model) {
        fill_device(device, COUNT, 1);
        model->add_through(&holder, sizeof(double), 10);
        CHECK_DEVICE_VALUES(device + 1, 1, 12);
    }

    CHECK_OK(copresent_detach(&holder.values, COPRESENT_FINALIZE));
    CHECK_EQUAL(entry_of(&holder).attach_count, 0);
    CHECK_EQUAL(device_copy_of(&holder).values, array_a + 1);
    CHECK_OK(copresent_shutdown());
}

TEST(copies_leave_attached_pointers_alone) {
    struct holder holder = {.values = array_a};
    double *device = enter_filled(array_a, 1);
    CHECK_OK(copresent_enter(&holder, sizeof holder, COPRESENT_TO_DEVICE));
    CHECK_OK(copresent_attach(&holder.values));

    holder.before = 1;
    holder.after = 2;
    CHECK_OK(copresent_update(&holder, sizeof holder, COPRESENT_TO_DEVICE));
    CHECK_EQUAL(device_copy_of(&holder).values, device);

    holder.before = 0;
    CHECK_OK(copresent_update(&holder, sizeof holder, COPRESENT_TO_HOST));
    CHECK_EQUAL(holder.before, 1);
    CHECK_EQUAL(holder.values, array_a);

    holder.after = 0;
    CHECK_OK(copresent_exit(&holder, sizeof holder, COPRESENT_TO_HOST));
    CHECK_EQUAL(holder.after, 2);
    CHECK_EQUAL(holder.values, array_a);
    CHECK_OK(copresent_exit(array_a, BYTES, 0));
}
