/* `fork` and `exit` among the threads of the CPU device and the library. */
#include <openacc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "check_status.h"
#include "child.h"
#include "gate.h"

enum { N = 4096 };
static int values[N];

static void add_one(int queue) {
    (void)queue; /* GCC 12 overlooks its use in the clause. */
#pragma acc parallel loop copy(values) async(queue)
    for (int i = 0; i < N; i++) {
        values[i]++;
    }
}

static sem_t *hold_queue(int queue) {
    add_one(queue);
    acc_wait(queue);
    return close_gate(acc_get_cuda_stream(queue));
}

static void ignore_completion(copresent_status status, void *unused) {
    (void)status;
    (void)unused;
}

static void end_at_once(copresent_status status, void *unused) {
    (void)unused;
    _exit(status == COPRESENT_OK ? EXIT_SUCCESS : EXIT_CHECK_FAILED);
}

TEST(a_child_leaves_idle_and_stuck_queues_and_hooks_to_its_parent) {
    copresent_event event;
    CHECK_OK(copresent_event_create(&event));
    CHECK_OK(copresent_event_on_complete(event, end_at_once, NULL));
    add_one(1);
    acc_wait(1);
    sem_t *gate = hold_queue(2);
    add_one(2);

    check_child_exits(NULL);
    open_gate(gate);
    acc_wait_all();
    CHECK_EQUAL(values[0], 3);
    CHECK_OK(copresent_event_signal(event, COPRESENT_OK));
    pause();
}

static void use_old_and_new_queues(void) {
    for (int queue = 1; queue <= 2; queue++) {
        add_one(queue);
        acc_wait(queue);
    }
    CHECK_EQUAL(values[N - 1], 3);
}

TEST(a_child_of_idle_queues_may_go_on) {
    add_one(1);
    acc_wait(1);
    check_child_exits(use_old_and_new_queues);
    CHECK_EQUAL(values[N - 1], 1);
}

static atomic_bool is_over;

static void *churn_queues_and_events(void *unused) {
    while (!is_over) {
        copresent_queue queue;
        CHECK_OK(copresent_queue_create(&queue));
        for (int i = 0; i < 100; i++) {
            copresent_event event;
            CHECK_OK(copresent_event_record(queue, &event));
            CHECK_OK(copresent_event_on_complete(event, ignore_completion, NULL));
            CHECK_OK(copresent_event_destroy(event));
        }
        CHECK_OK(copresent_queue_synchronize(queue));
        CHECK_OK(copresent_queue_destroy(queue));
    }
    return unused;
}

/* Some fork finds each of our locks held, among them that of a download to this stack. */
TEST(children_exit_whatever_other_threads_hold) {
    static char device[1 << 20];
    char local[sizeof device];
    void (*download)(void *, void *, const void *, size_t) =
        plugin_function("copresent_cpu_queue_download");
    add_one(1);
    CHECK_OK(copresent_init());
    pthread_t thread;
    CHECK_EQUAL(pthread_create(&thread, NULL, churn_queues_and_events, NULL), 0);
    for (int child = 0; child < 200; child++) {
        for (int i = 0; i < 8; i++) {
            download(acc_get_cuda_stream(1), local, device, sizeof local);
        }
        check_child_exits(NULL);
        acc_wait(1);
    }
    is_over = true;
    pthread_join(thread, NULL);
}

static void *fail_soon(void *unused) {
    static int absent[N];
    /* Either order is handled; this makes it likely that the main thread waits by now. */
    usleep(100000);
#pragma acc parallel present(absent)
    absent[0]++;
    return unused;
}

TEST(a_fatal_error_ends_another_threads_wait) {
    hold_queue(1);
    pthread_t thread;
    CHECK_EQUAL(pthread_create(&thread, NULL, fail_soon, NULL), 0);
    acc_wait_all();
    FAIL("the wait ended");
}

static void fail_in_a_hook(copresent_status status, void *unused) {
    (void)status;
    fail_soon(unused);
}

TEST(a_fatal_error_in_a_hook_ends_the_wait_too) {
    copresent_event event;
    hold_queue(1);
    CHECK_OK(copresent_event_create(&event));
    CHECK_OK(copresent_event_on_complete(event, fail_in_a_hook, NULL));
    CHECK_OK(copresent_event_signal(event, COPRESENT_OK));
    acc_wait_all();
    FAIL("the wait ended");
}
