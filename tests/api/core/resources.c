/* What the library takes from the process while it works and while it waits. */
#include <malloc.h>
#include <sys/resource.h>

#include "gate.h"

static void run_cycles(int cycles, copresent_queue queue) {
    for (int cycle = 0; cycle < cycles; cycle++) {
        double *host = arena + cycle % COUNT;
        CHECK_OK(copresent_enter(host, BYTES, 0));
        CHECK(mapping_of(host) != 0);
        CHECK_OK(copresent_exit_async(host, BYTES, 0, cycle % 2 ? queue : COPRESENT_SYNC));
        CHECK_OK(copresent_event_destroy(record_event(queue)));
        if (cycle % COUNT == 0) {
            CHECK_OK(copresent_queue_synchronize(queue));
        }
    }
    CHECK_OK(copresent_queue_synchronize(queue));
    drain_hooks();
}

static size_t heap_bytes(void) {
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

TEST(cycles_leave_no_growth) {
    const int cycles = 50000;
    copresent_queue queue = new_queue();
    run_cycles(cycles / 10, queue);
    size_t heap_before = heap_bytes();

    run_cycles(cycles, queue);
    /* Less than the smallest allocation for each cycle. */
    CHECK(heap_bytes() < heap_before + 8 * cycles);
    CHECK(statistics().driver_allocations <= 4 * COUNT);
    CHECK_EQUAL(statistics().live_mappings, 0);
    finish_queue(queue);
}

static struct rusage usage_so_far(void) {
    struct rusage usage;
    CHECK_EQUAL(getrusage(RUSAGE_SELF, &usage), 0);
    return usage;
}

static long processor_ms(struct rusage usage) {
    long seconds = usage.ru_utime.tv_sec + usage.ru_stime.tv_sec;
    return 1000 * seconds + (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1000;
}

static void ignore_completion(copresent_status status, void *user) {
    (void)status;
    (void)user;
}

TEST(idle_threads_sleep) {
    copresent_queue queue = new_queue();
    copresent_event finished = record_event(queue);
    copresent_event unsignalled = new_user_event();
    CHECK_OK(copresent_event_on_complete(finished, ignore_completion, NULL));
    CHECK_OK(copresent_event_on_complete(unsignalled, ignore_completion, NULL));
    CHECK_OK(copresent_event_wait(finished, NO_TIME_LIMIT));
    drain_hooks();

    struct rusage before = usage_so_far();
    sleep_ms(500);
    struct rusage after = usage_so_far();
    /* A spinning thread shows in the time, and a polling one in the wake-ups. CUDA's own threads
     * wake about ten times a second. */
    CHECK(processor_ms(after) - processor_ms(before) < 50);
    CHECK(after.ru_nvcsw - before.ru_nvcsw < 25);
}
