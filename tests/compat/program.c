/* A program of an earlier release: <copresent.h> is that release's. */
#include <semaphore.h>

#include "check_status.h"

enum { COUNT = 64, FENCE = 0xa5 };

void add_ten(double *values, int count);

static double values[COUNT] = {1, [COUNT - 1] = 2};

/* Declares `name.known`, followed by bytes that the library must neither write nor take for
 * fields. */
#define FENCED(type, name)                                                                         \
    struct {                                                                                       \
        type known;                                                                                \
        unsigned char fence[256];                                                                  \
    } name = {.known = {.struct_size = sizeof(type)}};                                             \
    memset(name.fence, FENCE, sizeof name.fence)

#define CHECK_FENCE(name)                                                                          \
    do {                                                                                           \
        CHECK_EQUAL(name.known.struct_size, sizeof name.known);                                    \
        for (size_t i = 0; i < sizeof name.fence; i++) {                                           \
            CHECK(name.fence[i] == FENCE);                                                         \
        }                                                                                          \
    } while (0)

static int keep_entry(const copresent_entry_info *info, void *kept) {
    *(copresent_entry_info *)kept = *info;
    return 0;
}

TEST(structs_keep_their_size) {
    CHECK_OK(copresent_enter(values, sizeof values, COPRESENT_TO_DEVICE));
    CHECK_OK(copresent_set_name(values, "values"));

    FENCED(copresent_device_info, device);
    CHECK_OK(copresent_describe_device(0, &device.known));
    CHECK(device.known.kind == COPRESENT_DEVICE_CPU || device.known.kind == COPRESENT_DEVICE_CUDA);
    CHECK(device.known.memory_bytes > 0 && device.known.name[0] != 0);
    CHECK_FENCE(device);

    FENCED(copresent_entry_info, entry);
    CHECK_OK(copresent_describe(values, &entry.known));
    CHECK(entry.known.host == values && entry.known.bytes == sizeof values);
    CHECK(entry.known.dynamic_count == 1 && entry.known.owner == COPRESENT_OWNER_TABLE);
    CHECK_CONTAINS(entry.known.origin, "copresent_enter");
    CHECK_FENCE(entry);

    copresent_entry_info visited = {0};
    CHECK_OK(copresent_for_each(keep_entry, &visited));
    CHECK_EQUAL(visited.device, entry.known.device);
    CHECK_CONTAINS(visited.name, "values");

    FENCED(copresent_statistics, totals);
    CHECK_OK(copresent_get_statistics(&totals.known));
    CHECK(totals.known.live_mappings == 1 && totals.known.bytes_to_device == sizeof values);
    CHECK_FENCE(totals);

    CHECK_OK(copresent_exit(values, sizeof values, 0));
}

static int lend(void *lent, const void *host, void *device, size_t bytes, int number) {
    CHECK(device && bytes == sizeof values && number == 0);
    *(const void **)lent = host;
    return 0;
}

static int withdraw(void *lent, const void *host, int number) {
    CHECK(host == values && number == 0);
    *(const void **)lent = NULL;
    return 0;
}

TEST(a_runtime_registers) {
    const void *lent = NULL;
    FENCED(copresent_runtime_info, info);
    info.known.name = "vendor";
    info.known.user = &lent;
    info.known.associate = lend;
    info.known.disassociate = withdraw;
    copresent_runtime runtime;
    CHECK_OK(copresent_register_runtime(&info.known, &runtime));

    CHECK_OK(copresent_enter(values, sizeof values, 0));
    CHECK(lent == values);
    CHECK_OK(copresent_exit(values, sizeof values, 0));
    CHECK(lent == NULL);
    CHECK_OK(copresent_unregister_runtime(runtime));
}

TEST(sharing) {
    CHECK_ERROR(copresent_share(values, sizeof values), COPRESENT_ABSENT, "0x");
#pragma acc data copy(values)
    {
        CHECK_OK(copresent_share(values, sizeof values));
        add_ten(values, COUNT);
        CHECK_EQUAL(values[0], 1);
        CHECK_OK(copresent_unshare(values));
    }
    CHECK(values[0] == 11 && values[COUNT - 1] == 12);
}

static void post(copresent_status status, void *done) {
    CHECK_EQUAL(status, COPRESENT_OK);
    sem_post(done);
}

TEST(queues_and_hooks) {
    copresent_queue queue;
    CHECK_OK(copresent_queue_create(&queue));
    CHECK_OK(copresent_enter_async(values, sizeof values, COPRESENT_TO_DEVICE, queue));
    CHECK_OK(copresent_queue_synchronize(queue));
    add_ten(values, COUNT);
    CHECK_EQUAL(values[0], 1);
    CHECK_OK(copresent_exit_async(values, sizeof values, COPRESENT_TO_HOST, queue));

    static sem_t done;
    sem_init(&done, 0, 0);
    copresent_event event;
    CHECK_OK(copresent_event_record(queue, &event));
    CHECK_OK(copresent_event_on_complete(event, post, &done));
    sem_wait(&done);
    CHECK(values[0] == 11 && values[COUNT - 1] == 12);
    CHECK_OK(copresent_event_destroy(event));
    CHECK_OK(copresent_queue_destroy(queue));
}

int main(int argc, char **argv) {
    return run_named_test(argc, argv);
}
