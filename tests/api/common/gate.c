#include "gate.h"

#include <semaphore.h>

enum { PAUSE_MS = 100, NANOSECONDS_PER_MS = 1000000 };

gate close_gate(copresent_queue queue) {
    gate closed = new_user_event();
    CHECK_OK(copresent_queue_wait_event(queue, closed));
    return closed;
}

void open_gate(gate closed) {
    CHECK_OK(copresent_event_signal(closed, COPRESENT_OK));
    CHECK_OK(copresent_event_destroy(closed));
}

static void *pause_and_open(void *closed) {
    sleep_ms(PAUSE_MS);
    open_gate((uintptr_t)closed);
    return NULL;
}

pthread_t open_gate_later(gate closed) {
    pthread_t thread;
    CHECK_EQUAL(pthread_create(&thread, NULL, pause_and_open, (void *)(uintptr_t)closed), 0);
    return thread;
}

copresent_status status_after_pause(copresent_queue queue) {
    copresent_event event = record_event(queue);
    copresent_status status = copresent_event_wait(event, PAUSE_MS * NANOSECONDS_PER_MS);
    CHECK_OK(copresent_event_destroy(event));
    return status;
}

copresent_queue new_queue(void) {
    copresent_queue queue;
    CHECK_OK(copresent_queue_create(&queue));
    return queue;
}

copresent_event new_user_event(void) {
    copresent_event event;
    CHECK_OK(copresent_event_create(&event));
    return event;
}

copresent_event record_event(copresent_queue queue) {
    copresent_event event;
    CHECK_OK(copresent_event_record(queue, &event));
    return event;
}

void finish_queue(copresent_queue queue) {
    CHECK_OK(copresent_queue_synchronize(queue));
    CHECK_OK(copresent_queue_destroy(queue));
}

int count_call(void *counter) {
    ++*(_Atomic int *)counter;
    return 0;
}

int failing_call(void *unused) {
    (void)unused;
    return 42;
}

static void post_semaphore(copresent_status status, void *semaphore) {
    (void)status;
    sem_post(semaphore);
}

/* Hooks run one at a time, so one that becomes due now runs after the others. */
void drain_hooks(void) {
    sem_t drained;
    sem_init(&drained, 0, 0);
    copresent_event last = new_user_event();
    CHECK_OK(copresent_event_on_complete(last, post_semaphore, &drained));
    open_gate(last);
    CHECK_EQUAL(sem_wait(&drained), 0);
    sem_destroy(&drained);
}
