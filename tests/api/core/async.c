/* Mapping on a queue, and calls that must wait for an entry's pending work. */
#include "gate.h"

static int fill_from_one(void *host) {
    fill(host, COUNT, 1);
    return 0;
}

TEST(async_mapping_changes_the_table_now_and_copies_later) {
    double *host = allocate_pinned(BYTES);
    double *source = allocate_pinned(BYTES);
    copresent_queue queue = new_queue();
    CHECK_OK(copresent_free(allocate_device(BYTES)));
    fill(host, COUNT, -100);
    fill(source, COUNT, 100);

    gate closed = close_gate(queue);
    CHECK_OK(copresent_queue_call(queue, fill_from_one, host));
    CHECK_OK(copresent_enter_async(host, BYTES, COPRESENT_TO_DEVICE, queue));
    double *device = device_address_of(host);
    CHECK_OK(copresent_copy(device, source, BYTES / 2, 0, COPRESENT_HOST, queue));
    CHECK_OK(copresent_exit_async(host, BYTES, COPRESENT_TO_HOST, queue));
    CHECK_EQUAL(statistics().live_mappings, 0);
    CHECK_HELD_BACK(queue);
    CHECK_VALUES(host, COUNT, -100);

    open_gate(closed);
    finish_queue(queue);
    CHECK_ABSENT(host);
    CHECK_VALUES(host, COUNT / 2, 100);
    CHECK_VALUES(host + COUNT / 2, COUNT / 2, 1 + COUNT / 2);
    CHECK_OK(copresent_host_free(host));
    CHECK_OK(copresent_host_free(source));
}

/* An entry whose device copy holds 1, 2, ..., and will hold 100, 101, ... once the gate opens. */
struct pending {
    double *host;
    double *device;
    copresent_queue queue;
    gate closed;
};

static struct pending start_pending_write(bool associated) {
    struct pending work = {.host = allocate_pinned(BYTES), .queue = new_queue()};
    work.device = associated ? associate_filled(work.host, 1) : enter_filled(work.host, 1);
    double *source = allocate_pinned(BYTES);
    fill(source, COUNT, 100);

    work.closed = close_gate(work.queue);
    CHECK_OK(copresent_copy(work.device, source, BYTES, 0, COPRESENT_HOST, work.queue));
    CHECK_OK(copresent_mark_pending(work.host, BYTES, work.queue));
    return work;
}

TEST(update_waits_for_pending_work) {
    struct pending work = start_pending_write(false);
    pthread_t opener = open_gate_later(work.closed);
    CHECK_OK(copresent_update(work.host, BYTES, COPRESENT_TO_HOST));
    CHECK_VALUES(work.host, COUNT, 100);
    pthread_join(opener, NULL);
}

TEST(exit_waits_for_pending_work) {
    struct pending work = start_pending_write(false);
    pthread_t opener = open_gate_later(work.closed);
    CHECK_OK(copresent_exit(work.host, BYTES, COPRESENT_TO_HOST));
    CHECK_VALUES(work.host, COUNT, 100);
    pthread_join(opener, NULL);
}

TEST(disassociation_waits_for_pending_work) {
    struct pending work = start_pending_write(true);
    pthread_t opener = open_gate_later(work.closed);
    CHECK_OK(copresent_disassociate(work.host));
    CHECK_DEVICE_VALUES(work.device, COUNT, 100);
    pthread_join(opener, NULL);
}

/* The device copy is pinned memory that a host call writes, so only the mark tells of that work. */
TEST(update_waits_for_marked_work) {
    void *device;
    double *pinned = allocate_pinned(BYTES);
    fill(pinned, COUNT, -100);
    CHECK_OK(copresent_host_device_address(pinned, &device));
    CHECK_OK(copresent_associate(array_a, device, BYTES));

    copresent_queue queue = new_queue();
    gate closed = close_gate(queue);
    CHECK_OK(copresent_queue_call(queue, fill_from_one, pinned));
    CHECK_OK(copresent_mark_pending(array_a, BYTES, queue));
    pthread_t opener = open_gate_later(closed);
    CHECK_OK(copresent_update(array_a, BYTES, COPRESENT_TO_HOST));
    CHECK_VALUES(array_a, COUNT, 1);
    pthread_join(opener, NULL);
}

TEST(other_queues_wait_for_pending_work_on_that_entry_alone) {
    double *unrelated = allocate_pinned(BYTES);
    enter_filled(unrelated, 7);
    fill(unrelated, COUNT, 0);
    copresent_queue second = new_queue();
    struct pending work = start_pending_write(false);

    CHECK_OK(copresent_update_async(unrelated, BYTES, COPRESENT_TO_HOST, second));
    CHECK_OK(copresent_queue_synchronize(second));
    CHECK_VALUES(unrelated, COUNT, 7);
    CHECK_OK(copresent_update(unrelated, BYTES, COPRESENT_TO_DEVICE));

    CHECK_OK(copresent_update_async(work.host, BYTES, COPRESENT_TO_HOST, second));
    CHECK_HELD_BACK(second);
    open_gate(work.closed);
    finish_queue(second);
    CHECK_VALUES(work.host, COUNT, 100);
}

TEST(async_update_is_itself_pending_work) {
    double *host = allocate_pinned(BYTES);
    enter_filled(host, 1);
    fill(host, COUNT, 100);
    copresent_queue queue = new_queue();
    gate closed = close_gate(queue);
    CHECK_OK(copresent_update_async(host, BYTES, COPRESENT_TO_DEVICE, queue));

    pthread_t opener = open_gate_later(closed);
    CHECK_OK(copresent_exit(host, BYTES, COPRESENT_TO_HOST));
    CHECK_VALUES(host, COUNT, 100);
    pthread_join(opener, NULL);
    CHECK_REFUSED(copresent_mark_pending(host, BYTES, queue), COPRESENT_ABSENT, address_text(host));
}

TEST(strided_update_keeps_queue_order) {
    const size_t square[] = {8, 8};
    const size_t column[] = {8, 1};
    const size_t origin[] = {0, 0};
    struct pending work = start_pending_write(false);
    CHECK_OK(copresent_update_rect(work.host, sizeof(double), 2, column, origin, square,
                                   COPRESENT_TO_HOST, work.queue));
    CHECK_HELD_BACK(work.queue);
    CHECK_VALUES(work.host, COUNT, 1);

    open_gate(work.closed);
    finish_queue(work.queue);
    CHECK_EQUAL(work.host[8], 108);
    CHECK_EQUAL(work.host[9], 10);
}

TEST(exit_with_live_entries_and_an_open_region) {
    copresent_region region;
    enter_filled(array_a, 1);
    associate_filled(array_b, 1);
    CHECK_OK(copresent_region_begin(&region));
    CHECK_OK(copresent_region_map(array_c, BYTES, COPRESENT_TO_HOST));
    CHECK_EQUAL(statistics().live_mappings, 3);
}

static void ignore_fulfilment(uintptr_t unused) {
    (void)unused;
}

/* The gate never opens: the process must end all the same. */
TEST(exit_with_work_pending) {
    struct pending work = start_pending_write(false);
    CHECK_OK(copresent_exit_async(work.host, BYTES, COPRESENT_TO_HOST, work.queue));
    CHECK_OK(copresent_event_fulfill(record_event(work.queue), ignore_fulfilment, 0));
    CHECK_HELD_BACK(work.queue);
}
