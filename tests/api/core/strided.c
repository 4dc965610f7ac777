/* Strided copies of seeded random shapes, against an element-by-element loop. */
#include "gate.h"

enum { MAX_RANK = 5, SHAPES_PER_RANK = 12 };

/* One side of a copy: an array, and where the block lies in it. */
struct side {
    size_t dimensions[MAX_RANK];
    size_t offsets[MAX_RANK];
    size_t bytes;
    unsigned char *data;
};

struct block {
    int rank;
    size_t element_bytes;
    size_t volume[MAX_RANK];
    size_t elements;
};

static size_t random_below(size_t limit) {
    return (size_t)rand() % limit;
}

static struct block random_block(int rank) {
    static const size_t element_sizes[] = {1, 3, 8, 16};
    struct block block = {
        .rank = rank,
        .element_bytes = element_sizes[random_below(COUNT_OF(element_sizes))],
        .elements = 1,
    };
    for (int axis = 0; axis < rank; axis++) {
        block.volume[axis] = 1 + random_below(4);
        block.elements *= block.volume[axis];
    }
    return block;
}

/* Some dimensions are no larger than the block, so that rows merge. */
static struct side random_side(const struct block *block) {
    struct side side = {.bytes = block->element_bytes};
    for (int axis = 0; axis < block->rank; axis++) {
        size_t spare = random_below(3);
        side.dimensions[axis] = block->volume[axis] + spare;
        side.offsets[axis] = random_below(spare + 1);
        side.bytes *= side.dimensions[axis];
    }
    side.data = allocate_host(side.bytes);
    for (size_t i = 0; i < side.bytes; i++) {
        side.data[i] = rand();
    }
    return side;
}

/* The byte offset of the block's element number `index`. */
static size_t offset_in(const struct side *side, const struct block *block, size_t index) {
    size_t offset = 0;
    size_t stride = block->element_bytes;
    for (int axis = block->rank - 1; axis >= 0; axis--) {
        offset += (side->offsets[axis] + index % block->volume[axis]) * stride;
        index /= block->volume[axis];
        stride *= side->dimensions[axis];
    }
    return offset;
}

static void copy_naively(struct side *to, const struct side *from, const struct block *block) {
    for (size_t i = 0; i < block->elements; i++) {
        memcpy(to->data + offset_in(to, block, i), from->data + offset_in(from, block, i),
               block->element_bytes);
    }
}

static void wait_for(copresent_queue queue) {
    if (queue != COPRESENT_SYNC) {
        CHECK_OK(copresent_queue_synchronize(queue));
    }
}

/* A copy of the side's array on the host or a device. */
static void *place(const struct side *side, int device) {
    void *copy;
    if (device == COPRESENT_HOST) {
        copy = allocate_host(side->bytes);
    } else {
        CHECK_OK(copresent_set_device(device));
        copy = allocate_device(side->bytes);
        CHECK_OK(copresent_set_device(0));
    }
    CHECK_OK(copresent_copy(copy, side->data, side->bytes, device, COPRESENT_HOST, COPRESENT_SYNC));
    return copy;
}

static void check_equals(const struct side *side, const void *copy, int device) {
    void *found = allocate_host(side->bytes);
    CHECK_OK(copresent_copy(found, copy, side->bytes, COPRESENT_HOST, device, COPRESENT_SYNC));
    CHECK(memcmp(found, side->data, side->bytes) == 0);
    free(found);
}

static void check_and_discard(struct side *side, void *copy, int device) {
    check_equals(side, copy, device);
    if (device == COPRESENT_HOST) {
        free(copy);
    } else {
        CHECK_OK(copresent_set_device(device));
        CHECK_OK(copresent_free(copy));
        CHECK_OK(copresent_set_device(0));
    }
    free(side->data);
}

static void check_copy(const struct block *block, int to_device, int from_device,
                       copresent_queue queue) {
    struct side to = random_side(block);
    struct side from = random_side(block);
    void *destination = place(&to, to_device);
    void *source = place(&from, from_device);
    CHECK_OK(copresent_copy_rect(destination, source, block->element_bytes, block->rank,
                                 block->volume, to.offsets, from.offsets, to.dimensions,
                                 from.dimensions, to_device, from_device, queue));
    wait_for(queue);
    copy_naively(&to, &from, block);
    check_and_discard(&to, destination, to_device);
    check_and_discard(&from, source, from_device);
}

static void check_copies_between_all_places(const struct block *block, copresent_queue queue) {
    const int places[] = {COPRESENT_HOST, 0, device_count() - 1};
    for (size_t to = 0; to < COUNT_OF(places); to++) {
        for (size_t from = 0; from < COUNT_OF(places); from++) {
            check_copy(block, places[to], places[from], queue);
        }
    }
}

static void for_each_shape(void (*check)(const struct block *block, copresent_queue queue)) {
    srand(1);
    copresent_queue queue = new_queue();
    for (int rank = 1; rank <= MAX_RANK; rank++) {
        for (int shape = 0; shape < SHAPES_PER_RANK; shape++) {
            struct block block = random_block(rank);
            check(&block, shape % 2 ? queue : COPRESENT_SYNC);
        }
    }
    finish_queue(queue);
}

TEST(strided_copies_match_a_loop) {
    for_each_shape(check_copies_between_all_places);
}

TEST(large_strided_copies_match_a_loop) {
    const struct block block = {3, sizeof(double), {33, 129, 257}, 33 * 129 * 257};
    srand(2);
    check_copy(&block, 0, COPRESENT_HOST, COPRESENT_SYNC);
    check_copy(&block, COPRESENT_HOST, 0, COPRESENT_SYNC);
}

static void update(struct side *host, const struct block *block, uint32_t direction,
                   copresent_queue queue) {
    CHECK_OK(copresent_update_rect(host->data, block->element_bytes, block->rank, block->volume,
                                   host->offsets, host->dimensions, direction, queue));
    wait_for(queue);
}

static void check_updates(const struct block *block, copresent_queue queue) {
    struct side host = random_side(block);
    struct side expected = host;
    expected.data = allocate_host(host.bytes);
    CHECK_OK(copresent_enter(host.data, host.bytes, 0));
    void *device = device_address_of(host.data);
    upload(device, expected.data, host.bytes);

    uint64_t uploaded = statistics().bytes_to_device;
    update(&host, block, COPRESENT_TO_DEVICE, queue);
    CHECK_EQUAL(statistics().bytes_to_device - uploaded, block->elements * block->element_bytes);
    copy_naively(&expected, &host, block);
    check_equals(&expected, device, 0);

    struct side on_device = expected;
    expected.data = allocate_host(host.bytes);
    memset(host.data, 0xff, host.bytes);
    memset(expected.data, 0xff, host.bytes);
    update(&host, block, COPRESENT_TO_HOST, queue);
    copy_naively(&expected, &on_device, block);
    CHECK_OK(copresent_exit(host.data, host.bytes, 0));
    check_and_discard(&expected, host.data, COPRESENT_HOST);
    free(on_device.data);
}

TEST(strided_updates_match_a_loop) {
    for_each_shape(check_updates);
}

static const size_t origin[] = {0, 0};
static const size_t square[] = {8, 8};

static copresent_status upload_block(int rank, const size_t *volume, const size_t *to_offsets,
                                     const size_t *from_offsets, const size_t *dimensions) {
    return copresent_copy_rect(device_address_of(array_a), array_a, sizeof(double), rank, volume,
                               to_offsets, from_offsets, dimensions, dimensions, 0, COPRESENT_HOST,
                               COPRESENT_SYNC);
}

static copresent_status update_block(double *host, const size_t *offsets, uint32_t flags) {
    return copresent_update_rect(host, sizeof(double), 2, square, offsets, square,
                                 COPRESENT_TO_DEVICE | flags, COPRESENT_SYNC);
}

TEST(bad_blocks_are_refused) {
    const size_t shifted[] = {0, 1};
    const size_t wrapping[] = {SIZE_MAX, 0};
    const size_t enormous[] = {SIZE_MAX / 2, SIZE_MAX / 2};
    const size_t empty[] = {8, 0};
    enter_filled(array_a, 1);

    CHECK_REFUSED(upload_block(2, square, shifted, origin, square), COPRESENT_INVALID, "dimension");
    CHECK_REFUSED(upload_block(2, square, origin, shifted, square), COPRESENT_INVALID, "dimension");
    CHECK_REFUSED(upload_block(2, square, wrapping, origin, square), COPRESENT_INVALID,
                  "dimension");
    CHECK_REFUSED(upload_block(2, square, origin, origin, enormous), COPRESENT_INVALID, "overflow");
    CHECK_REFUSED(upload_block(0, square, origin, origin, square), COPRESENT_INVALID, "rank");
    CHECK_REFUSED(upload_block(-1, square, origin, origin, square), COPRESENT_INVALID, "rank");
    CHECK_REFUSED(upload_block(2, NULL, origin, origin, square), COPRESENT_INVALID, "null");
    CHECK_NO_EFFECT(upload_block(2, empty, origin, origin, square));

    CHECK_REFUSED(update_block(array_a, shifted, 0), COPRESENT_INVALID, "dimension");
    CHECK_REFUSED(update_block(array_a + 1, origin, 0), COPRESENT_PARTIAL, address_text(array_a));
    CHECK_REFUSED(update_block(array_b, origin, 0), COPRESENT_ABSENT, address_text(array_b));
    CHECK_NO_EFFECT(update_block(array_b, origin, COPRESENT_IF_PRESENT));
    CHECK_OK(copresent_shutdown());
}
