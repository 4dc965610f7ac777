/* Starting, stopping and choosing devices, and programs that do not offload. */
#include <openacc.h>

#include "models/cases.h"

static void share_with_every_model(const struct model *owner) {
    ARRAY(values);
    owner->enter(TO, values, BYTES);
    add_in_every_model(values);
    CHECK_STALE(values);
    owner->exit(FROM, values, BYTES);
    CHECK_ADDED(values, MODEL_COUNT);
}

/* libgomp alone ends the process when its OpenMP half starts the device before OpenACC does. */
TEST_EACH_MODEL(starts_first) {
    share_with_every_model(model);
}

TEST_EACH_OPENMP(acc_init_comes_first) {
    acc_init(acc_device_default);
    share_with_every_model(openmp);
}

TEST_EACH_OPENMP(acc_init_comes_late) {
    ARRAY(values);
    openmp->enter(TO, values, BYTES);
    acc_init(acc_device_default);
    add_in_every_model(values);
    CHECK_STALE(values);
    openacc.exit(FROM, values, BYTES);
    CHECK_ADDED(values, MODEL_COUNT);
}

TEST(acc_shutdown_and_restart) {
    ARRAY(forgotten);
    acc_device_t type = acc_get_device_type();
    acc_init(type);
    openacc.enter(TO, forgotten, BYTES);
    llvm_openmp.add(PRESENT, forgotten, BYTES, 1);
    acc_shutdown(type);

    acc_init(type);
    CHECK_ABSENT(forgotten);
    CHECK_STALE(forgotten);
    share_with_every_model(&llvm_openmp);
    acc_shutdown(type);
}

TEST_EACH_MODEL(exit_with_live_entry) {
    static double values[COUNT];
    model->enter(TO, values, BYTES);
    CHECK_PRESENT(values);
}

static void require_two_devices(void) {
    if (openacc.device_count() < 2) {
        SKIP("needs two devices");
    }
}

TEST_EACH_MODEL(choice_of_device_is_shared) {
    require_two_devices();
    ARRAY(values);
    model->set_device(1);
    model->enter(TO, values, BYTES);
    add_in_every_model(values);
    model->set_device(0);
    CHECK_ABSENT(values);
    model->set_device(1);
    CHECK_STALE(values);
    model_other_than(model)->exit(FROM, values, BYTES);
    CHECK_ADDED(values, MODEL_COUNT);
}

TEST_EACH_OPENMP(each_device_has_a_table) {
    require_two_devices();
    ARRAY(values);
    openacc.set_device(0);
    openmp->set_device(1);
    openacc.enter(TO, values, BYTES);
    CHECK(!openmp->is_present(values));
    openmp->enter(TO, values, BYTES);
    openacc.add(TOFROM, values, BYTES, 1);
    openmp->add(TOFROM, values, BYTES, 2);

    openacc.set_device(1);
    openmp->set_device(0);
    openacc.exit(FROM, values, BYTES);
    CHECK_ADDED(values, 2);
    openmp->exit(FROM, values, BYTES);
    CHECK_ADDED(values, 1);
}

static void check_runs_on_host(const struct model *model) {
    ARRAY(values);
    model->enter(TO, values, BYTES);
    model->add(TOFROM, values, BYTES, 1);
    CHECK_ADDED(values, 1);
    model->update(FROM, values, BYTES);
    CHECK_EQUAL(model->device_address(values), values);
    model->exit(FROM, values, BYTES);
    CHECK_ADDED(values, 1);
}

TEST_EACH_MODEL(runs_on_host) {
    check_runs_on_host(model);
}

/* With OpenACC on the host, OpenMP still offloads, and keeps its data to itself. */
TEST_EACH_OPENMP(offloads_beside_host_openacc) {
    ARRAY(values);
    check_runs_on_host(&openacc);
    openmp->enter(TO, values, BYTES);
    openmp->add(TOFROM, values, BYTES, 2);
    openacc.add(TOFROM, values, BYTES, 1);
    CHECK_ADDED(values, 1);
    openmp->exit(FROM, values, BYTES);
    CHECK_ADDED(values, 2);
}
