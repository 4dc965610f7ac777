/* Waits that must not be added, and memory that must not be reused. */
#include "gate.h"

typedef void start_work(uintptr_t gate, struct holder *holder);

/* A GPU loads a kernel at its first launch, and may wait for other kernels to do so. */
static void warm_up(const struct model *model, double *values) {
    model->add(TOFROM, values, BYTES, 0);
}

static void finish(const struct model *model, double *values, double expected) {
    model->wait();
    model->exit(FROM, values, BYTES);
    CHECK_ADDED(values, expected);
}

TEST_EACH_OPENMP(kernel_passes_queue_on_other_array) {
    ARRAY(busy);
    ARRAY(idle);
    openacc.enter(TO, busy, BYTES);
    openacc.enter(TO, idle, BYTES);
    warm_up(openmp, idle);
    queue_kernel(gate_close(EXPECT_NO_WAIT_MS), &(struct holder){.values = busy});
    openmp->add(TOFROM, idle, BYTES, 1);
    CHECK(gate_open());
    finish(&openacc, busy, GATED_AMOUNT);
    finish(&openacc, idle, 1);
}

/* The wait is for the array's own work, not for all that its queue has been given since. */
TEST_EACH_OPENMP(kernel_passes_later_work_on_same_queue) {
    ARRAY(early);
    ARRAY(late);
    openacc.enter(TO, early, BYTES);
    openacc.enter(TO, late, BYTES);
    warm_up(openmp, early);
    uintptr_t gate = gate_close(EXPECT_NO_WAIT_MS);
    openacc.add_async(early, BYTES, 1);
    queue_kernel(gate, &(struct holder){.values = late});
    openmp->add(TOFROM, early, BYTES, 2);
    openmp->update(FROM, early, BYTES);
    CHECK(gate_open());
    CHECK_ADDED(early, 3);
    finish(&openacc, late, GATED_AMOUNT);
    finish(&openacc, early, 3);
}

static void pass_nowait_kernel(void (*use_other_array)(double *values)) {
    ARRAY(busy);
    ARRAY(idle);
    llvm_openmp.enter(TO, busy, BYTES);
    openacc.enter(TO, idle, BYTES);
    defer_kernel(gate_close(EXPECT_NO_WAIT_MS), &(struct holder){.values = busy});
    use_other_array(idle);
    CHECK(gate_open());
    finish(&llvm_openmp, busy, GATED_AMOUNT);
    finish(&openacc, idle, 1);
}

static void add_by_kernel(double *values) {
    openacc.add(PRESENT, values, BYTES, 1);
}

static void add_by_update(double *values) {
    ADD_TO_EACH(values, COUNT, 1)
    openacc.update(TO, values, BYTES);
}

TEST(kernel_passes_nowait_on_other_array) {
    pass_nowait_kernel(add_by_kernel);
}

TEST(update_passes_nowait_on_other_array) {
    pass_nowait_kernel(add_by_update);
}

/* Inside one model the program orders its own work, here not at all. */
static void overtake_in_one_model(const struct model *model, start_work *start) {
    ARRAY(values);
    model->enter(TO, values, BYTES);
    start(gate_close(EXPECT_NO_WAIT_MS), &(struct holder){.values = values});
    model->add(TOFROM, values, BYTES, 1);
    model->update(FROM, values, BYTES);
    CHECK(gate_open());
    CHECK_ADDED(values, 1);
    finish(model, values, GATED_AMOUNT);
}

TEST(no_wait_inside_openacc) {
    overtake_in_one_model(&openacc, queue_kernel);
}

TEST(no_wait_inside_llvm_openmp) {
    overtake_in_one_model(&llvm_openmp, defer_kernel);
}

/* A pool would hand the removed array's memory straight to the next, under the pending kernel. */
static void remove_and_map_another(const struct model *model, start_work *start,
                                   void (*remove)(double *values)) {
    ARRAY(removed);
    ARRAY(next);
    model->enter(TO, removed, BYTES);
    start(gate_close(EXPECT_WAIT_MS), &(struct holder){.values = removed});
    remove(removed);
    model_other_than(model)->enter(TO, next, BYTES);
    gate_open();
    finish(model, next, 0);
    CHECK_ABSENT(removed);
}

static void delete_on_queue(double *values) {
#pragma acc exit data delete(values[0:COUNT]) async(1)
}

static void delete_on_other_queue(double *values) {
#pragma acc exit data delete(values[0:COUNT]) async(2)
}

static void delete_in_openacc(double *values) {
    openacc.exit(DELETE, values, BYTES);
}

static void delete_in_openmp(double *values) {
    llvm_openmp.exit(DELETE, values, BYTES);
}

TEST(no_reuse_after_async_delete) {
    remove_and_map_another(&openacc, queue_kernel, delete_on_queue);
}

TEST(no_reuse_after_delete_on_other_queue) {
    remove_and_map_another(&openacc, queue_kernel, delete_on_other_queue);
}

TEST(no_reuse_after_openacc_delete) {
    remove_and_map_another(&openacc, queue_kernel, delete_in_openacc);
}

TEST(no_reuse_after_openmp_delete) {
    remove_and_map_another(&openacc, queue_kernel, delete_in_openmp);
}

TEST(no_reuse_under_nowait_kernel) {
    remove_and_map_another(&llvm_openmp, defer_kernel, delete_in_openacc);
}

/* The entry is gone at once, but the host has the data only when the queued copy has run. */
TEST_EACH_OPENMP(map_again_after_async_copyout) {
    ARRAY(values);
    openacc.enter(TO, values, BYTES);
    queue_kernel(gate_close(EXPECT_WAIT_MS), &(struct holder){.values = values});
#pragma acc exit data copyout(values) async(1)
    openmp->add(TOFROM, values, BYTES, 1);
    gate_open();
    openacc.wait();
    CHECK_ADDED(values, GATED_AMOUNT + 1);
}
