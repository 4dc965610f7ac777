/* Queues, and the order of work on them. */
#include "gate.h"

struct step {
    int *next;
    int number;
};

static int take_turn(void *user) {
    struct step *step = user;
    return (*step->next)++ != step->number;
}

TEST(queued_calls_run_in_order_behind_an_event) {
    int next = 0;
    struct step steps[20];
    copresent_queue queue = new_queue();
    gate closed = close_gate(queue);
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        steps[i] = (struct step){&next, i};
        CHECK_OK(copresent_queue_call(queue, take_turn, &steps[i]));
    }
    CHECK_HELD_BACK(queue);
    CHECK_EQUAL(next, 0);

    pthread_t opener = open_gate_later(closed);
    finish_queue(queue);
    CHECK_EQUAL(next, (int)COUNT_OF(steps));
    pthread_join(opener, NULL);
}

TEST(queue_waits_for_another_while_a_third_runs) {
    _Atomic int waiting_calls = 0;
    _Atomic int free_calls = 0;
    copresent_queue first = new_queue();
    copresent_queue waiting = new_queue();
    copresent_queue unrelated = new_queue();
    gate closed = close_gate(first);
    copresent_event first_done = record_event(first);
    CHECK_OK(copresent_queue_wait_event(waiting, first_done));
    CHECK_OK(copresent_event_destroy(first_done));
    CHECK_OK(copresent_queue_call(waiting, count_call, &waiting_calls));

    CHECK_OK(copresent_queue_call(unrelated, count_call, &free_calls));
    CHECK_OK(copresent_queue_synchronize(unrelated));
    CHECK_EQUAL((int)free_calls, 1);
    CHECK_HELD_BACK(waiting);
    CHECK_EQUAL((int)waiting_calls, 0);

    open_gate(closed);
    finish_queue(waiting);
    CHECK_EQUAL((int)waiting_calls, 1);
    finish_queue(first);
    finish_queue(unrelated);
}

TEST(failed_call_fails_later_events_until_reported) {
    copresent_queue queue = new_queue();
    gate closed = close_gate(queue);
    copresent_event before = record_event(queue);
    CHECK_OK(copresent_queue_call(queue, failing_call, NULL));
    copresent_event after = record_event(queue);
    open_gate(closed);

    CHECK_ERROR(copresent_event_wait(after, NO_TIME_LIMIT), COPRESENT_DEVICE_ERROR, "42");
    CHECK_OK(copresent_event_wait(before, NO_TIME_LIMIT));
    CHECK_ERROR(copresent_queue_synchronize(queue), COPRESENT_DEVICE_ERROR, "42");
    copresent_event recovered = record_event(queue);
    CHECK_OK(copresent_event_wait(recovered, NO_TIME_LIMIT));

    CHECK_STATUS(copresent_queue_synchronize(0), COPRESENT_BAD_HANDLE);
    CHECK_ERROR(copresent_event_query(after), COPRESENT_DEVICE_ERROR, "42");
    finish_queue(queue);
}

TEST(destroying_a_queue_neither_waits_nor_drops_work) {
    _Atomic int calls = 0;
    copresent_queue queue = new_queue();
    gate closed = close_gate(queue);
    CHECK_OK(copresent_queue_call(queue, count_call, &calls));
    copresent_event done = record_event(queue);
    CHECK_OK(copresent_queue_destroy(queue));
    CHECK_STATUS(copresent_event_query(done), COPRESENT_PENDING);

    open_gate(closed);
    CHECK_OK(copresent_event_wait(done, NO_TIME_LIMIT));
    CHECK_EQUAL((int)calls, 1);
}

TEST(queue_wraps_a_native_stream) {
    copresent_queue owner = new_queue();
    copresent_queue wrapper;
    void *stream;
    void *wrapped_stream;
    CHECK_OK(copresent_queue_stream(owner, &stream));
    CHECK_OK(copresent_queue_from_stream(stream, &wrapper));
    CHECK_OK(copresent_queue_stream(wrapper, &wrapped_stream));
    CHECK_EQUAL(wrapped_stream, stream);

    gate closed = close_gate(owner);
    CHECK_HELD_BACK(wrapper);
    open_gate(closed);
    finish_queue(wrapper);

    _Atomic int calls = 0;
    CHECK_OK(copresent_queue_call(owner, count_call, &calls));
    finish_queue(owner);
    CHECK_EQUAL((int)calls, 1);
}

#define CHECK_BAD_QUEUE(call) CHECK_REFUSED(call, COPRESENT_BAD_HANDLE, "queue")

static void check_is_no_queue(copresent_queue bad) {
    void *stream;
    copresent_event event = new_user_event();
    CHECK_BAD_QUEUE(copresent_queue_stream(bad, &stream));
    CHECK_BAD_QUEUE(copresent_queue_wait_event(bad, event));
    CHECK_BAD_QUEUE(copresent_queue_call(bad, failing_call, NULL));
    CHECK_BAD_QUEUE(copresent_queue_synchronize(bad));
    CHECK_BAD_QUEUE(copresent_queue_destroy(bad));
    CHECK_BAD_QUEUE(copresent_event_record(bad, &event));
    CHECK_BAD_QUEUE(copresent_mark_pending(array_a, BYTES, bad));
    CHECK_OK(copresent_event_destroy(event));
}

static void check_copies_refuse(copresent_queue bad) {
    double *device = device_address_of(array_a);
    CHECK_BAD_QUEUE(copresent_enter_async(array_b, BYTES, COPRESENT_TO_DEVICE, bad));
    CHECK_BAD_QUEUE(copresent_exit_async(array_a, BYTES, COPRESENT_TO_HOST, bad));
    CHECK_BAD_QUEUE(copresent_update_async(array_a, BYTES, COPRESENT_TO_HOST, bad));
    CHECK_BAD_QUEUE(copresent_copy(device, array_a, BYTES, 0, COPRESENT_HOST, bad));
}

TEST(bad_queue_handles) {
    enter_filled(array_a, 1);
    copresent_queue stale = new_queue();
    finish_queue(stale);
    copresent_queue successor = new_queue();
    CHECK(successor != stale);

    const copresent_queue bad[] = {stale, new_user_event(), mapping_of(array_a), UINT64_MAX};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        check_is_no_queue(bad[i]);
        check_copies_refuse(bad[i]);
    }
    check_is_no_queue(0);
    finish_queue(successor);
    CHECK_OK(copresent_shutdown());
}
