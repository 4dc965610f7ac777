/* The devices of worker threads, and the choice of the host. */
#include <openacc.h>
#include <pthread.h>

#include "models/cases.h"

/* As in openmp_teams.c. */
void in_gcc_team(void (*body)(int thread));
void in_llvm_team(void (*body)(int thread));

static double shared[COUNT];

static void require_two_devices(void) {
    if (openacc.device_count() < 2) {
        SKIP("needs two devices");
    }
}

static void on_new_thread(void *(*body)(void *), const void *argument) {
    pthread_t thread;
    CHECK_EQUAL(pthread_create(&thread, NULL, body, (void *)argument), 0);
    CHECK_EQUAL(pthread_join(thread, NULL), 0);
}

static void *start_with(void *argument) {
    const struct model *first = argument;
    CHECK(first->is_present(shared));
    add_in_every_model(shared);
    return NULL;
}

static void *start_with_task(void *unused) {
    llvm_openmp.add_async(shared, BYTES, 1);
    llvm_openmp.wait();
    return NULL;
}

TEST_EACH_MODEL(workers_follow_main_thread) {
    require_two_devices();
    fill(shared);
    model->set_device(1);
    model->enter(TO, shared, BYTES);
    for (int first = 0; first < MODEL_COUNT; first++) {
        on_new_thread(start_with, models[first]);
    }
    on_new_thread(start_with_task, NULL);
    CHECK_STALE(shared);
    model->exit(FROM, shared, BYTES);
    CHECK_ADDED(shared, MODEL_COUNT * MODEL_COUNT + 1);
}

static void add_on_second_thread(int thread) {
    if (thread == 1) {
        openacc.enter(ALLOC, shared, BYTES);
        add_in_every_model(shared);
        openacc.exit(RELEASE, shared, BYTES);
    }
}

TEST_EACH_MODEL(teams_follow_each_choice) {
    require_two_devices();
    for (int device = 1; device >= 0; device--) {
        fill(shared);
        model->set_device(device);
        model->enter(TO, shared, BYTES);
        in_gcc_team(add_on_second_thread);
        in_llvm_team(add_on_second_thread);
        CHECK_STALE(shared);
        model->exit(FROM, shared, BYTES);
        CHECK_ADDED(shared, 2 * MODEL_COUNT);
    }
}

static double own[2][COUNT];

static void choose_own_device(int thread) {
    fill(own[thread]);
    openacc.set_device(thread);
    openacc.enter(TO, own[thread], BYTES);
}

static void use_own_device(int thread) {
    CHECK_ABSENT(own[1 - thread]);
    add_in_every_model(own[thread]);
    CHECK_STALE(own[thread]);
    openacc.exit(FROM, own[thread], BYTES);
    CHECK_ADDED(own[thread], MODEL_COUNT);
}

/* A new parallel region gives each thread the main thread's default device in OpenMP. */
TEST(own_choice_outlasts_parallel_region) {
    require_two_devices();
    in_gcc_team(choose_own_device);
    in_gcc_team(use_own_device);
    in_llvm_team(choose_own_device);
    in_llvm_team(use_own_device);
}

static pthread_barrier_t meeting;

static void *work_across_choice(void *unused) {
    openacc.enter(TO, shared, BYTES);
    pthread_barrier_wait(&meeting);
    pthread_barrier_wait(&meeting);
    add_in_every_model(shared);
    CHECK_STALE(shared);
    openacc.exit(FROM, shared, BYTES);
    return NULL;
}

TEST(worker_stays_with_its_data) {
    require_two_devices();
    fill(shared);
    pthread_t thread;
    CHECK_EQUAL(pthread_barrier_init(&meeting, NULL, 2), 0);
    CHECK_EQUAL(pthread_create(&thread, NULL, work_across_choice, NULL), 0);
    pthread_barrier_wait(&meeting);
    openacc.set_device(1);
    pthread_barrier_wait(&meeting);
    CHECK_EQUAL(pthread_join(thread, NULL), 0);
    CHECK_ADDED(shared, MODEL_COUNT);
}

static void *check_all_on_host(void *unused) {
    ARRAY(values);
    for (int index = 0; index < MODEL_COUNT; index++) {
        models[index]->enter(TO, values, BYTES);
        models[index]->add(TOFROM, values, BYTES, 1);
        CHECK_ADDED(values, index + 1);
    }
    return NULL;
}

/* In OpenMP the host comes after the last device. */
TEST_EACH_MODEL(choice_of_host_is_shared) {
    int count = model->device_count();
    acc_device_t type = acc_get_device_type();
    ARRAY(values);
    model->set_device(count - 1);
    model == &openacc ? acc_set_device_type(acc_device_host) : model->set_device(count);
    check_all_on_host(NULL);
    on_new_thread(check_all_on_host, NULL);

    model == &openacc ? acc_set_device_type(type) : model->set_device(count - 1);
    model->enter(TO, values, BYTES);
    add_in_every_model(values);
    CHECK_STALE(values);
    model->exit(FROM, values, BYTES);
    CHECK_ADDED(values, MODEL_COUNT);
}
