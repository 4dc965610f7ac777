/* Events and their hooks. */
#include "gate.h"

struct firing {
    _Atomic int count;
    copresent_status status;
    pthread_t thread;
};

static void note_firing(copresent_status status, void *user) {
    struct firing *firing = user;
    firing->status = status;
    firing->thread = pthread_self();
    firing->count++;
}

static void check_fired_once(const struct firing *firing, copresent_status status) {
    /* Hooks have no event to wait for, and the test's time limit bounds this loop. */
    while (firing->count == 0) {
        sleep_ms(1);
    }
    drain_hooks();
    CHECK_EQUAL((int)firing->count, 1);
    CHECK_STATUS(firing->status, status);
    CHECK(!pthread_equal(firing->thread, pthread_self()));
}

TEST(user_event_is_signalled_once) {
    copresent_event event = new_user_event();
    CHECK_STATUS(copresent_event_query(event), COPRESENT_PENDING);
    CHECK_STATUS(copresent_event_wait(event, 0), COPRESENT_PENDING);
    CHECK_STATUS(copresent_event_wait(event, 1000000), COPRESENT_PENDING);
    CHECK_ERROR(copresent_event_signal(event, COPRESENT_PENDING), COPRESENT_INVALID, "status");
    CHECK_ERROR(copresent_event_signal(event, 999), COPRESENT_INVALID, "999");
    CHECK_STATUS(copresent_event_query(event), COPRESENT_PENDING);

    CHECK_OK(copresent_event_signal(event, COPRESENT_NO_MEMORY));
    CHECK_ERROR(copresent_event_signal(event, COPRESENT_OK), COPRESENT_INVALID, "already");
    CHECK_STATUS(copresent_event_query(event), COPRESENT_NO_MEMORY);
    CHECK_STATUS(copresent_event_wait(event, INT64_MAX), COPRESENT_NO_MEMORY);
    CHECK_OK(copresent_event_destroy(event));
}

TEST(recorded_event_covers_earlier_work_only) {
    copresent_queue queue = new_queue();
    gate earlier = close_gate(queue);
    copresent_event event = record_event(queue);
    gate later = close_gate(queue);
    CHECK_STATUS(copresent_event_query(event), COPRESENT_PENDING);
    CHECK_ERROR(copresent_event_signal(event, COPRESENT_OK), COPRESENT_INVALID, "user event");

    pthread_t opener = open_gate_later(earlier);
    CHECK_OK(copresent_event_wait(event, NO_TIME_LIMIT));
    CHECK_OK(copresent_event_query(event));
    pthread_join(opener, NULL);
    open_gate(later);
    finish_queue(queue);
}

TEST(hooks_fire_once_even_after_destroy) {
    struct firing firings[3] = {0};
    copresent_queue queue = new_queue();
    gate closed = close_gate(queue);
    copresent_event event = record_event(queue);
    for (size_t i = 0; i < COUNT_OF(firings); i++) {
        CHECK_OK(copresent_event_on_complete(event, note_firing, &firings[i]));
    }
    CHECK_OK(copresent_event_destroy(event));
    CHECK_HELD_BACK(queue);
    CHECK_EQUAL((int)firings[0].count, 0);

    open_gate(closed);
    for (size_t i = 0; i < COUNT_OF(firings); i++) {
        check_fired_once(&firings[i], COPRESENT_OK);
    }
    finish_queue(queue);
}

TEST(hooks_fire_on_failure_and_after_completion) {
    struct firing early = {0};
    struct firing late = {0};
    copresent_queue queue = new_queue();
    gate closed = close_gate(queue);
    CHECK_OK(copresent_queue_call(queue, failing_call, NULL));
    copresent_event event = record_event(queue);
    CHECK_OK(copresent_event_on_complete(event, note_firing, &early));
    open_gate(closed);
    check_fired_once(&early, COPRESENT_DEVICE_ERROR);

    CHECK_OK(copresent_event_on_complete(event, note_firing, &late));
    check_fired_once(&late, COPRESENT_DEVICE_ERROR);
    CHECK_EQUAL((int)early.count, 1);
}

TEST(destroying_a_user_event_cancels_it) {
    struct firing firing = {0};
    copresent_queue queue = new_queue();
    gate closed = close_gate(queue);
    copresent_event behind = record_event(queue);
    CHECK_OK(copresent_event_on_complete(closed, note_firing, &firing));
    CHECK_OK(copresent_event_destroy(closed));
    check_fired_once(&firing, COPRESENT_CANCELLED);
    CHECK(copresent_event_wait(behind, NO_TIME_LIMIT) != COPRESENT_PENDING);
}

static void map_and_signal(copresent_status status, void *next) {
    enter_filled(array_a, 1);
    CHECK_OK(copresent_event_signal(*(copresent_event *)next, status));
}

TEST(hook_may_call_the_library) {
    copresent_queue queue = new_queue();
    copresent_event next = new_user_event();
    CHECK_OK(copresent_event_on_complete(record_event(queue), map_and_signal, &next));
    CHECK_OK(copresent_event_wait(next, NO_TIME_LIMIT));
    CHECK_DEVICE_VALUES(device_address_of(array_a), COUNT, 1);
    CHECK_OK(copresent_shutdown());
    finish_queue(queue);
}

static void fulfill_firing(uintptr_t firing) {
    note_firing(COPRESENT_OK, (void *)firing);
}

TEST(fulfill_calls_the_given_routine) {
    struct firing firing = {0};
    copresent_event event = new_user_event();
    CHECK_OK(copresent_event_fulfill(event, fulfill_firing, (uintptr_t)&firing));
    drain_hooks();
    CHECK_EQUAL((int)firing.count, 0);
    CHECK_OK(copresent_event_signal(event, COPRESENT_DEVICE_ERROR));
    CHECK_OK(copresent_event_destroy(event));
    check_fired_once(&firing, COPRESENT_OK);
}

#define CHECK_BAD_EVENT(call) CHECK_ERROR(call, COPRESENT_BAD_HANDLE, "event")

TEST(bad_event_handles) {
    struct firing firing = {0};
    copresent_queue queue = new_queue();
    copresent_event stale = new_user_event();
    CHECK_OK(copresent_event_destroy(stale));
    CHECK(new_user_event() != stale);

    const copresent_event bad[] = {0, stale, queue, UINT64_MAX};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        CHECK_BAD_EVENT(copresent_event_signal(bad[i], COPRESENT_OK));
        CHECK_BAD_EVENT(copresent_event_query(bad[i]));
        CHECK_BAD_EVENT(copresent_event_wait(bad[i], NO_TIME_LIMIT));
        CHECK_BAD_EVENT(copresent_event_on_complete(bad[i], note_firing, &firing));
        CHECK_BAD_EVENT(copresent_event_fulfill(bad[i], fulfill_firing, (uintptr_t)&firing));
        CHECK_BAD_EVENT(copresent_event_destroy(bad[i]));
        CHECK_BAD_EVENT(copresent_queue_wait_event(queue, bad[i]));
    }
    drain_hooks();
    CHECK_EQUAL((int)firing.count, 0);
    finish_queue(queue);
}
