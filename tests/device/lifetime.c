/* What the library keeps of queues, events and small blocks, on any kind of device. */
#include <dirent.h>
#include <malloc.h>
#include <sched.h>
#include <semaphore.h>

#include "check_status.h"

static copresent_statistics statistics(void) {
    copresent_statistics totals = {.struct_size = sizeof totals};
    CHECK_OK(copresent_get_statistics(&totals));
    return totals;
}

static size_t heap_bytes(void) {
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

static int thread_count(void) {
    DIR *threads = opendir("/proc/self/task");
    CHECK(threads);
    int count = 0;
    while (readdir(threads)) {
        count++;
    }
    closedir(threads);
    return count;
}

static int fail_on_the_queue(void *unused) {
    (void)unused;
    return 1;
}

static void post(copresent_status status, void *semaphore) {
    CHECK_STATUS(status, COPRESENT_DEVICE_ERROR);
    sem_post(semaphore);
}

/* Each queue is destroyed with a failure that nobody has asked for, and perhaps still busy. */
static void use_queues(int count) {
    static sem_t finished;
    CHECK_EQUAL(sem_init(&finished, 0, 0), 0);
    for (int i = 0; i < count; i++) {
        copresent_queue queue;
        copresent_event event;
        CHECK_OK(copresent_queue_create(&queue));
        CHECK_OK(copresent_queue_call(queue, fail_on_the_queue, NULL));
        CHECK_OK(copresent_event_record(queue, &event));
        CHECK_OK(copresent_event_on_complete(event, post, &finished));
        CHECK_OK(copresent_event_destroy(event));
        CHECK_OK(copresent_queue_destroy(queue));
        sem_wait(&finished);
    }
}

TEST(queues_leave_nothing) {
    enum { QUEUES = 4000 };
    use_queues(QUEUES / 10);
    size_t heap_before = heap_bytes();
    int threads_before = thread_count();

    use_queues(QUEUES);
    /* The last queues' threads may still be ending. One that stays runs into the test's limit. */
    while (thread_count() > threads_before) {
        sched_yield();
    }
    /* Less than the smallest allocation for each queue. */
    CHECK(heap_bytes() < heap_before + 16 * QUEUES);
}

TEST(small_entries_share_allocations) {
    enum { ROWS = 50000, ROW = 64 };
    /* Rows that lie between multiples of their size need no more alignment on the device. */
    static _Alignas(ROW) char storage[(ROWS + 1) * ROW];
    char *rows = storage + 16;
    for (int i = 0; i < ROWS; i++) {
        memset(rows + i * ROW, i, ROW);
        CHECK_OK(copresent_enter(rows + i * ROW, ROW, COPRESENT_TO_DEVICE));
    }
    CHECK(statistics().driver_allocations < ROWS / 40);
    CHECK(statistics().bytes_in_use < ROWS * ROW * 11 / 10);

    memset(storage, 0, sizeof storage);
    for (int i = 0; i < ROWS; i++) {
        CHECK_OK(copresent_exit(rows + i * ROW, ROW, COPRESENT_TO_HOST));
        CHECK(rows[i * ROW] == (char)i && rows[i * ROW + ROW - 1] == (char)i);
    }
    CHECK_OK(copresent_pool_trim(0));
    CHECK_EQUAL(statistics().bytes_in_use + statistics().bytes_pooled, 0);
}
