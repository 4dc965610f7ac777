/* The driver's rules for default streams, memory waits, host functions and graph capture. A broken
 * rule shows as a wrong value, or as a hang. */
#include "driver.h"

#define STREAM_LEGACY ((void *)1)
#define STREAM_PER_THREAD ((void *)2)
enum { STREAM_NON_BLOCKING = 1, CAPTURE_MODE_GLOBAL = 0 };

static copresent_queue queue_on(void *stream) {
    copresent_queue queue;
    CHECK_OK(copresent_queue_from_stream(stream, &queue));
    return queue;
}

static void pass_status_on(copresent_status status, void *event) {
    CHECK_OK(copresent_event_signal(*(copresent_event *)event, status));
}

/* One queue on the per-thread default stream, and what a second thread does with it. */
static copresent_queue shared_queue;
static double *pinned;
static void *others_memory;
static copresent_event others_event;

TEST(default_streams_keep_their_handles) {
    void *const handles[] = {NULL, STREAM_LEGACY, STREAM_PER_THREAD};
    for (size_t i = 0; i < COUNT_OF(handles); i++) {
        void *stream;
        int calls = 0;
        copresent_queue queue = queue_on(handles[i]);
        CHECK_OK(copresent_queue_stream(queue, &stream));
        CHECK_EQUAL(stream, handles[i]);
        CHECK_OK(copresent_queue_call(queue, count_call, &calls));
        finish_queue(queue);
        CHECK_EQUAL(calls, 1);
    }
}

static void fail_on_own_stream(void) {
    CHECK_OK(copresent_queue_call(shared_queue, failing_call, NULL));
    CHECK_STATUS(copresent_event_wait(record_event(shared_queue), NO_TIME_LIMIT),
                 COPRESENT_DEVICE_ERROR);
}

TEST(failure_stays_on_its_threads_default_stream) {
    shared_queue = queue_on(STREAM_PER_THREAD);
    run_on_new_thread(fail_on_own_stream);
    CHECK_OK(copresent_event_wait(record_event(shared_queue), NO_TIME_LIMIT));
    finish_queue(shared_queue);
}

static void enter_on_own_stream(void) {
    CHECK_OK(copresent_enter_async(array_b, BYTES, 0, shared_queue));
    CHECK(device_address_of(array_b) != others_memory ||
          copresent_event_query(others_event) == COPRESENT_OK);
}

TEST(memory_under_one_threads_default_stream_is_not_given_to_anothers) {
    shared_queue = queue_on(STREAM_PER_THREAD);
    pinned = allocate_pinned(BYTES);
    others_memory = enter_filled(pinned, 1);
    fill(pinned, COUNT, 1000);

    gate closed = close_gate(shared_queue);
    pthread_t opener = open_gate_later(closed);
    CHECK_OK(copresent_exit_async(pinned, BYTES, COPRESENT_TO_HOST, shared_queue));
    others_event = record_event(shared_queue);
    run_on_new_thread(enter_on_own_stream);

    pthread_join(opener, NULL);
    finish_queue(shared_queue);
    CHECK_VALUES(pinned, COUNT, 1);
}

static void upload_behind_event(void) {
    CHECK_OK(copresent_queue_wait_event(shared_queue, others_event));
    CHECK_OK(copresent_update_async(pinned, BYTES, COPRESENT_TO_DEVICE, shared_queue));
    CHECK_OK(copresent_mark_pending(pinned, BYTES, shared_queue));
}

TEST(marked_work_on_another_threads_default_stream_is_waited_for) {
    shared_queue = queue_on(STREAM_PER_THREAD);
    pinned = allocate_pinned(BYTES);
    double *const result = allocate_pinned(BYTES);
    double *const memory = enter_filled(pinned, 1);
    fill(pinned, COUNT, 1000);

    /* Opened by the clock, since the end of a thread may wait for its stream. */
    others_event = new_user_event();
    pthread_t opener = open_gate_later(others_event);
    run_on_new_thread(upload_behind_event);
    CHECK_OK(copresent_copy(result, memory, BYTES, COPRESENT_HOST, current_device(), shared_queue));
    finish_queue(shared_queue);
    CHECK_VALUES(result, COUNT, 1000);
    pthread_join(opener, NULL);
}

TEST(freeing_does_not_wait_for_a_user_event) {
    CHECK_OK(copresent_pool_set_limit(0));
    void *const device = allocate_device(64 * MIB);
    void *const host = allocate_pinned(MIB);
    copresent_queue queue = new_queue();

    gate closed = close_gate(queue);
    CHECK_OK(copresent_free(device));
    CHECK_OK(copresent_host_free(host));
    CHECK_OK(copresent_pool_trim(0));
    CHECK_HELD_BACK(queue);
    open_gate(closed);
    finish_queue(queue);

    /* The next allocation frees both, so the driver no longer knows the pinned one. */
    unsigned flags;
    allocate_device(BYTES);
    enter_context_of(new_queue());
    int (*flags_of)(unsigned *, void *) = driver_function("cuMemHostGetFlags");
    CHECK(flags_of(&flags, host) != 0);
}

TEST(new_queue_does_not_get_a_busy_destroyed_ones_stream) {
    void *old_stream;
    void *new_stream;
    copresent_queue old = new_queue();
    CHECK_OK(copresent_queue_stream(old, &old_stream));
    gate closed = close_gate(old);
    copresent_event last = record_event(old);
    CHECK_OK(copresent_queue_destroy(old));

    copresent_queue successor = new_queue();
    CHECK_OK(copresent_queue_stream(successor, &new_stream));
    CHECK(new_stream != old_stream);
    CHECK_STATUS(copresent_event_query(last), COPRESENT_PENDING);
    open_gate(closed);
    CHECK_OK(copresent_event_wait(last, NO_TIME_LIMIT));
    finish_queue(successor);
}

/* The producer is queued before the consumer, as the driver's warning on memory waits asks. */
TEST(hook_opens_a_queue_after_another_queues_work) {
    copresent_queue producer = new_queue();
    copresent_queue consumer = new_queue();
    double *const source = allocate_pinned(BYTES);
    double *const result = allocate_pinned(BYTES);
    double *const memory = enter_filled(source, 1);
    fill(source, COUNT, 1000);

    gate closed = close_gate(producer);
    CHECK_OK(copresent_update_async(source, BYTES, COPRESENT_TO_DEVICE, producer));
    copresent_event produced = new_user_event();
    CHECK_OK(copresent_event_on_complete(record_event(producer), pass_status_on, &produced));
    CHECK_OK(copresent_queue_wait_event(consumer, produced));
    CHECK_OK(copresent_copy(result, memory, BYTES, COPRESENT_HOST, current_device(), consumer));
    CHECK_HELD_BACK(consumer);
    open_gate(closed);
    finish_queue(consumer);
    CHECK_VALUES(result, COUNT, 1000);
}

static double seen_by_hook[COUNT];

static void download_in_hook(copresent_status status, void *event) {
    download(seen_by_hook, others_memory, BYTES);
    pass_status_on(status, event);
}

/* A host function could not. */
TEST(hook_may_call_cuda) {
    copresent_queue queue = new_queue();
    others_memory = enter_filled(array_a, 1);
    copresent_event done = new_user_event();
    gate closed = close_gate(queue);
    CHECK_OK(copresent_event_on_complete(record_event(queue), download_in_hook, &done));
    open_gate(closed);
    CHECK_OK(copresent_event_wait(done, NO_TIME_LIMIT));
    CHECK_VALUES(seen_by_hook, COUNT, 1);
}

TEST(pending_hook_does_not_spoil_a_graph_capture) {
    void *captured;
    void *graph;
    copresent_queue queue = new_queue();
    enter_context_of(queue);
    CALL_DRIVER("cuStreamCreate", (void **, unsigned), &captured, STREAM_NON_BLOCKING);
    copresent_event fired = new_user_event();
    gate closed = close_gate(queue);
    CHECK_OK(copresent_event_on_complete(record_event(queue), pass_status_on, &fired));

    /* The hook's event is polled until it has completed, all within the capture. */
    CALL_DRIVER("cuStreamBeginCapture_v2", (void *, int), captured, CAPTURE_MODE_GLOBAL);
    open_gate(closed);
    CHECK_OK(copresent_event_wait(fired, NO_TIME_LIMIT));
    CALL_DRIVER("cuStreamEndCapture", (void *, void **), captured, &graph);
    CHECK(graph);
}
