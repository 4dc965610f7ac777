/* Which of LLVM's `nowait` tasks a construct or call waits for, and which not. */
#include <openacc.h>
#include <pthread.h>

#include "check_status.h"
#include "tasks_deferred.h"

enum { HALF = COUNT / 2 };

static void hold(void) {
    hold_late_tasks(gate_close(EXPECT_WAIT_MS));
}

static void finish(void) {
    gate_open();
    llvm_openmp.wait();
}

static double *enter(double *values) {
    openacc.enter(TO, values, BYTES);
    return openacc.device_address(values);
}

/* The update must see what the late tasks do. */
static void check_update(double *values) {
    openacc.update(FROM, values, BYTES);
    CHECK_ADDED(values, GATED_AMOUNT);
    finish();
}

TEST(section_follows_task_that_has_not_mapped) {
    ARRAY(values);
    hold();
    late_set(values, 0, COUNT);
    openacc.add(TOFROM, &values[HALF], BYTES / 2, 1);
    CHECK_EQUAL(values[HALF], HALF + GATED_AMOUNT + 1);
    finish();
}

TEST(update_follows_pointer_below_section) {
    ARRAY(values);
    llvm_openmp.enter_section(values, HALF, HALF);
    hold();
    late_set_unnamed(values, HALF, HALF);
    openacc.update(FROM, &values[HALF], BYTES / 2);
    CHECK_ADDED_TO(values, HALF, HALF, GATED_AMOUNT);
    finish();
}

/* Only the enter shows that the kernel's pointer leads to the second half. */
TEST(update_follows_enter_and_then_kernel) {
    ARRAY(values);
    hold();
    late_enter(values);
    late_host_task(30);
    late_set_unnamed(values, 0, COUNT);
    openacc.update(FROM, &values[HALF], BYTES / 2);
    CHECK_ADDED_TO(values, HALF, HALF, GATED_AMOUNT);
    finish();
}

TEST(update_follows_attach_and_then_kernel) {
    ARRAY(values);
    struct holder holder = {.values = values};
    openacc.enter(TO, &holder, sizeof holder);
    hold();
    late_enter_member(&holder);
    late_host_task(30);
    late_set_through(&holder);
    check_update(values);
}

TEST(kernel_follows_task_with_mapper) {
    ARRAY(values);
    struct holder holder = {.values = values};
    hold();
    late_set_with_mapper(&holder);
    openacc.add(TOFROM, values, BYTES, 1);
    CHECK_ADDED(values, GATED_AMOUNT + 1);
    finish();
}

TEST(update_follows_kernel_on_global) {
    hold();
    late_set_global();
    check_update(deferred_global);
}

static void check_update_follows(void (*late)(double *device)) {
    ARRAY(values);
    double *device = enter(values);
    hold();
    late(device);
    check_update(values);
    openacc.exit(RELEASE, values, BYTES);
}

TEST(update_follows_device_address) {
    check_update_follows(late_set_on_device);
    check_update_follows(late_set_by_device_address);
}

TEST(deviceptr_kernel_follows_task) {
    ARRAY(values);
    double *device = enter(values);
    hold();
    late_set(values, 0, COUNT);
    openacc.add_on_device(device, BYTES, 1);
    finish();
    openacc.exit(FROM, values, BYTES);
    CHECK_ADDED(values, GATED_AMOUNT + 1);
}

TEST(kernel_follows_task_in_same_allocation) {
    double *device = acc_malloc(BYTES);
    ARRAY(values);
    hold();
    late_set_on_device(device);
    openacc.add_on_device(&device[HALF], BYTES / 2, 1);
    finish();
    openacc.read_device(values, device, BYTES);
    CHECK_EQUAL(values[HALF], HALF + GATED_AMOUNT + 1);
}

TEST(kernel_follows_update_and_exit) {
    ARRAY(values);
    enter(values);
    ADD_TO_EACH(values, COUNT, 1)
    hold();
    late_update_device(values);
    openacc.add(PRESENT, values, BYTES, 2);
    finish();
    hold();
    late_exit(values);
    CHECK(!openacc.is_present(values));
    CHECK_ADDED(values, 3);
    finish();
}

TEST(update_follows_asynchronous_copy) {
    ARRAY(source);
    ADD_TO_EACH(source, COUNT, GATED_AMOUNT)
    for (int is_block = 0; is_block < 2; is_block++) {
        ARRAY(values);
        double *device = enter(values);
        hold();
        (is_block ? late_copy_block_to_device : late_copy_to_device)(device, source);
        check_update(values);
        openacc.exit(RELEASE, values, BYTES);
    }
}

TEST(asynchronous_copy_follows_queue) {
    ARRAY(values);
    ARRAY(source);
    double *device = enter(values);
    queue_kernel(gate_close(EXPECT_WAIT_MS), &(struct holder){.values = values});
    late_copy_to_device(device, source);
    llvm_openmp.wait();
    gate_open();
    openacc.wait();
    openacc.exit(FROM, values, BYTES);
    CHECK_STALE(values);
}

/* Longer than the wait for a task that may depend on its waiter. */
TEST(update_follows_slow_dependence) {
    ARRAY(values);
    enter(values);
    hold();
    late_host_task(2500);
    late_set(values, 0, COUNT);
    check_update(values);
}

static void *update(void *values) {
    openacc.update(FROM, values, BYTES);
    return NULL;
}

TEST(update_follows_task_of_other_thread) {
    ARRAY(values);
    enter(values);
    hold();
    late_set(values, 0, COUNT);
    pthread_t thread;
    CHECK_EQUAL(pthread_create(&thread, NULL, update, values), 0);
    CHECK_EQUAL(pthread_join(thread, NULL), 0);
    CHECK_ADDED(values, GATED_AMOUNT);
    finish();
}

static void check_read_follows(void (*read)(void *destination, void *device, size_t bytes)) {
    ARRAY(values);
    ARRAY(seen);
    double *device = enter(values);
    hold();
    late_set(values, 0, COUNT);
    read(&seen[HALF], &device[HALF], BYTES / 2);
    CHECK_ADDED_TO(seen, HALF, HALF, GATED_AMOUNT);
    finish();
    openacc.exit(RELEASE, values, BYTES);
}

static void read_by_call(void *destination, void *device, size_t bytes) {
    CHECK_OK(copresent_copy(destination, device, bytes, COPRESENT_HOST, 0, COPRESENT_SYNC));
}

TEST(copies_follow_task) {
    check_read_follows(openacc.read_device);
    check_read_follows(gcc_openmp.read_device);
    check_read_follows(read_by_call);
}

TEST(upload_follows_task_on_its_host_side) {
    ARRAY(values);
    ARRAY(other);
    double *device = enter(other);
    hold();
    late_set(values, 0, COUNT);
    acc_memcpy_to_device(device, values, BYTES);
    check_update(other);
}

TEST(calls_follow_task) {
    for (int leaves = 0; leaves < 2; leaves++) {
        ARRAY(values);
        CHECK_OK(copresent_enter(values, BYTES, COPRESENT_TO_DEVICE));
        hold();
        late_set(values, 0, COUNT);
        CHECK_OK((leaves ? copresent_exit : copresent_update)(values, BYTES, COPRESENT_TO_HOST));
        CHECK_ADDED(values, GATED_AMOUNT);
        finish();
        openacc.exit(RELEASE, values, BYTES);
    }
}

TEST(constructs_pass_tasks_on_other_data) {
    enum { TASKS = 4000 };
    ARRAY(values);
    ARRAY(other);
    double *device = enter(other);
    openacc.enter(TO, values, BYTES / 2);
    hold_late_tasks(gate_close(EXPECT_NO_WAIT_MS));
    for (int task = 0; task < TASKS; task++) {
        late_set(values, HALF, HALF);
        openacc.update(TO, values, BYTES / 2);
    }
    late_set_global();
    openacc.read_device(other, device, BYTES);
    CHECK_OK(copresent_update(other, BYTES, COPRESENT_TO_HOST));
    CHECK_STALE(values);
    CHECK(gate_open());
    llvm_openmp.wait();
    CHECK_ADDED_TO(values, HALF, HALF, GATED_AMOUNT);
}
