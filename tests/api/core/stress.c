/* Threads that map, look up and remove private and common arrays at once. */
#include "gate.h"

enum { THREADS = 6, ROUNDS = 400 };

static double own_arrays[THREADS][COUNT];
static _Atomic int hooks_fired;

static void count_hook(copresent_status status, void *unused) {
    (void)unused;
    CHECK_OK(status);
    hooks_fired++;
}

static void round_trip(double *host, int round, copresent_queue queue) {
    fill(host, COUNT, round);
    CHECK_OK(copresent_enter_async(host, BYTES, COPRESENT_TO_DEVICE, queue));
    copresent_event uploaded = record_event(queue);
    CHECK_OK(copresent_event_on_complete(uploaded, count_hook, NULL));
    CHECK_OK(copresent_event_wait(uploaded, NO_TIME_LIMIT));
    CHECK_OK(copresent_event_destroy(uploaded));

    void *found;
    CHECK_OK(copresent_host_address(device_address_of(host + 1), &found));
    CHECK_EQUAL(found, host + 1);
    fill(host, COUNT, -1);
    CHECK_OK(copresent_exit(host, BYTES, COPRESENT_TO_HOST));
    CHECK_VALUES(host, COUNT, round);
    CHECK_STATUS(copresent_lookup(host, BYTES, &found), COPRESENT_ABSENT);
}

/* Whichever thread creates the entry, the others must not see it before it is filled. */
static void use_common_array(void) {
    CHECK_OK(copresent_enter(array_a, BYTES, COPRESENT_TO_DEVICE));
    void *device;
    CHECK_OK(copresent_hold(array_a, BYTES, &device));
    CHECK_DEVICE_VALUES(device, COUNT, 7);
    CHECK_OK(copresent_unhold(array_a));
    CHECK_OK(copresent_exit(array_a, BYTES, 0));
}

static void *work(void *own_array) {
    copresent_queue queue = new_queue();
    for (int round = 0; round < ROUNDS; round++) {
        round_trip(own_array, round, queue);
        use_common_array();
    }
    finish_queue(queue);
    return NULL;
}

TEST(threads_map_at_once) {
    fill(array_a, COUNT, 7);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        CHECK_EQUAL(pthread_create(&threads[i], NULL, work, own_arrays[i]), 0);
    }
    for (int i = 0; i < THREADS; i++) {
        CHECK_EQUAL(pthread_join(threads[i], NULL), 0);
    }
    drain_hooks();
    CHECK_EQUAL((int)hooks_fired, THREADS * ROUNDS);
    CHECK_EQUAL(statistics().live_mappings, 0);
    CHECK_ABSENT(array_a);
    for (int i = 0; i < THREADS; i++) {
        CHECK_ABSENT(own_arrays[i]);
    }
}
