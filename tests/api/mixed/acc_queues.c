/* OpenACC's async queues as copresent queues. */
#include <openacc.h>

#include "gate.h"

/* The queue of `openacc.add_async`. */
enum { KERNEL_QUEUE = 1 };

static copresent_queue acc_queue(int number) {
    copresent_queue queue;
    CHECK_OK(copresent_queue_from_acc(number, &queue));
    return queue;
}

static copresent_event record_acc_queue(int number) {
    copresent_event event;
    CHECK_OK(copresent_event_record_queue(number, &event));
    return event;
}

static void record_unused_queue(void) {
    CHECK_OK(copresent_event_wait(record_acc_queue(7), NO_TIME_LIMIT));
}

TEST(unused_and_special_acc_queues) {
    run_on_new_thread(record_unused_queue);
    CHECK_OK(copresent_event_wait(record_acc_queue(acc_async_noval), NO_TIME_LIMIT));
    CHECK_OK(copresent_event_query(record_acc_queue(acc_async_sync)));

    copresent_queue queue;
    copresent_event event;
    CHECK_ERROR(copresent_queue_from_acc(acc_async_sync, &queue), COPRESENT_INVALID,
                "acc_async_sync");
    CHECK_ERROR(copresent_queue_from_acc(-9, &queue), COPRESENT_INVALID, "-9");
    CHECK_ERROR(copresent_event_record_queue(-9, &event), COPRESENT_INVALID, "-9");
}

TEST(openacc_sees_our_work_on_its_queue) {
    _Atomic int calls = 0;
    copresent_queue queue = acc_queue(5);
    copresent_queue other = acc_queue(6);
    gate closed = close_gate(queue);
    CHECK_OK(copresent_queue_call(queue, count_call, &calls));
    CHECK_OK(copresent_queue_destroy(queue));
    CHECK(!acc_async_test(5));
    CHECK_STATUS(copresent_event_query(record_acc_queue(5)), COPRESENT_PENDING);
    finish_queue(other);

    pthread_t opener = open_gate_later(closed);
    acc_wait(5);
    CHECK_EQUAL((int)calls, 1);
    pthread_join(opener, NULL);
}

TEST(our_queue_waits_for_an_openacc_kernel) {
    double *result = allocate_pinned(BYTES);
    double *device = enter_filled(array_a, 1);
    copresent_queue ours = new_queue();
    openacc.add(PRESENT, array_a, BYTES, 0);

    pthread_t opener = open_gate_later(close_gate(acc_queue(KERNEL_QUEUE)));
    openacc.add_async(array_a, BYTES, 10);
    CHECK_OK(copresent_queue_wait_event(ours, record_acc_queue(KERNEL_QUEUE)));
    CHECK_OK(copresent_copy(result, device, BYTES, COPRESENT_HOST, 0, ours));
    finish_queue(ours);
    CHECK_VALUES(result, COUNT, 11);
    pthread_join(opener, NULL);
}

TEST(openacc_kernel_waits_for_our_queue) {
    double *source = allocate_pinned(BYTES);
    double *device = enter_filled(array_a, 1);
    copresent_queue ours = new_queue();
    fill(source, COUNT, 100);
    openacc.add(PRESENT, array_a, BYTES, 0);

    pthread_t opener = open_gate_later(close_gate(ours));
    CHECK_OK(copresent_copy(device, source, BYTES, 0, COPRESENT_HOST, ours));
    CHECK_OK(copresent_queue_wait_event(acc_queue(KERNEL_QUEUE), record_event(ours)));
    openacc.add_async(array_a, BYTES, 10);
    openacc.wait();
    finish_queue(ours);
    CHECK_DEVICE_VALUES(device, COUNT, 110);
    pthread_join(opener, NULL);
}

TEST(exit_with_an_acc_queue_held_back) {
    copresent_queue queue = acc_queue(KERNEL_QUEUE);
    close_gate(queue);
    CHECK_HELD_BACK(queue);
}
