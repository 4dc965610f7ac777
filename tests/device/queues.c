/* The queue functions that libcopresent calls, in a process without libgomp. */
#include <pthread.h>
#include <stdbool.h>

#include "gate.h"

enum { SMALL = 4096, LARGE = SMALL + 1 };

static void *(*create)(void);
static void (*destroy)(void *);
static void (*synchronize)(void *);
static bool (*exists)(void *);
static void (*upload)(void *, void *, const void *, size_t);
static void (*download)(void *, void *, const void *, size_t);

static char host[LARGE];
static char device[LARGE];

static void *first_queue(void) {
    create = plugin_function("copresent_cpu_queue_create");
    destroy = plugin_function("copresent_cpu_queue_destroy");
    synchronize = plugin_function("copresent_cpu_queue_synchronize");
    exists = plugin_function("copresent_cpu_queue_exists");
    upload = plugin_function("copresent_cpu_queue_upload");
    download = plugin_function("copresent_cpu_queue_download");
    CHECK(!dlopen("libgomp.so.1", RTLD_LAZY | RTLD_NOLOAD));
    return create();
}

/* Uploads a source that is 1 when the upload is queued, and 2 when it runs. */
static int uploaded_value(void *queue, char *source, size_t bytes) {
    sem_t *gate = close_gate(queue);
    source[0] = 1;
    upload(queue, device, source, bytes);
    source[0] = 2;
    open_gate(gate);
    synchronize(queue);
    return device[0];
}

TEST(only_temporaries_are_read_early) {
    void *queue = first_queue();
    char local[LARGE] = {0};
    CHECK_EQUAL(uploaded_value(queue, host, SMALL), 1);
    CHECK_EQUAL(uploaded_value(queue, host, LARGE), 2);
    CHECK_EQUAL(uploaded_value(queue, local, LARGE), 1);
    destroy(queue);
}

TEST(a_source_that_awaits_a_download_is_read_late) {
    void *queue = first_queue();
    void *other = create();
    sem_t *gate = close_gate(other);
    download(other, host + 8, device + 8, 8);
    CHECK_EQUAL(uploaded_value(queue, host, 8), 1);
    CHECK_EQUAL(uploaded_value(queue, host, 9), 2);
    CHECK_EQUAL(uploaded_value(queue, host + 15, 8), 2);
    CHECK_EQUAL(uploaded_value(queue, host + 16, 8), 1);

    open_gate(gate);
    synchronize(other);
    CHECK_EQUAL(uploaded_value(queue, host, 9), 1);
    destroy(queue);
    destroy(other);
}

/* If each upload looked at every download, this would be 10^11 steps. */
TEST(uploads_find_their_way_among_many_downloads) {
    enum { COUNT = 400000 };
    static char downloaded[2 * COUNT], uploaded[COUNT];
    void *queue = first_queue();
    sem_t *gate = close_gate(queue);
    device[0] = 5;
    for (int i = 0; i < COUNT; i++) {
        download(queue, downloaded + 2 * i, device, 1);
        upload(queue, uploaded + i, downloaded + 2 * i + (i % 100 != 0), 1);
    }
    open_gate(gate);
    synchronize(queue);
    for (int i = 0; i < COUNT; i++) {
        CHECK_EQUAL((int)uploaded[i], i % 100 == 0 ? 5 : 0);
    }
}

TEST(a_destroyed_queue_finishes_its_work) {
    void *queue = first_queue();
    CHECK(exists(queue));
    CHECK(!exists(host));
    CHECK(!exists(NULL));

    sem_t *gate = close_gate(queue);
    device[0] = 9;
    download(queue, host, device, 1);
    destroy(queue);
    CHECK(!exists(queue));
    CHECK_EQUAL((int)host[0], 0);
    open_gate(gate);
    synchronize(queue);
    CHECK_EQUAL((int)host[0], 9);
}

static void finish_own_queue(void *queue) {
    synchronize(queue);
    destroy(queue);
}

TEST(work_may_end_its_own_queue) {
    void *queue = first_queue();
    queue_call(queue, finish_own_queue, queue);
    synchronize(queue);
    CHECK(!exists(queue));
}

static void *download_to_stack(void *queue) {
    char local[LARGE];
    download(queue, local, device, sizeof local);
    return NULL;
}

TEST(a_download_to_an_ended_thread_is_dropped) {
    static char stack[1 << 20] __attribute__((aligned(4096)));
    void *queue = first_queue();
    sem_t *gate = close_gate(queue);
    memset(device, 1, sizeof device);

    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, stack, sizeof stack);
    CHECK_EQUAL(pthread_create(&thread, &attributes, download_to_stack, queue), 0);
    pthread_join(thread, NULL);

    memset(stack, 0, sizeof stack);
    open_gate(gate);
    synchronize(queue);
    CHECK(!memchr(stack, 1, sizeof stack));
}
