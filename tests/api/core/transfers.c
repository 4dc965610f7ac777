/* Contiguous copies of awkward sizes, through every path of the transfer engine. */
#include "gate.h"

/* On a GPU, the largest is staged in many pieces on several threads. */
#ifdef COPRESENT_TEST_GPU
#define LARGEST (300 * MIB + 4099)
#else
#define LARGEST (9 * MIB + 4099)
#endif

static const size_t sizes[] = {1, 7, 4095, 64 * KIB + 1, MIB - 1, MIB, 4 * MIB + 13, LARGEST};

/* Guard bytes on each side, an odd number so that the data is not aligned. */
enum { MARGIN = 3, GUARD = 0xee };

/* Has no short period, so that a piece in the wrong place shows. */
static unsigned char pattern(size_t index, size_t seed) {
    return ((index + seed) * 0x9e3779b97f4a7c15u) >> 56;
}

static void write_pattern(unsigned char *data, size_t bytes) {
    for (size_t i = 0; i < bytes; i++) {
        data[i] = pattern(i, bytes);
    }
}

static void check_pattern_and_guards(const unsigned char *data, size_t bytes) {
    for (size_t i = 0; i < bytes; i++) {
        if (data[i] != pattern(i, bytes)) {
            FAIL("byte %zu of %zu is wrong", i, bytes);
        }
    }
    CHECK_EQUAL(data[-1], GUARD);
    CHECK_EQUAL(data[bytes], GUARD);
}

/* Host, to one device buffer, to a second on `far_device`, and back. */
static void copy_around(unsigned char *buffer, int far_device, copresent_queue queue) {
    const size_t capacity = LARGEST + 2 * MARGIN;
    CHECK_OK(copresent_set_device(far_device));
    char *far = (char *)allocate_device(capacity);
    CHECK_OK(copresent_set_device(0));
    char *near = (char *)allocate_device(capacity);
    unsigned char *source = allocate_host(capacity);
    unsigned char *result = buffer + MARGIN;

    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        size_t bytes = sizes[i];
        write_pattern(source + 1, bytes);
        memset(buffer, GUARD, bytes + 2 * MARGIN);
        CHECK_OK(copresent_copy(near + 2, source + 1, bytes, 0, COPRESENT_HOST, queue));
        CHECK_OK(copresent_copy(far + 5, near + 2, bytes, far_device, 0, queue));
        CHECK_OK(copresent_copy(result, far + 5, bytes, COPRESENT_HOST, far_device, queue));
        if (queue != COPRESENT_SYNC) {
            CHECK_OK(copresent_queue_synchronize(queue));
        }
        check_pattern_and_guards(result, bytes);
    }
    free(source);
    CHECK_OK(copresent_free(near));
    CHECK_OK(copresent_set_device(far_device));
    CHECK_OK(copresent_free(far));
    CHECK_OK(copresent_set_device(0));
}

static void copy_around_both_ways(unsigned char *buffer, int far_device) {
    copresent_queue queue = new_queue();
    copy_around(buffer, far_device, COPRESENT_SYNC);
    copy_around(buffer, far_device, queue);
    finish_queue(queue);
}

TEST(copies_of_ordinary_memory) {
    void *buffer = allocate_host(LARGEST + 2 * MARGIN);
    copy_around_both_ways(buffer, 0);
    free(buffer);
}

TEST(copies_to_pinned_memory_by_way_of_the_last_device) {
    void *buffer = allocate_pinned(LARGEST + 2 * MARGIN);
    copy_around_both_ways(buffer, device_count() - 1);
    CHECK_OK(copresent_host_free(buffer));
}

static void *enter_and_exit_each_size(void *unused) {
    unsigned char *buffer = allocate_host(LARGEST + 2 * MARGIN);
    unsigned char *data = buffer + MARGIN;
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        write_pattern(data, sizes[i]);
        CHECK_OK(copresent_enter(data, sizes[i], COPRESENT_TO_DEVICE));
        memset(buffer, GUARD, sizes[i] + 2 * MARGIN);
        CHECK_OK(copresent_exit(data, sizes[i], COPRESENT_TO_HOST));
        check_pattern_and_guards(data, sizes[i]);
    }
    free(buffer);
    return unused;
}

TEST(two_threads_transfer_at_once) {
    pthread_t other;
    CHECK_EQUAL(pthread_create(&other, NULL, enter_and_exit_each_size, NULL), 0);
    enter_and_exit_each_size(NULL);
    CHECK_EQUAL(pthread_join(other, NULL), 0);

    size_t total = 0;
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        total += 2 * sizes[i];
    }
    CHECK_EQUAL(statistics().bytes_to_device, total);
    CHECK_EQUAL(statistics().bytes_to_host, total);
}

TEST(host_to_host_and_empty_copies) {
    fill(array_a, COUNT, 1);
    CHECK_NO_EFFECT(
        copresent_copy(array_b, array_a, BYTES, COPRESENT_HOST, COPRESENT_HOST, COPRESENT_SYNC));
    CHECK_VALUES(array_b, COUNT, 1);
    CHECK_NO_EFFECT(copresent_copy(NULL, NULL, 0, 0, COPRESENT_HOST, COPRESENT_SYNC));
    CHECK_REFUSED(copresent_copy(array_b, array_a, SIZE_MAX, 0, COPRESENT_HOST, COPRESENT_SYNC),
                  COPRESENT_INVALID, "overflow");
}
