/* The pool of freed device memory. */
#include "gate.h"

static void allocate_and_free(size_t count, size_t bytes) {
    void *blocks[8];
    CHECK(count <= COUNT_OF(blocks));
    for (size_t i = 0; i < count; i++) {
        blocks[i] = allocate_device(bytes);
    }
    for (size_t i = 0; i < count; i++) {
        CHECK_OK(copresent_free(blocks[i]));
    }
}

TEST(pool_reuses_freed_memory) {
    void *host = allocate_host(MIB);
    allocate_and_free(1, MIB);
    CHECK(statistics().bytes_pooled >= MIB);
    uint64_t allocations = statistics().driver_allocations;
    for (int i = 0; i < 10; i++) {
        allocate_and_free(1, MIB);
        CHECK_OK(copresent_enter(host, MIB, 0));
        CHECK_OK(copresent_exit(host, MIB, 0));
    }
    CHECK_EQUAL(statistics().driver_allocations, allocations);
    free(host);
}

TEST(pool_is_trimmed_and_limited) {
    allocate_and_free(8, 4 * MIB);
    CHECK(statistics().bytes_pooled >= 32 * MIB);
    CHECK_OK(copresent_pool_trim(16 * MIB));
    CHECK(statistics().bytes_pooled <= 16 * MIB);
    CHECK(statistics().bytes_pooled > 0);

    CHECK_OK(copresent_pool_set_limit(8 * MIB));
    CHECK(statistics().bytes_pooled <= 8 * MIB);
    allocate_and_free(8, 4 * MIB);
    CHECK(statistics().bytes_pooled <= 8 * MIB);
    CHECK(statistics().bytes_pooled > 0);

    CHECK_OK(copresent_pool_trim(0));
    CHECK_EQUAL(statistics().bytes_pooled, 0);
}

TEST(pool_is_switched_off) {
    CHECK_OK(copresent_pool_set_limit(0));
    allocate_and_free(1, MIB);
    allocate_and_free(1, MIB);
    CHECK_EQUAL(statistics().bytes_pooled, 0);
    CHECK_EQUAL(statistics().driver_allocations, 2);
}

TEST(pool_does_not_reuse_memory_under_pending_work) {
    double *host = allocate_pinned(BYTES);
    allocate_and_free(2, BYTES);
    enter_filled(host, 1);
    fill(host, COUNT, -1);

    copresent_queue queue = new_queue();
    gate closed = close_gate(queue);
    CHECK_OK(copresent_exit_async(host, BYTES, COPRESENT_TO_HOST, queue));
    pthread_t opener = open_gate_later(closed);
    enter_filled(array_a, 500);
    pthread_join(opener, NULL);

    finish_queue(queue);
    CHECK_VALUES(host, COUNT, 1);
    CHECK_OK(copresent_exit(array_a, BYTES, 0));
    CHECK_OK(copresent_host_free(host));
}
