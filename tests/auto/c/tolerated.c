/* What a runtime alone lets pass, and pointers whose targets leave. */
#include <openacc.h>
#include <pthread.h>

#include "models/cases.h"

enum { HALF = COUNT / 2 };

TEST(llvm_skips_update_wider_than_its_entry) {
    ARRAY(values);
    llvm_openmp.enter(TO, values, BYTES / 2);
    llvm_openmp.add(ALLOC, values, BYTES / 2, 1);
    llvm_openmp.update(FROM, values, BYTES);
    CHECK_STALE(values);
    llvm_openmp.exit(FROM, values, BYTES / 2);
    CHECK_ADDED_TO(values, 0, HALF, 1);
}

static void keep_only_second_half(void *context) {
    double *values = context;
    llvm_openmp.exit(DELETE, values, BYTES);
    llvm_openmp.enter(TO, &values[HALF], BYTES / 2);
    llvm_openmp.add(ALLOC, &values[HALF], BYTES / 2, 1);
}

TEST(llvm_region_ends_on_more_than_is_mapped) {
    ARRAY(values);
    llvm_openmp.region(TOFROM, values, BYTES, keep_only_second_half, values);
    CHECK_STALE(values);
    openacc.exit(FROM, &values[HALF], BYTES / 2);
    CHECK_ADDED_TO(values, HALF, HALF, 1);
}

TEST_EACH_OPENMP(acc_shutdown_spares_openmp) {
    ARRAY(kept);
    ARRAY(forgotten);
    openmp->enter(TO, kept, BYTES);
    openacc.enter(TO, kept, BYTES);
    openacc.enter(TO, forgotten, BYTES);
    openmp->add(ALLOC, kept, BYTES, 1);
    acc_shutdown(acc_get_device_type());
    CHECK(!openmp->is_present(forgotten));
    openmp->add(ALLOC, kept, BYTES, 1);
    CHECK_STALE(kept);
    openmp->exit(FROM, kept, BYTES);
    CHECK_ADDED(kept, 2);
}

static double *pointer_on_device(struct holder *holder) {
    struct holder copy;
    openacc.read_device(&copy, openacc.device_address(holder), sizeof copy);
    return copy.values;
}

TEST_PAIRS(pointer_does_not_outlive_its_target) {
    ARRAY(values);
    struct holder holder = {.values = values};
    first->enter(TO, &holder, sizeof holder);
    first->enter_member(&holder, BYTES);
    CHECK(pointer_on_device(&holder) == openacc.device_address(values));
    second->exit(DELETE, values, BYTES);
    CHECK(pointer_on_device(&holder) == values);

    holder.values = NULL;
    second->update(TO, &holder, sizeof holder);
    CHECK(pointer_on_device(&holder) == NULL);
    first->exit(DELETE, &holder, sizeof holder);
}

TEST(openacc_may_read_and_delete_a_member_pointer) {
    ARRAY(values);
    struct holder holder = {.values = values};
#pragma acc enter data copyin(holder.values[0:COUNT])
#pragma acc enter data copyin(holder.values[0:COUNT])
    acc_update_self(&holder.values, sizeof holder.values);
    CHECK(holder.values == openacc.device_address(values));
    holder.values = values;
    acc_delete(&holder.values, sizeof holder.values);
    CHECK_PRESENT(&holder.values);
    acc_delete(&holder.values, sizeof holder.values);
    CHECK_ABSENT(&holder.values);
    CHECK_PRESENT(values);
}

enum { ROUNDS = 3000 };
static struct holder contested;

/* While a thread's attach lasts, no other thread's detach may restore the pointer. */
static void *attach_and_look(void *unused) {
    void *device = acc_deviceptr(contested.values);
    for (int round = 0; round < ROUNDS; round++) {
        acc_attach((void **)&contested.values);
        CHECK(pointer_on_device(&contested) == device);
        acc_detach((void **)&contested.values);
    }
    return NULL;
}

TEST(attach_races_detach) {
    ARRAY(values);
    contested.values = values;
    openacc.enter(TO, &contested, sizeof contested);
    openacc.enter(TO, values, BYTES);
    pthread_t other;
    CHECK_EQUAL(pthread_create(&other, NULL, attach_and_look, NULL), 0);
    attach_and_look(NULL);
    CHECK_EQUAL(pthread_join(other, NULL), 0);
    CHECK(pointer_on_device(&contested) == values);
}

/* A repeated launch reuses its decoded list, but not its values. */
TEST_EACH_MODEL(repeated_kernel_gets_new_values) {
    ARRAY(values);
    ARRAY(others);
    model->enter(TO, values, BYTES);
    model->enter(TO, others, BYTES);
    for (int step = 1; step <= 10; step++) {
        model->add(ALLOC, values, BYTES, step);
        model->add_on_device(model->device_address(step % 2 ? values : others), BYTES, 100);
    }
    CHECK_STALE(values);
    model->exit(FROM, values, BYTES);
    model->exit(FROM, others, BYTES);
    CHECK_ADDED(values, 555);
    CHECK_ADDED(others, 500);
}
