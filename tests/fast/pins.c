/* Arrays that copresent has pinned, and whose pages then change. */
#define _GNU_SOURCE
#include "support.h"

#include <malloc.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { COUNT = 1 << 20, BYTES = COUNT * sizeof(int), ENOUGH_ROUNDS = 20 };

static bool is_pinned(int *data) {
    enum { MEMORY_TYPE = 2 };
    unsigned type = 0;
    DRIVER("cuPointerGetAttribute", unsigned *, int, void *)(&type, MEMORY_TYPE, data);
    return type != 0;
}

/* Pages that the driver has kept would fail one direction or the other. */
static void go_round(int *data, int count) {
    static int value;
    fill(data, count, ++value);
    UPLOAD(data[:count])
    LOOP(, data[:count])
    for (int i = 0; i < count; i++) {
        data[i] = -data[i];
    }
    DOWNLOAD(data[:count])
    check_all(data, count, -value);
}

static int *copied_often(int *data, int count) {
    ENTER(data[:count])
    for (int round = 0; round < ENOUGH_ROUNDS; round++) {
        go_round(data, count);
    }
    return data;
}

static int *pinned(int *data) {
    CHECK(is_pinned(copied_often(data, COUNT)));
    return data;
}

static int *map_at(void *place, int flags) {
    int *data = mmap(place, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
    CHECK(data != MAP_FAILED);
    return data;
}

/* The entry is still there, and now stands for the new pages at its address. */
static void go_round_on_new_pages(size_t address) {
    size_t page = address & -(size_t)getpagesize();
    int access = PROT_READ | PROT_WRITE, flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE;
    CHECK(mmap((void *)page, address - page + BYTES, access, flags, -1, 0) != MAP_FAILED);
    go_round((int *)address, COUNT);
}

static int *block_with_its_own_pages(void) {
    mallopt(M_MMAP_THRESHOLD, BYTES / 2);
    return malloc(BYTES);
}

TEST(after_free) {
    volatile size_t address = (size_t)pinned(block_with_its_own_pages());
    free((void *)address);
    go_round_on_new_pages(address);
}

TEST(after_realloc) {
    volatile size_t address = (size_t)pinned(block_with_its_own_pages());
    int *smaller = realloc((void *)address, 4096);
    CHECK(!is_pinned(smaller));
    int *again = realloc(smaller, BYTES);
    go_round(copied_often(again, COUNT), COUNT);
}

TEST(after_munmap) {
    int *data = pinned(map_at(NULL, 0));
    munmap(data, BYTES);
    go_round_on_new_pages((size_t)data);
}

TEST(after_mremap) {
    int *data = pinned(map_at(NULL, 0));
    CHECK(mremap(map_at(NULL, 0), BYTES, BYTES, MREMAP_MAYMOVE | MREMAP_FIXED, data) == data);
    go_round(pinned(data), COUNT);
    CHECK(mremap(data, BYTES, BYTES, MREMAP_MAYMOVE | MREMAP_FIXED, map_at(NULL, 0)) != MAP_FAILED);
    go_round_on_new_pages((size_t)data);
}

TEST(after_madvise_and_mmap) {
    int *data = pinned(map_at(NULL, 0));
    CHECK_EQUAL(madvise(data + COUNT / 2, 1 << 16, MADV_DONTNEED), 0);
    go_round(data, COUNT);
    go_round(map_at(pinned(data), MAP_FIXED), COUNT);
}

TEST(after_fork) {
    int *data = pinned(malloc(BYTES)), before = data[0], status, pipe_ends[2];
    CHECK_EQUAL(pipe(pipe_ends), 0);
    pid_t child = fork();
    if (child == 0) {
        char byte;
        _exit(read(pipe_ends[0], &byte, 1) != 1 || data[0] != before || data[COUNT - 1] != before);
    }
    go_round(data, COUNT);
    CHECK(write(pipe_ends[1], "", 1) == 1 && waitpid(child, &status, 0) == child && status == 0);
}

TEST(beside_an_array_on_the_same_page) {
    int *first = malloc(2 * BYTES), *second = first + COUNT;
    copied_often(second, COUNT);
    copied_often(first, COUNT);
    CHECK(is_pinned(second));
    LEAVE(second[:COUNT])
    CHECK(!is_pinned(second + COUNT / 2));
    go_round(first, COUNT);
    LEAVE(first[:COUNT])
    copied_often(first, 2 * COUNT);
}

TEST(within_the_limit) {
    pinned(malloc(BYTES));
    CHECK(!is_pinned(copied_often(malloc(BYTES), COUNT)));
}

#ifdef PINS_MEMORY_ITSELF
TEST(never_if_the_program_may_pin) {
    int *data = copied_often(malloc(BYTES), COUNT);
    closed_gate();
    CHECK_EQUAL(DRIVER("cuMemHostRegister_v2", int *, size_t, unsigned)(data, BYTES, 0), 0);
    go_round(copied_often(data, COUNT), COUNT);
    LEAVE(data[:COUNT])
    LEAVE(data[:COUNT])
    CHECK_EQUAL(DRIVER("cuMemHostUnregister", int *)(data), 0);
}
#endif
