/* Async queues, `nowait` and host threads. tests/ordering has the waits that nobody asks for. */
#include <pthread.h>

#include "models/cases.h"

enum { THREAD_COUNT = 4, ROUNDS = 30 };

TEST_PAIRS(async_round_trip) {
    ARRAY(values);
    first->round_trip_async(values, BYTES, 1);
    first->wait();
    CHECK_ADDED(values, 1);
    CHECK_ABSENT(values);

    second->enter(TO, values, BYTES);
    first->round_trip_async(values, BYTES, 2);
    first->wait();
    CHECK_ADDED(values, 1);
    second->exit(FROM, values, BYTES);
    CHECK_ADDED(values, 3);
}

__attribute__((noinline)) static void overwrite_stack(void) {
    volatile char junk[16384];
    for (size_t i = 0; i < sizeof junk; i++) {
        junk[i] = 0x7f;
    }
}

/* The kernel's scalars and map list were in the frame of add_async. */
TEST_PAIRS(async_kernel_outlives_its_caller) {
    ARRAY(values);
    second->enter(TO, values, BYTES);
    first->add_async(values, BYTES, 1);
    overwrite_stack();
    first->add_async(values, BYTES, 2);
    overwrite_stack();
    first->wait();
    CHECK_STALE(values);
    second->exit(FROM, values, BYTES);
    CHECK_ADDED(values, 3);
}

struct worker {
    pthread_t thread;
    int number;
    double *shared;
    void (*round)(struct worker *worker, const struct model *first, const struct model *second);
};

static void *work(void *context) {
    struct worker *worker = context;
    for (int round = 0; round < ROUNDS; round++) {
        int turn = worker->number + round;
        worker->round(worker, models[turn % MODEL_COUNT], models[(turn + 1) % MODEL_COUNT]);
    }
    return NULL;
}

static void run_workers(struct worker pattern) {
    struct worker workers[THREAD_COUNT];
    for (int number = 0; number < THREAD_COUNT; number++) {
        workers[number] = pattern;
        workers[number].number = number;
        CHECK_EQUAL(pthread_create(&workers[number].thread, NULL, work, &workers[number]), 0);
    }
    for (int number = 0; number < THREAD_COUNT; number++) {
        CHECK_EQUAL(pthread_join(workers[number].thread, NULL), 0);
    }
}

static void hand_over_own_array(struct worker *worker, const struct model *first,
                                const struct model *second) {
    ARRAY(values);
    first->enter(TO, values, BYTES);
    second->add(TOFROM, values, BYTES, worker->number + 1);
    CHECK_STALE(values);
    second->exit(FROM, values, BYTES);
    CHECK_ADDED(values, worker->number + 1);
}

TEST(threads_with_own_arrays) {
    run_workers((struct worker){.round = hand_over_own_array});
}

static void add_to_own_part(struct worker *worker, const struct model *first,
                            const struct model *second) {
    double *part = &worker->shared[worker->number * COUNT / THREAD_COUNT];
    first->enter(TO, worker->shared, BYTES);
    second->add(TOFROM, part, BYTES / THREAD_COUNT, 1);
    second->exit(FROM, worker->shared, BYTES);
}

TEST(threads_count_one_entry) {
    ARRAY(values);
    openacc.enter(TO, values, BYTES);
    run_workers((struct worker){.shared = values, .round = add_to_own_part});
    CHECK_STALE(values);
    llvm_openmp.exit(FROM, values, BYTES);
    CHECK_ADDED(values, ROUNDS);
}

static void enter_and_read(struct worker *worker, const struct model *first,
                           const struct model *second) {
    double copy[COUNT];
    first->enter(TO, worker->shared, BYTES);
    second->read_device(copy, second->device_address(worker->shared), BYTES);
    CHECK_STALE(copy);
    second->exit(RELEASE, worker->shared, BYTES);
}

/* A thread that finds the entry must also find its data, though another is still uploading it. */
TEST(threads_race_to_create) {
    ARRAY(values);
    run_workers((struct worker){.shared = values, .round = enter_and_read});
    CHECK_ABSENT(values);
}
