/* Globals that several images hold. CMakeLists.txt says how often each case may copy one. */
#include <dlfcn.h>
#include <openacc.h>
#include <pthread.h>

#include "duals.h"

double dual[COUNT];
#pragma acc declare create(dual)

enum { ROUNDS = 5, THREAD_ROUNDS = 200 };

static void openacc_add(double amount) {
#pragma acc parallel loop
    ADD_TO_EACH(dual, COUNT, amount)
}

static void start(double *global) {
    fill(global);
    openacc.update(TO, global, BYTES);
}

#define CHECK_ON_DEVICE(global, amount)                                                            \
    openacc.update(FROM, global, BYTES);                                                           \
    CHECK_ADDED(global, amount)

TEST(copied_once_for_each_change_of_compiler) {
    start(dual);
    for (int round = 0; round < ROUNDS; round++) {
        llvm_add(1);
    }
    CHECK_STALE(dual);
    for (int round = 0; round < ROUNDS; round++) {
        openacc_add(2);
    }
    CHECK_ON_DEVICE(dual, 3 * ROUNDS);
}

static void run_unrelated_kernels(void) {
    ARRAY(values);
    for (int round = 0; round < ROUNDS; round++) {
        openacc.add(TOFROM, values, BYTES, 1);
        llvm_add_to_array(values, 1);
        gcc_add_to_array(values, 1);
    }
    CHECK_ADDED(values, 3 * ROUNDS);
}

TEST(unrelated_kernels_copy_nothing) {
    start(dual);
    start(openmp_dual);
    run_unrelated_kernels();
    llvm_add(1);
    llvm_add_to_openmp_dual(2);
    run_unrelated_kernels();
    CHECK_STALE(dual);
    CHECK_ON_DEVICE(dual, 1);
    CHECK_ON_DEVICE(openmp_dual, 2);
}

TEST_EACH_MODEL(updates_go_to_current_copy) {
    start(dual);
    for (int round = 0; round < ROUNDS; round++) {
        llvm_add(1);
        model->update(FROM, dual + 8, 8 * sizeof(double));
        CHECK_ADDED_TO(dual, 8, 8, 1);
        fill(dual);
        model->update(TO, dual, BYTES);
    }
    CHECK_ON_DEVICE(dual, 0);
}

/* The launches repeat, and the copy that they must be given changes between them. */
TEST_EACH_MODEL(clauses_go_to_current_copy) {
    start(dual);
    for (int round = 0; round < 4; round++) {
        (round % 2 ? openacc_add : llvm_add)(1);
        model->add(TOFROM, dual, BYTES, 2);
        model->add(TOFROM, dual, BYTES, 2);
    }
    CHECK_ON_DEVICE(dual, 20);
}

TEST(host_assignment_outlasts_a_move) {
    start(dual);
    llvm_add(0);
    dual[3] = -1;
    openacc.update(TO, dual + 3, sizeof(double));
    dual[3] = 10;
    openacc_add(0);
    openacc.update(TO, dual, BYTES);
    llvm_add(0);
    openacc.update(FROM, dual, BYTES);
    CHECK_ADDED_TO(dual, 3, 1, 7);
}

TEST(openmp_of_both_compilers) {
    start(openmp_dual);
    gcc_add_to_openmp_dual(1);
    llvm_add_to_openmp_dual(2);
    gcc_add_to_openmp_dual(4);
    CHECK_ON_DEVICE(openmp_dual, 7);
}

TEST(module_variable) {
    start(module_dual);
    flang_add(1);
    flang_add(2);
    /* flang may pass the variable as an argument, which on the CPU device is the host's. */
#ifdef COPRESENT_TEST_GPU
    CHECK_STALE(module_dual);
#endif
    gfortran_add(4);
    CHECK_ON_DEVICE(module_dual, 7);
}

static void use_device_address(const struct model *model, double *device) {
    double seen[COUNT];
    model->read_device(seen, device, BYTES);
    CHECK_ADDED(seen, 1);
    llvm_add(2);
    model->add_on_device(device, BYTES, 4);
    llvm_add_by_name_and_address(device, 8);
    model->read_device(seen, device, BYTES);
    CHECK_ADDED(seen, 15);
}

TEST_EACH_MODEL(device_address_stays_good) {
    start(dual);
    llvm_add(1);
    use_device_address(model, model->device_address(dual));
}

TEST(address_from_acc_deviceptr) {
    start(dual);
    llvm_add(1);
    use_device_address(&openacc, acc_deviceptr(dual));
}

TEST(address_from_acc_copyin) {
    start(dual);
    llvm_add(1);
    use_device_address(&openacc, acc_copyin(dual, BYTES));
}

TEST_EACH_MODEL(attached_pointer_stays_good) {
    struct holder holder = {.values = dual};
    start(dual);
    llvm_add(1);
    model->enter(TO, &holder, sizeof holder);
    model->enter_member(&holder, BYTES);
    model->add_through(&holder, BYTES, 2);
    llvm_add_by_name_and_member(&holder, 4);
    model->add_through(&holder, BYTES, 8);
    model->exit_member(&holder, BYTES);
    model->exit(DELETE, &holder, sizeof holder);
    CHECK_ON_DEVICE(dual, 15);
}

static void queue_set(uintptr_t gate) {
#pragma acc parallel num_gangs(1) async(1)
    PASS_GATE_AND_SET(gate, dual)
}

TEST(kernel_follows_queue) {
    start(dual);
    llvm_add(1);
    queue_set(gate_close(EXPECT_WAIT_MS));
    llvm_add(1);
    CHECK(!gate_open());
    CHECK_ON_DEVICE(dual, GATED_AMOUNT + 1);
}

TEST(kernel_follows_queued_update) {
    start(dual);
    llvm_add(1);
    uintptr_t gate = gate_close(EXPECT_WAIT_MS);
#pragma acc parallel num_gangs(1) async(1)
    PASS_GATE(gate)
#pragma acc update device(dual[0 : COUNT]) async(1)
    llvm_add(2);
    CHECK(!gate_open());
    CHECK_ON_DEVICE(dual, 2);
}

TEST(unrelated_kernel_passes_queue) {
    ARRAY(values);
    start(dual);
    llvm_openmp.enter(TO, values, BYTES);
    llvm_add_to_array(values, 1);
    queue_set(gate_close(EXPECT_NO_WAIT_MS));
    llvm_add_to_array(values, 1);
    CHECK(gate_open());
    openacc.wait();
    llvm_openmp.exit(FROM, values, BYTES);
    CHECK_ADDED(values, 2);
    CHECK_ON_DEVICE(dual, GATED_AMOUNT);
}

TEST(kernel_follows_task) {
    start(dual);
    llvm_defer_set(gate_close(EXPECT_WAIT_MS));
    openacc_add(1);
    CHECK(!gate_open());
    llvm_openmp.wait();
    CHECK_ON_DEVICE(dual, GATED_AMOUNT + 1);
}

TEST(unrelated_kernel_passes_task) {
    ARRAY(values);
    start(dual);
    llvm_defer_set(gate_close(EXPECT_NO_WAIT_MS));
    openacc.add(TOFROM, values, BYTES, 1);
    CHECK(gate_open());
    llvm_openmp.wait();
    CHECK_ADDED(values, 1);
    CHECK_ON_DEVICE(dual, GATED_AMOUNT);
}

static volatile int has_started;

static void *run_unrelated(void *gate) {
    llvm_run_unrelated((uintptr_t)&has_started, (uintptr_t)gate);
    return NULL;
}

TEST(write_passes_unrelated_kernel) {
    start(dual);
    llvm_add(1);
    pthread_t other;
    void *gate = (void *)gate_close(EXPECT_NO_WAIT_MS);
    CHECK_EQUAL(pthread_create(&other, NULL, run_unrelated, gate), 0);
    while (!has_started) {
        usleep(200);
    }
    openacc_add(2);
    CHECK(gate_open());
    CHECK_EQUAL(pthread_join(other, NULL), 0);
    CHECK_ON_DEVICE(dual, 3);
}

static void *add_in_llvm(void *unused) {
    for (int round = 0; round < THREAD_ROUNDS; round++) {
        llvm_add(1);
    }
    return NULL;
}

TEST(threads_lose_no_write) {
    start(dual);
    pthread_t other;
    CHECK_EQUAL(pthread_create(&other, NULL, add_in_llvm, NULL), 0);
    for (int round = 0; round < THREAD_ROUNDS; round++) {
        openacc_add(2);
    }
    CHECK_EQUAL(pthread_join(other, NULL), 0);
    CHECK_ON_DEVICE(dual, 3 * THREAD_ROUNDS);
}

TEST(library_leaves_with_current_copy) {
    start(dual);
    for (int round = 0; round < 2; round++) {
        llvm_add(1);
        void *library = dlopen(getenv("LIBRARY"), RTLD_NOW | RTLD_LOCAL);
        CHECK(library);
        ((__typeof__(library_add) *)dlsym(library, "library_add"))(2);
        CHECK_EQUAL(dlclose(library), 0);
    }
    CHECK_STALE(dual);
    CHECK_ON_DEVICE(dual, 6);
}

TEST(pointer_is_attached_in_current_copy) {
    void *library = dlopen(getenv("LIBRARY"), RTLD_NOW | RTLD_LOCAL);
    CHECK(library);
    void (*add_in_library)(double) = dlsym(library, "library_add_through_pointer");
    add_in_library(1);
    ARRAY(values);
    dual_pointer = values;
    openacc.enter(TO, values, BYTES);
    llvm_attach_pointer();
    add_in_library(2);
    llvm_add_through_pointer(4);
    CHECK_STALE(values);
    CHECK_ON_DEVICE(values, 6);
}

TEST(contents_outlast_acc_shutdown) {
    start(dual);
    llvm_add(1);
    acc_shutdown(acc_get_device_type());
    llvm_add(2);
    openacc_add(4);
    llvm_add(8);
    CHECK_ON_DEVICE(dual, 15);
}

TEST(each_device_has_a_current_copy) {
    if (openacc.device_count() < 2) {
        SKIP("needs two devices");
    }
    for (int device = 0; device < 2; device++) {
        openacc.set_device(device);
        start(dual);
        llvm_add(device + 1);
    }
    for (int device = 0; device < 2; device++) {
        openacc.set_device(device);
        CHECK_ON_DEVICE(dual, device + 1);
    }
}
