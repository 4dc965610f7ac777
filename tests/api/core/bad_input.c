/* Null pointers, overflow, overlaps and unknown flags, for every call that takes them. */
#include "fake_runtime.h"
#include "gate.h"

#define CHECK_NULL_REFUSED(call) CHECK_REFUSED(call, COPRESENT_INVALID, "null")

/* The calls that take a host range, with their other arguments supplied. */
typedef copresent_status range_call(void *host, size_t bytes);

static void *spare_device;
static copresent_queue queue;

static copresent_status share(void *host, size_t bytes) {
    return copresent_share(host, bytes);
}

static copresent_status associate(void *host, size_t bytes) {
    return copresent_associate(host, spare_device, bytes);
}

static copresent_status enter(void *host, size_t bytes) {
    return copresent_enter(host, bytes, COPRESENT_TO_DEVICE);
}

static copresent_status leave(void *host, size_t bytes) {
    return copresent_exit(host, bytes, COPRESENT_TO_HOST);
}

static copresent_status update(void *host, size_t bytes) {
    return copresent_update(host, bytes, COPRESENT_TO_DEVICE);
}

static copresent_status region_map(void *host, size_t bytes) {
    return copresent_region_map(host, bytes, COPRESENT_TO_DEVICE);
}

static copresent_status enter_async(void *host, size_t bytes) {
    return copresent_enter_async(host, bytes, COPRESENT_TO_DEVICE, queue);
}

static copresent_status exit_async(void *host, size_t bytes) {
    return copresent_exit_async(host, bytes, COPRESENT_TO_HOST, queue);
}

static copresent_status update_async(void *host, size_t bytes) {
    return copresent_update_async(host, bytes, COPRESENT_TO_HOST, queue);
}

static copresent_status mark_pending(void *host, size_t bytes) {
    return copresent_mark_pending(host, bytes, queue);
}

/* Runs `check` on each call, with two neighbouring entries and a region open. */
static void for_each_range_call(void (*check)(range_call *call)) {
    static range_call *const calls[] = {
        share,      associate,   enter,      leave,        update,
        region_map, enter_async, exit_async, update_async, mark_pending,
    };
    spare_device = allocate_device(sizeof arena);
    queue = new_queue();
    enter_filled(array_a, 1);
    enter_filled(array_b, 1);
    CHECK_OK(copresent_set_name(array_a, "pressure"));
    CHECK_OK(copresent_set_name(array_b, "density"));

    copresent_region region;
    CHECK_OK(copresent_region_begin(&region));
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        printf("call %zu\n", i);
        check(calls[i]);
    }
    CHECK_OK(copresent_region_end(region));
    finish_queue(queue);
    CHECK_OK(copresent_shutdown());
    CHECK_OK(copresent_free(spare_device));
}

static struct fake_runtime witness = {.name = "witness"};

/* Makes the call, which must not involve any runtime. */
static copresent_status alone(range_call *call, void *host, size_t bytes) {
    witness.calls = 0;
    copresent_status status = call(host, bytes);
    CHECK_EQUAL(witness.calls, 0);
    return status;
}

static void refuses_null_and_overflow(range_call *call) {
    CHECK_NULL_REFUSED(call(NULL, BYTES));
    CHECK_REFUSED(call(array_c, SIZE_MAX), COPRESENT_INVALID, "overflow");
    CHECK_REFUSED(call((void *)(UINTPTR_MAX - 7), 16), COPRESENT_INVALID, "overflow");
}

TEST(null_and_overflowing_ranges) {
    for_each_range_call(refuses_null_and_overflow);
}

static void ignores_zero_bytes(range_call *call) {
    CHECK_NO_EFFECT(alone(call, NULL, 0));
    CHECK_NO_EFFECT(alone(call, array_c, 0));
    CHECK_NO_EFFECT(alone(call, array_a, 0));
    CHECK_NO_EFFECT(alone(call, array_a + 3, 0));
}

TEST(empty_ranges_change_nothing) {
    CHECK_OK(fake_register(&witness));
    for_each_range_call(ignores_zero_bytes);
}

static void refuses_overlaps(range_call *call) {
    CHECK_REFUSED(alone(call, array_b + COUNT / 2, BYTES), COPRESENT_PARTIAL, "density");
    CHECK_MESSAGE(address_text(array_b));
    CHECK_MESSAGE(address_text(array_b + COUNT / 2));

    CHECK_REFUSED(alone(call, array_a + COUNT / 2, BYTES), COPRESENT_PARTIAL, "pressure");
    CHECK_MESSAGE("density");
    CHECK_REFUSED(alone(call, array_a, 2 * BYTES), COPRESENT_PARTIAL, "pressure");
    CHECK_MESSAGE("density");
}

TEST(shifted_and_straddling_ranges) {
    CHECK_OK(fake_register(&witness));
    for_each_range_call(refuses_overlaps);
}

TEST(placeholder_passed_as_full_array) {
    CHECK_OK(copresent_enter(array_a, sizeof(double), 0));
    CHECK_REFUSED(enter(array_a, BYTES), COPRESENT_PARTIAL, address_text(array_a));
    CHECK_MESSAGE("512 bytes");
    CHECK_MESSAGE("8 bytes");
    CHECK_MESSAGE("504 bytes");
    CHECK_OK(copresent_shutdown());
}

TEST(null_arguments) {
    void *address;
    copresent_mapping mapping;
    copresent_entry_info info = {.struct_size = sizeof info};
    double *device = enter_filled(array_a, 1);

    CHECK_NULL_REFUSED(copresent_device_count(NULL));
    CHECK_NULL_REFUSED(copresent_get_device(NULL));
    CHECK_NULL_REFUSED(copresent_describe_device(0, NULL));
    CHECK_NULL_REFUSED(copresent_alloc(BYTES, NULL));
    CHECK_NULL_REFUSED(copresent_alloc_managed(BYTES, NULL));
    CHECK_NULL_REFUSED(copresent_unshare(NULL));
    CHECK_NULL_REFUSED(copresent_associate(array_b, NULL, BYTES));
    CHECK_NULL_REFUSED(copresent_disassociate(NULL));
    CHECK_NULL_REFUSED(copresent_lookup(NULL, BYTES, &address));
    CHECK_NULL_REFUSED(copresent_lookup(array_a, BYTES, NULL));
    CHECK_NULL_REFUSED(copresent_host_address(NULL, &address));
    CHECK_NULL_REFUSED(copresent_host_address(device, NULL));
    CHECK_NULL_REFUSED(copresent_hold(NULL, BYTES, &address));
    CHECK_NULL_REFUSED(copresent_hold(array_a, BYTES, NULL));
    CHECK_NULL_REFUSED(copresent_unhold(NULL));
    CHECK_NULL_REFUSED(copresent_region_begin(NULL));
    CHECK_NULL_REFUSED(copresent_attach(NULL));
    CHECK_NULL_REFUSED(copresent_detach(NULL, 0));
    CHECK_NULL_REFUSED(copresent_mapping_of(NULL, &mapping));
    CHECK_NULL_REFUSED(copresent_mapping_of(array_a, NULL));
    CHECK_NULL_REFUSED(copresent_set_name(NULL, "name"));
    CHECK_NULL_REFUSED(copresent_set_name(array_a, NULL));
    CHECK_NULL_REFUSED(copresent_describe(NULL, &info));
    CHECK_NULL_REFUSED(copresent_describe(array_a, NULL));
    CHECK_NULL_REFUSED(copresent_for_each(NULL, NULL));
    CHECK_NULL_REFUSED(copresent_get_statistics(NULL));
    CHECK_NULL_REFUSED(copresent_host_alloc(BYTES, NULL));
    CHECK_NULL_REFUSED(copresent_host_register(NULL, BYTES));
    CHECK_NULL_REFUSED(copresent_host_unregister(NULL));
    CHECK_NULL_REFUSED(copresent_host_device_address(NULL, &address));
    CHECK_NULL_REFUSED(copresent_prefetch(NULL, BYTES, 0, COPRESENT_SYNC));
    CHECK_NULL_REFUSED(copresent_copy(NULL, array_a, BYTES, 0, COPRESENT_HOST, COPRESENT_SYNC));
    CHECK_NULL_REFUSED(copresent_copy(device, NULL, BYTES, 0, COPRESENT_HOST, COPRESENT_SYNC));
    CHECK_NULL_REFUSED(copresent_array_share(NULL));
    CHECK_OK(copresent_shutdown());
}

TEST(null_arguments_of_queues_and_events) {
    queue = new_queue();
    copresent_event event = new_user_event();

    CHECK_NULL_REFUSED(copresent_queue_create(NULL));
    CHECK_NULL_REFUSED(copresent_queue_from_acc(1, NULL));
    CHECK_NULL_REFUSED(copresent_queue_from_interop(NULL, &queue));
    CHECK_NULL_REFUSED(copresent_queue_stream(queue, NULL));
    CHECK_NULL_REFUSED(copresent_queue_call(queue, NULL, NULL));
    CHECK_NULL_REFUSED(copresent_event_record(queue, NULL));
    CHECK_NULL_REFUSED(copresent_event_record_queue(1, NULL));
    CHECK_NULL_REFUSED(copresent_event_create(NULL));
    CHECK_NULL_REFUSED(copresent_event_on_complete(event, NULL, NULL));
    CHECK_NULL_REFUSED(copresent_event_fulfill(event, NULL, 1));
    CHECK_OK(copresent_event_destroy(event));
    finish_queue(queue);
}

#define CHECK_FLAGS_REFUSED(call) CHECK_REFUSED(call, COPRESENT_INVALID, "flag")

TEST(unknown_and_misplaced_flags) {
    const uint32_t unknown = 1u << 20;
    const uint32_t both_ways = COPRESENT_TO_DEVICE | COPRESENT_TO_HOST;
    copresent_region region;
    enter_filled(array_a, 1);
    CHECK_OK(copresent_region_begin(&region));

    CHECK_FLAGS_REFUSED(copresent_enter(array_b, BYTES, unknown));
    CHECK_FLAGS_REFUSED(copresent_enter(array_b, BYTES, COPRESENT_TO_HOST));
    CHECK_FLAGS_REFUSED(copresent_exit(array_a, BYTES, unknown));
    CHECK_FLAGS_REFUSED(copresent_exit(array_a, BYTES, COPRESENT_TO_DEVICE));
    CHECK_FLAGS_REFUSED(copresent_update(array_a, BYTES, COPRESENT_TO_HOST | unknown));
    CHECK_FLAGS_REFUSED(copresent_region_map(array_b, BYTES, COPRESENT_FINALIZE));
    CHECK_FLAGS_REFUSED(copresent_detach(array_a, unknown));
    CHECK_REFUSED(copresent_update(array_a, BYTES, 0), COPRESENT_INVALID, "TO_DEVICE");
    CHECK_REFUSED(copresent_update(array_a, BYTES, both_ways), COPRESENT_INVALID, "TO_DEVICE");

    CHECK_OK(copresent_region_end(region));
    CHECK_OK(copresent_shutdown());
}

TEST(unknown_fortran_descriptor) {
    struct {
        void *address;
        size_t element_bytes;
        int version;
        char rank;
    } descriptor = {array_a, sizeof(double), 12345, 0};
    CHECK_REFUSED(copresent_array_enter(&descriptor, 0), COPRESENT_INVALID, "12345");
}

TEST(copy_must_stay_inside_an_entry) {
    static char entered[4096], larger[2 * sizeof entered];
    void *device;
    CHECK_OK(copresent_enter(entered, sizeof entered, 0));
    CHECK_OK(copresent_lookup(entered, sizeof entered, &device));
    CHECK_STATUS(copresent_copy(device, larger, sizeof larger, 0, COPRESENT_HOST, COPRESENT_SYNC),
                 COPRESENT_INVALID);
    CHECK_STATUS(copresent_copy(larger, device, sizeof larger, COPRESENT_HOST, 0, COPRESENT_SYNC),
                 COPRESENT_INVALID);
    CHECK_OK(copresent_copy(device, larger, sizeof entered, 0, COPRESENT_HOST, COPRESENT_SYNC));
    CHECK_OK(copresent_exit(entered, sizeof entered, 0));
}
