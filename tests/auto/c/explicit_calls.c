/* Directives and copresent's own calls see one table. */
#include "check_status.h"
#include "models/cases.h"

TEST_EACH_MODEL(calls_see_directives) {
    ARRAY(values);
    void *device = NULL;
    copresent_entry_info info = {.struct_size = sizeof info};
    model->enter(TO, values, BYTES);
    model->enter(TO, values, BYTES);
    CHECK_OK(copresent_lookup(values, BYTES, &device));
    CHECK_EQUAL(device, model->device_address(values));
    CHECK_OK(copresent_describe(&values[1], &info));
    CHECK_EQUAL(info.bytes, (size_t)BYTES);
    CHECK_EQUAL(info.dynamic_count, 2u);
    CHECK_OK(copresent_verify());

    model->add(TOFROM, values, BYTES, 1);
    CHECK_OK(copresent_exit(values, BYTES, COPRESENT_TO_HOST | COPRESENT_FINALIZE));
    CHECK_ADDED(values, 1);
    CHECK_ABSENT(values);
}

TEST_EACH_MODEL(directives_see_calls) {
    ARRAY(values);
    void *device = NULL;
    CHECK_OK(copresent_enter(values, BYTES, COPRESENT_TO_DEVICE));
    add_in_every_model(values);
    CHECK_STALE(values);
    model->exit(FROM, values, BYTES);
    CHECK_ADDED(values, MODEL_COUNT);
    CHECK_STATUS(copresent_lookup(values, BYTES, &device), COPRESENT_ABSENT);
}

/* A program written for explicit sharing gives the same result in the automatic mode. */
TEST_EACH_MODEL(share_is_harmless) {
    ARRAY(values);
    model->enter(TO, values, BYTES);
    CHECK_OK(copresent_share(values, BYTES));
    add_in_every_model(values);
    CHECK_OK(copresent_unshare(values));
    CHECK_STALE(values);
    model->exit(FROM, values, BYTES);
    CHECK_ADDED(values, MODEL_COUNT);
}

TEST_EACH_MODEL(region_call_survives_delete) {
    ARRAY(values);
    copresent_region region;
    CHECK_OK(copresent_region_begin(&region));
    CHECK_OK(copresent_region_map(values, BYTES, COPRESENT_TO_DEVICE | COPRESENT_TO_HOST));
    model->add(TOFROM, values, BYTES, 1);
    model->exit(DELETE, values, BYTES);
    CHECK_STALE(values);
    CHECK_OK(copresent_region_end(region));
    CHECK_ADDED(values, 1);
}

TEST_EACH_MODEL(directives_keep_association) {
    ARRAY(values);
    void *device = NULL;
    CHECK_OK(copresent_alloc(BYTES, &device));
    CHECK_OK(copresent_associate(values, device, BYTES));
    model->update(TO, values, BYTES);
    add_in_every_model(values);
    model->exit(DELETE, values, BYTES);
    CHECK_STALE(values);
    model->update(FROM, values, BYTES);
    CHECK_ADDED(values, MODEL_COUNT);
    CHECK_OK(copresent_disassociate(values));
    CHECK_ABSENT(values);
    CHECK_OK(copresent_free(device));
}
