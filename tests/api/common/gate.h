/* Holding queued work back, so that a missing wait gives a wrong answer every time.
 *
 * While a gate is closed, a test must not copy unpinned memory on that queue, or launch a kernel for
 * the first time: CUDA would wait for the gate.
 */
#ifndef COPRESENT_TESTS_API_GATE_H
#define COPRESENT_TESTS_API_GATE_H

#include <pthread.h>

#include "helpers.h"

/* A user event that a queue waits for. */
typedef copresent_event gate;

gate close_gate(copresent_queue queue);
void open_gate(gate closed);

/* For a call that must block: opens the gate from a new thread, long after a call that does not
 * block would have returned. The caller joins the thread. */
pthread_t open_gate_later(gate closed);

/* The work now on the queue must still be unfinished after it has had time to run. */
#define CHECK_HELD_BACK(queue) CHECK_STATUS(status_after_pause(queue), COPRESENT_PENDING)
copresent_status status_after_pause(copresent_queue queue);

copresent_queue new_queue(void);
copresent_event new_user_event(void);
copresent_event record_event(copresent_queue queue);

/* Waits for the queue, which must not have failed, and destroys it. */
void finish_queue(copresent_queue queue);

/* Work for copresent_queue_call. */
int count_call(void *counter);
int failing_call(void *unused);

/* Returns once the hooks that were due have run. */
void drain_hooks(void);

#define NO_TIME_LIMIT (-1)

#endif
