/* The steps as calls of the C API, which has no kernels. */
#include <pthread.h>

#include "check_status.h"
#include "front_end.h"

static uint32_t flags_of(enum clause clause) {
    return (clause & TO ? COPRESENT_TO_DEVICE : 0) | (clause & FROM ? COPRESENT_TO_HOST : 0) |
           (clause & ALWAYS ? COPRESENT_ALWAYS : 0) | (clause & PRESENT ? COPRESENT_PRESENT : 0) |
           (clause & DELETE ? COPRESENT_FINALIZE : 0);
}

/* `device` is the thread's current one. */
static copresent_queue queue_of(int device, int number) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static copresent_queue queues[MAX_DEVICES][QUEUE_COUNT];
    pthread_mutex_lock(&lock);
    copresent_queue *queue = &queues[device][number - 1];
    if (!*queue) {
        CHECK_OK(copresent_queue_create(queue));
    }
    pthread_mutex_unlock(&lock);
    return *queue;
}

static void follow(copresent_queue queue, copresent_queue other) {
    copresent_event event;
    CHECK_OK(copresent_event_record(other, &event));
    CHECK_OK(copresent_queue_wait_event(queue, event));
    CHECK_OK(copresent_event_destroy(event));
}

static void perform(const struct directive *directive) {
    void *host = directive->data.base + directive->data.first;
    size_t bytes = directive->data.count * sizeof(uint64_t);
    uint32_t flags = flags_of(directive->clause), if_present = flags | COPRESENT_IF_PRESENT;
    int device = directive->device, number = directive->queue;
    copresent_queue queue = number ? queue_of(device, number) : COPRESENT_SYNC;
    switch (directive->operation) {
    case ENTER:
        CHECK_OK(number ? copresent_enter_async(host, bytes, flags, queue)
                        : copresent_enter(host, bytes, flags));
        break;
    case EXIT:
        CHECK_OK(number ? copresent_exit_async(host, bytes, if_present, queue)
                        : copresent_exit(host, bytes, if_present));
        break;
    case UPDATE:
        CHECK_OK(number ? copresent_update_async(host, bytes, if_present, queue)
                        : copresent_update(host, bytes, if_present));
        break;
    case WAIT:
        for (int each = 1; each <= QUEUE_COUNT; each++) {
            if (!number || each == number) {
                CHECK_OK(copresent_queue_synchronize(queue_of(device, each)));
            }
        }
        break;
    case FOLLOW:
        follow(queue, queue_of(device, number % QUEUE_COUNT + 1));
        break;
    case ATTACH:
        CHECK_OK(copresent_attach(&directive->node->values));
        break;
    case DETACH:
        CHECK_OK(copresent_detach(&directive->node->values, flags));
        break;
    default:
        FAIL("the C API has no operation %d", directive->operation);
    }
}

static int outlast_pulse(void *owned) {
    struct pulse *pulse = owned;
    OUTLAST_PULSE(pulse->on_host, pulse->patience, HOST_PAUSE())
    free(pulse);
    return 0;
}

static void hold(int device, int queue, struct pulse pulse) {
    struct pulse *owned = malloc(sizeof pulse);
    CHECK(owned);
    *owned = pulse;
    CHECK_OK(copresent_queue_call(queue_of(device, queue), outlast_pulse, owned));
}

static void region(enum clause clause, void *host, size_t bytes, void (*body)(void *context),
                   void *context) {
    copresent_region region;
    CHECK_OK(copresent_region_begin(&region));
    CHECK_OK(copresent_region_map(host, bytes, flags_of(clause)));
    body(context);
    CHECK_OK(copresent_region_end(region));
}

static void *device_address(void *host) {
    void *device = NULL;
    copresent_status status = copresent_lookup(host, 1, &device);
    CHECK(status == COPRESENT_OK || status == COPRESENT_ABSENT);
    return device;
}

static bool is_present(void *host) {
    return device_address(host);
}

static void read_device(void *destination, void *device, size_t bytes) {
    int number;
    CHECK_OK(copresent_get_device(&number));
    CHECK_OK(copresent_copy(destination, device, bytes, COPRESENT_HOST, number, COPRESENT_SYNC));
}

static int device_count(void) {
    int count;
    CHECK_OK(copresent_device_count(&count));
    return count;
}

static void set_device(int device) {
    CHECK_OK(copresent_set_device(device));
}

static const struct model calls = {
    .name = "calls",
    .has_always = true,
    .has_present = true,
    .has_delete_from = true,
    .restores_pointers = true,
    .region = region,
    .is_present = is_present,
    .device_address = device_address,
    .read_device = read_device,
    .device_count = device_count,
    .set_device = set_device,
};

const struct front_end_routines call_routines = {&calls, perform, hold};
