/* OpenACC's async queues on the CPU device. */
#include <malloc.h>
#include <openacc.h>
#include <stdbool.h>
#include <time.h>
#include <unistd.h>

#include "gate.h"

/* Too large for its upload to be read early. */
enum { N = 4096, KERNEL_STATUS = 3 };
static int values[N];

static void *stream_of(int queue) {
    /* libgomp makes a queue when it is first used. */
#pragma acc wait async(queue)
    return acc_get_cuda_stream(queue);
}

static sem_t *hold_queue(int queue) {
    return close_gate(stream_of(queue));
}

__attribute__((noinline)) static void scale_and_add(int factor, int term, int queue) {
    (void)queue; /* GCC 12 overlooks its use in the clause. */
#pragma acc parallel loop present(values) async(queue)
    for (int i = 0; i < N; i++) {
        values[i] = values[i] * factor + term;
    }
}

TEST(work_waits_in_its_queue) {
    acc_copyin(values, sizeof values);
    sem_t *gate = hold_queue(1);
    scale_and_add(1, 5, 1);
    acc_update_self_async(values, sizeof values, 1);
    CHECK(!acc_async_test(1));
    CHECK_EQUAL(values[0], 0);

    open_gate(gate);
    acc_wait(1);
    CHECK(acc_async_test(1));
    CHECK_EQUAL(values[N - 1], 5);
}

TEST(queues_overlap_unless_joined) {
    acc_copyin(values, sizeof values);
    sem_t *gate = hold_queue(1);
    scale_and_add(1, 1, 1);
    scale_and_add(1, 2, 2);
    acc_wait(2);

    acc_wait_async(1, 2);
    scale_and_add(10, 0, 2);
    open_gate(gate);
    acc_wait(2);
    acc_copyout(values, sizeof values);
    CHECK_EQUAL(values[0], 30);
}

__attribute__((noinline)) static void fill_from_locals(double value) {
    int table[N];
    for (int i = 0; i < N; i++) {
        table[i] = i;
    }
#pragma acc parallel loop copyin(table) present(values) async(1)
    for (int i = 0; i < N; i++) {
        values[i] = (int)value + table[i];
    }
}

/* The compiler copies `count` in and out. */
__attribute__((noinline)) static void fill_with_kernels(int count) {
#pragma acc kernels present(values) async(1)
    for (int i = 0; i < count; i++) {
        values[i] = count;
    }
}

/* Takes the place of the frames that have returned, and checks that queue 1 leaves it alone. */
__attribute__((noinline)) static void finish_under_new_frame(sem_t *gate) {
    volatile int frame[4 * N];
    for (size_t i = 0; i < COUNT_OF(frame); i++) {
        frame[i] = -1;
    }
    if (gate) {
        open_gate(gate);
    }
    acc_wait(1);
    for (size_t i = 0; i < COUNT_OF(frame); i++) {
        CHECK_EQUAL((int)frame[i], -1);
    }
    acc_copyout(values, sizeof values);
}

TEST(kernel_outlives_its_caller) {
    acc_create(values, sizeof values);
    sem_t *gate = hold_queue(1);
    fill_from_locals(7);
    finish_under_new_frame(gate);
    CHECK_EQUAL(values[N - 1], 7 + N - 1);
}

/* Run with a delay. */
TEST(scalars_are_not_copied_to_a_dead_frame) {
    acc_create(values, sizeof values);
    fill_with_kernels(N);
    finish_under_new_frame(NULL);
    CHECK_EQUAL(values[N - 1], N);
}

/* valgrind sees the difference. */
TEST(memory_outlives_queued_work) {
    acc_copyin(values, sizeof values);
    sem_t *gate = hold_queue(1);
    acc_update_self_async(values, sizeof values, 1);
    acc_delete(values, sizeof values);
    values[0] = 1;
    open_gate(gate);
    acc_wait(1);
    CHECK_EQUAL(values[0], 0);
}

TEST(kernels_have_a_large_stack) {
    enum { PRIVATE_BYTES = 32 << 20, PAGE = 4096 };
    int pages = 0;
#pragma acc serial copy(pages) async(1)
    {
        volatile char scratch[PRIVATE_BYTES];
        for (int i = 0; i < PRIVATE_BYTES; i += PAGE) {
            scratch[i] = 1;
            pages += scratch[i];
        }
    }
    acc_wait(1);
    CHECK_EQUAL(pages, PRIVATE_BYTES / PAGE);
}

/* Run with a delay of 50 ms. */
TEST(delay) {
    struct timespec start, end;
    acc_create(values, sizeof values);
    clock_gettime(CLOCK_MONOTONIC, &start);
    acc_update_device_async(values, sizeof values, 1);
    scale_and_add(1, 1, 1);
    acc_wait(1);
    clock_gettime(CLOCK_MONOTONIC, &end);
    CHECK((end.tv_sec - start.tv_sec) + (end.tv_nsec - start.tv_nsec) / 1e9 >= 0.1);
}

/* The block is large enough for malloc to map it by itself. */
TEST(freed_memory_goes_with_the_work_before_it) {
    enum { BYTES = 64 << 20 };
    sem_t *earlier = hold_queue(1);
    size_t mapped = mallinfo2().hblkhd;
    acc_free(acc_malloc(BYTES));
    sem_t *later = hold_queue(2);
    CHECK(mallinfo2().hblkhd >= mapped + BYTES);

    open_gate(earlier);
    acc_wait(1);
    CHECK_EQUAL(mallinfo2().hblkhd, mapped);
    open_gate(later);
}

TEST(a_queue_takes_over_a_stream) {
    bool (*exists)(void *) = plugin_function("copresent_cpu_queue_exists");
    void *(*create)(void) = plugin_function("copresent_cpu_queue_create");
    acc_copyin(values, sizeof values);
    sem_t *gate = hold_queue(1);
    scale_and_add(1, 1, 1);

    void *previous = acc_get_cuda_stream(1);
    void *stream = create();
    CHECK_EQUAL(acc_set_cuda_stream(1, values), 0);
    CHECK_EQUAL(acc_set_cuda_stream(1, stream), 1);
    CHECK_EQUAL(acc_get_cuda_stream(1), stream);
    CHECK(!exists(previous));

    scale_and_add(10, 0, 1);
    open_gate(gate);
    acc_wait(1);
    acc_copyout(values, sizeof values);
    CHECK_EQUAL(values[0], 10);
}

/* Run with a delay. */
TEST(shutdown_finishes_queued_work) {
    acc_copyin(values, sizeof values);
    scale_and_add(1, 4, 1);
    acc_update_self_async(values, sizeof values, 1);
    acc_shutdown(acc_device_radeon);
    CHECK_EQUAL(values[0], 4);
}

TEST(exit_leaves_a_stuck_queue) {
    acc_copyin(values, sizeof values);
    hold_queue(1);
    acc_wait_async(1, 2);
    scale_and_add(1, 1, 2);
    CHECK(!acc_async_test(2));
}

static void report_status(int status, void *unused) {
    (void)unused;
    printf("exit handlers ran with status %d\n", status);
}

static void exit_soon(void *unused) {
    (void)unused;
    /* Either order is handled; this makes it likely that the main thread waits by now. */
    usleep(100000);
    exit(KERNEL_STATUS);
}

TEST(exit_from_queued_work) {
    on_exit(report_status, NULL);
    queue_call(stream_of(1), exit_soon, NULL);
    acc_wait_async(1, 2);
    acc_wait_all();
    FAIL("the wait ended");
}
